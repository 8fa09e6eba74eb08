// Loading, running and comparing models. In Python, a model is a capsule.

#include "functions.h"
#include "options.h"
#include "tensors.h"

static const char capsule_name[] = "floe.model";

static int read_model(PyObject *capsule, void *model) {
  *(floe_model **)model = PyCapsule_GetPointer(capsule, capsule_name);
  return *(floe_model **)model != NULL;
}

static void destroy_model(PyObject *capsule) {
  floe_model_destroy(PyCapsule_GetPointer(capsule, capsule_name));
}

static PyObject *load(PyObject *Py_UNUSED(module), PyObject *arguments) {
  SCOPED_OPTIONS(options);
  const char *path;
  floe_model *like = NULL;
  if (!PyArg_ParseTuple(arguments, "yO&|O&", &path, read_options, &options, read_model, &like)) {
    return NULL;
  }
  work call;
  floe_model *model = NULL;
  begin_work(&call);
  floe_status status = floe_model_load_like(path, &options, like, &model);
  PyObject *capsule =
      end_work(&call, status) ? PyCapsule_New(model, capsule_name, destroy_model) : NULL;
  if (!capsule) {
    floe_model_destroy(model);
  }
  return capsule;
}

static PyObject *describe(PyObject *Py_UNUSED(module), PyObject *capsule) {
  floe_model *model;
  if (!read_model(capsule, &model)) {
    return NULL;
  }
  return Py_BuildValue("NN", export_specs(floe_model_inputs(model)),
                       export_specs(floe_model_outputs(model)));
}

static PyObject *find_input(PyObject *Py_UNUSED(module), PyObject *arguments) {
  floe_model *model;
  const char *key;
  size_t index;
  bool is_found = PyArg_ParseTuple(arguments, "O&y", read_model, &model, &key) &&
                  succeeded(floe_model_find_input(model, key, &index));
  return is_found ? PyLong_FromSize_t(index) : NULL;
}

static PyObject *run(PyObject *Py_UNUSED(module), PyObject *arguments) {
  SCOPED_TENSORS(inputs);
  SCOPED_TENSORS(outputs);
  floe_model *model;
  PyObject *feeds;
  if (!PyArg_ParseTuple(arguments, "O&O", read_model, &model, &feeds) ||
      !borrow_tensors(&inputs, feeds, floe_model_inputs(model)) ||
      !reserve_tensors(&outputs, floe_model_outputs(model).count)) {
    return NULL;
  }
  work call;
  begin_work(&call);
  floe_status status = floe_model_run(model, inputs.items, outputs.items);
  status = status ? status : separate_tensors(&outputs);
  return end_work(&call, status) ? export_tensors(&outputs) : NULL;
}

static floe_status make_up_the_rest(const floe_model *model, tensor_list *inputs,
                                    tensor_list *spares) {
  floe_status status = floe_model_feed(model, NULL, true, spares->items);
  for (size_t i = 0; i < inputs->count; i++) {
    if (!inputs->items[i]) {
      inputs->items[i] = spares->items[i];
      spares->items[i] = NULL;
    }
  }
  return status;
}

static PyObject *compare(PyObject *Py_UNUSED(module), PyObject *arguments) {
  SCOPED_TENSORS(inputs);
  SCOPED_TENSORS(spares);
  floe_model *first;
  floe_model *second;
  PyObject *feeds;
  double tolerance;
  if (!PyArg_ParseTuple(arguments, "O&O&Od", read_model, &first, read_model, &second, &feeds,
                        &tolerance) ||
      !borrow_tensors(&inputs, feeds, floe_model_inputs(first)) ||
      !reserve_tensors(&spares, inputs.count)) {
    return NULL;
  }
  size_t count = floe_model_outputs(first).count;
  floe_difference *differences = PyMem_Calloc(count, sizeof *differences);
  if (!differences) {
    return PyErr_NoMemory();
  }
  work call;
  begin_work(&call);
  floe_status status = make_up_the_rest(first, &inputs, &spares);
  status =
      status ? status : floe_model_compare(first, second, inputs.items, tolerance, differences);
  PyObject *list = end_work(&call, status) ? PyList_New((Py_ssize_t)count) : NULL;
  for (size_t i = 0; list && i < count; i++) {
    fill_list(&list, i,
              Py_BuildValue("dLL", differences[i].largest, (long long)differences[i].mismatches,
                            (long long)differences[i].count));
  }
  PyMem_Free(differences);
  return list;
}

PyMethodDef model_functions[] = {
    {"load", load, METH_VARARGS},
    {"describe", describe, METH_O},
    {"find_input", find_input, METH_VARARGS},
    {"run", run, METH_VARARGS},
    {"compare", compare, METH_VARARGS},
    {0},
};
