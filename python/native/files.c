// Freezing, running passes, describing models, and reading checkpoints.

#include "capsules.h"
#include "functions.h"
#include "options.h"
#include "tensors.h"

#include <stdlib.h>

static PyObject *freeze(PyObject *Py_UNUSED(module), PyObject *arguments) {
  SCOPED_OPTIONS(options);
  const char *path;
  const char *output;
  if (!PyArg_ParseTuple(arguments, "yyO&", &path, &output, read_options, &options)) {
    return NULL;
  }
  work call;
  floe_report *report = NULL;
  begin_work(&call);
  floe_status status = floe_freeze(path, output, &options, &report);
  PyObject *json = end_work(&call, status) ? export_text(report->json) : NULL;
  floe_report_free(report);
  return json;
}

// Saves the result, or with NULL for `output` prints it.
static floe_status transform(const char *path, const char *output, FILE *file,
                             const char *const *passes, const floe_options *options) {
  floe_unit *unit = NULL;
  floe_status status = floe_unit_load(path, options, &unit);
  for (; !status && *passes; passes++) {
    status = floe_unit_run_pass(unit, *passes);
  }
  if (!status) {
    status = output ? floe_unit_save(unit, output, options) : floe_unit_print(unit, file);
  }
  floe_unit_destroy(unit);
  return status;
}

static PyObject *transform_to_text(const char *path, const char *output, const char *const *passes,
                                   const floe_options *options) {
  char *text = NULL;
  size_t size;
  FILE *file = open_memstream(&text, &size);
  if (!file) {
    return PyErr_NoMemory();
  }
  work call;
  begin_work(&call);
  bool is_good = end_work(&call, transform(path, output, file, passes, options));
  bool is_whole = fclose(file) == 0 && text;
  PyObject *result = !is_good ? NULL : is_whole ? export_text(text) : PyErr_NoMemory();
  free(text);
  return result;
}

static PyObject *opt(PyObject *Py_UNUSED(module), PyObject *arguments) {
  SCOPED_OPTIONS(options);
  const char *path;
  const char *output = NULL;
  const char **passes = NULL;
  bool is_good = PyArg_ParseTuple(arguments, "yO&O&|y", &path, read_list, &passes, read_options,
                                  &options, &output);
  PyObject *text = is_good ? transform_to_text(path, output, passes, &options) : NULL;
  PyMem_Free(passes);
  return text;
}

static PyObject *list_passes(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
  size_t count = 0;
  while (floe_pass_name(count)) {
    count++;
  }
  PyObject *list = PyList_New((Py_ssize_t)count);
  for (size_t i = 0; list && i < count; i++) {
    fill_list(&list, i, Py_BuildValue("ss", floe_pass_name(i), floe_pass_summary(i)));
  }
  return list;
}

static PyObject *inspect(PyObject *Py_UNUSED(module), PyObject *arguments) {
  SCOPED_OPTIONS(options);
  const char *path;
  floe_view view = {.option_names = keywords};
  if (!PyArg_ParseTuple(arguments, "yO&O&", &path, read_options, &options, read_switch,
                        &view.all_nodes)) {
    return NULL;
  }
  work call;
  floe_inspection *inspection = NULL;
  begin_work(&call);
  floe_status status = floe_inspect(path, &options, &view, &inspection);
  PyObject *json = end_work(&call, status) ? export_text(inspection->json) : NULL;
  floe_inspection_free(inspection);
  return json;
}

static PyObject *draw(PyObject *Py_UNUSED(module), PyObject *arguments) {
  SCOPED_OPTIONS(options);
  const char *path;
  floe_view view = {0};
  if (!PyArg_ParseTuple(arguments, "yO&O&i", &path, read_options, &options, read_switch,
                        &view.all_nodes, &view.depth)) {
    return NULL;
  }
  work call;
  char *dot = NULL;
  begin_work(&call);
  floe_status status = floe_draw(path, &options, &view, &dot);
  PyObject *bytes = end_work(&call, status) ? PyBytes_FromString(dot) : NULL;
  free(dot);
  return bytes;
}

static PyObject *write_file(PyObject *Py_UNUSED(module), PyObject *arguments) {
  const char *path;
  const char *contents;
  Py_ssize_t size;
  int force;
  bool is_written = PyArg_ParseTuple(arguments, "yy#p", &path, &contents, &size, &force) &&
                    succeeded(floe_file_write(path, (floe_bytes){contents, (size_t)size}, force));
  return is_written ? Py_NewRef(Py_None) : NULL;
}

static void release_reader(void *reader) {
  floe_checkpoint_reader_destroy(reader);
}

static const capsule_kind reader_kind = {"floe.checkpoint", release_reader};

static PyObject *open_checkpoint(PyObject *Py_UNUSED(module), PyObject *arguments) {
  const char *path;
  if (!PyArg_ParseTuple(arguments, "y", &path)) {
    return NULL;
  }
  work call;
  floe_checkpoint_reader *reader = NULL;
  begin_work(&call);
  floe_status status = floe_checkpoint_reader_open(path, &reader);
  PyObject *capsule = export_capsule(&reader_kind, end_work(&call, status), reader);
  if (!capsule) {
    return NULL;
  }
  return Py_BuildValue("NN", capsule, export_specs(floe_checkpoint_reader_list(reader)));
}

static PyObject *read_tensor(PyObject *Py_UNUSED(module), PyObject *arguments) {
  SCOPED_TENSORS(found);
  PyObject *capsule;
  const char *key;
  if (!PyArg_ParseTuple(arguments, "Oy", &capsule, &key) || !reserve_tensors(&found, 1)) {
    return NULL;
  }
  floe_checkpoint_reader *reader = PyCapsule_GetPointer(capsule, reader_kind.name);
  if (!reader) {
    return NULL;
  }
  work call;
  begin_work(&call);
  floe_status status = floe_checkpoint_reader_read(reader, key, found.items);
  if (!status) {
    status = separate_tensors(&found);
  }
  return end_work(&call, status) ? export_tensors(&found) : NULL;
}

PyMethodDef file_functions[] = {
    {"freeze", freeze, METH_VARARGS},
    {"opt", opt, METH_VARARGS},
    {"list_passes", list_passes, METH_NOARGS},
    {"open_checkpoint", open_checkpoint, METH_VARARGS},
    {"inspect", inspect, METH_VARARGS},
    {"draw", draw, METH_VARARGS},
    {"write_file", write_file, METH_VARARGS},
    {"read_tensor", read_tensor, METH_VARARGS},
    {0},
};
