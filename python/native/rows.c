// Scoring rows: those of files, or columns of arrays.

#include "functions.h"
#include "model.h"
#include "options.h"
#include "tensors.h"

static void release_score_options(floe_score_options *options) {
  PyMem_Free((void *)options->columns);
  PyMem_Free((void *)options->keep);
}

#define SCOPED_SCORE_OPTIONS(name)                                                                 \
  __attribute__((cleanup(release_score_options))) floe_score_options name = {0}

// A converter, as read_options is.
static int read_score_options(PyObject *settings, void *options) {
  static char *names[] = {"format",        "columns", "keep",   "encoding",
                          "separator",     "decimal", "pixels", "batch_size",
                          "skip_bad_rows", "force",   NULL};
  floe_score_options *self = options;
  self->cancel = work_cancel();
  PyObject *nothing = PyTuple_New(0);
  int is_good = nothing && PyArg_ParseTupleAndKeywords(
                               nothing, settings, "|yO&O&yyyyiO&O&", names, &self->format,
                               read_list, &self->columns, read_list, &self->keep, &self->encoding,
                               &self->separator, &self->decimal, &self->pixels, &self->batch_size,
                               read_switch, &self->skip_bad_rows, read_switch, &self->force);
  Py_XDECREF(nothing);
  return is_good;
}

static PyObject *export_notes(const char *const *notes) {
  size_t count = 0;
  while (notes[count]) {
    count++;
  }
  PyObject *list = PyList_New((Py_ssize_t)count);
  for (size_t i = 0; list && i < count; i++) {
    fill_list(&list, i, export_text(notes[i]));
  }
  return list;
}

// The names in one list, and copies of the tensors in another.
static PyObject *export_columns(floe_columns columns) {
  SCOPED_TENSORS(copies);
  PyObject *names =
      reserve_tensors(&copies, columns.count) ? PyList_New((Py_ssize_t)columns.count) : NULL;
  for (size_t i = 0; names && i < columns.count; i++) {
    const floe_tensor *values = columns.items[i].values;
    bool is_copied = succeeded(
        floe_tensor_create(floe_tensor_dtype(values), floe_tensor_rank(values),
                           floe_tensor_dims(values), floe_tensor_data(values), &copies.items[i]));
    fill_list(&names, i, is_copied ? export_text(columns.items[i].name) : NULL);
  }
  if (!names || !succeeded(separate_tensors(&copies))) {
    Py_XDECREF(names);
    return NULL;
  }
  return Py_BuildValue("NN", names, export_tensors(&copies));
}

// Takes over the report, which may be NULL after a failure.
static PyObject *export_report(bool is_good, floe_score_report *report) {
  PyObject *result = NULL;
  if (is_good && report) {
    result = Py_BuildValue("KKiNN", (unsigned long long)report->rows,
                           (unsigned long long)report->skipped_rows, report->batch_size,
                           export_notes(report->notes), export_columns(report->columns));
  }
  floe_score_report_free(report);
  return result;
}

static PyObject *score_files(PyObject *Py_UNUSED(module), PyObject *arguments) {
  SCOPED_SCORE_OPTIONS(options);
  floe_model *model;
  const char **data = NULL;
  const char *output = NULL;
  floe_score_report *report = NULL;
  bool is_good = PyArg_ParseTuple(arguments, "O&O&O&|y", read_model, &model, read_list, &data,
                                  read_score_options, &options, &output);
  if (is_good) {
    work call;
    begin_work(&call);
    is_good = end_work(&call, floe_score(model, data, output, &options, &report));
  }
  PyMem_Free(data);
  return export_report(is_good, report);
}

// `masks` has None for each column, or bytes with a 1 for each row that is empty. All else that the
// columns point to belongs to `tensors` and `names`.
static bool fill_columns(PyObject *names, PyObject *masks, PyObject *arrays, tensor_list *tensors,
                         floe_tensor_spec *specs, floe_column *columns) {
  size_t count = (size_t)PyList_Size(names);
  for (size_t i = 0; i < count; i++) {
    PyObject *mask = PyList_GetItem(masks, (Py_ssize_t)i);
    specs[i].key = columns[i].name = PyBytes_AsString(PyList_GetItem(names, (Py_ssize_t)i));
    columns[i].is_empty = mask && mask != Py_None ? (const bool *)PyBytes_AsString(mask) : NULL;
  }
  if (PyErr_Occurred() || !borrow_tensors(tensors, arrays, (floe_tensor_specs){specs, count})) {
    return false;
  }
  for (size_t i = 0; i < count; i++) {
    columns[i].values = tensors->items[i];
  }
  return true;
}

static PyObject *score_columns(PyObject *Py_UNUSED(module), PyObject *arguments) {
  SCOPED_SCORE_OPTIONS(options);
  SCOPED_TENSORS(tensors);
  floe_model *model;
  PyObject *names;
  PyObject *arrays;
  PyObject *masks;
  const char *output = NULL;
  if (!PyArg_ParseTuple(arguments, "O&(O!OO)O&|y", read_model, &model, &PyList_Type, &names,
                        &arrays, &masks, read_score_options, &options, &output)) {
    return NULL;
  }
  size_t count = (size_t)PyList_Size(names);
  floe_tensor_spec *specs = PyMem_Calloc(count, sizeof *specs);
  floe_column *columns = PyMem_Calloc(count, sizeof *columns);
  floe_score_report *report = NULL;
  bool is_good = ((specs && columns) || PyErr_NoMemory()) &&
                 fill_columns(names, masks, arrays, &tensors, specs, columns);
  if (is_good) {
    work call;
    begin_work(&call);
    floe_status status =
        floe_score_columns(model, (floe_columns){columns, count}, output, &options, &report);
    is_good = end_work(&call, status);
  }
  PyMem_Free(specs);
  PyMem_Free(columns);
  return export_report(is_good, report);
}

PyMethodDef row_functions[] = {
    {"score_files", score_files, METH_VARARGS},
    {"score_columns", score_columns, METH_VARARGS},
    {0},
};
