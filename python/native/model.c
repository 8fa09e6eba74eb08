// Compiling, running and comparing calls of a session. Each is a model, in a capsule.

#include "model.h"

#include "capsules.h"
#include "functions.h"
#include "options.h"
#include "session.h"
#include "tensors.h"

static void release_model(void *model) {
  floe_model_destroy(model);
}

static const capsule_kind model_kind = {"floe.model", release_model};

int read_model(PyObject *capsule, void *model) {
  return read_capsule(&model_kind, capsule, model);
}

static void free_names(floe_name_list *list) {
  PyMem_Free((void *)list->items);
}

#define SCOPED_NAMES(name) __attribute__((cleanup(free_names))) floe_name_list name = {0}

// None leaves the list to the library.
static int read_names(PyObject *words, void *target) {
  floe_name_list *list = target;
  if (words == Py_None) {
    return true;
  }
  list->count = (size_t)PyList_Size(words);
  return read_list(words, (void *)&list->items);
}

static PyObject *compile(PyObject *Py_UNUSED(module), PyObject *arguments) {
  SCOPED_NAMES(feeds);
  SCOPED_NAMES(fetches);
  SCOPED_NAMES(targets);
  floe_session *session;
  PyObject *key;
  char *signature = NULL;
  if (!PyArg_ParseTuple(arguments, "O&OO&O&O&", read_session, &session, &key, read_names, &feeds,
                        read_names, &fetches, read_names, &targets) ||
      (key != Py_None && PyBytes_AsStringAndSize(key, &signature, NULL) != 0)) {
    return NULL;
  }
  work call;
  floe_model *model = NULL;
  begin_work(&call);
  floe_status status =
      floe_session_model(session, &(floe_call_spec){signature, feeds, fetches, targets}, &model);
  return export_capsule(&model_kind, end_work(&call, status), model);
}

static PyObject *load_like(PyObject *Py_UNUSED(module), PyObject *arguments) {
  SCOPED_OPTIONS(options);
  const char *path;
  floe_model *like;
  if (!PyArg_ParseTuple(arguments, "yO&O&", &path, read_options, &options, read_model, &like)) {
    return NULL;
  }
  work call;
  floe_model *model = NULL;
  begin_work(&call);
  floe_status status = floe_model_load_like(path, &options, like, &model);
  return export_capsule(&model_kind, end_work(&call, status), model);
}

static PyObject *describe(PyObject *Py_UNUSED(module), PyObject *capsule) {
  floe_model *model;
  if (!read_model(capsule, &model)) {
    return NULL;
  }
  return Py_BuildValue("NN", export_specs(floe_model_inputs(model)),
                       export_specs(floe_model_outputs(model)));
}

static PyObject *find_key(PyObject *arguments,
                          floe_status (*find)(const floe_model *, const char *, size_t *)) {
  floe_model *model;
  const char *key;
  size_t index;
  bool is_found = PyArg_ParseTuple(arguments, "O&y", read_model, &model, &key) &&
                  succeeded(find(model, key, &index));
  return is_found ? PyLong_FromSize_t(index) : NULL;
}

static PyObject *find_input(PyObject *Py_UNUSED(module), PyObject *arguments) {
  return find_key(arguments, floe_model_find_input);
}

static PyObject *find_output(PyObject *Py_UNUSED(module), PyObject *arguments) {
  return find_key(arguments, floe_model_find_output);
}

static PyObject *run(PyObject *Py_UNUSED(module), PyObject *arguments) {
  SCOPED_TENSORS(inputs);
  SCOPED_TENSORS(outputs);
  floe_model *model;
  PyObject *feeds;
  floe_run_options options = {0};
  if (!PyArg_ParseTuple(arguments, "O&Od", read_model, &model, &feeds, &options.timeout) ||
      !borrow_tensors(&inputs, feeds, floe_model_inputs(model)) ||
      !reserve_tensors(&outputs, floe_model_outputs(model).count)) {
    return NULL;
  }
  work call;
  begin_work(&call);
  floe_status status = floe_callable_run(floe_model_callable(model), &options, inputs.items,
                                         inputs.count, outputs.items, outputs.count);
  if (!status) {
    status = separate_tensors(&outputs);
  }
  return end_work(&call, status) ? export_tensors(&outputs) : NULL;
}

static PyObject *export_costs(floe_costs costs) {
  PyObject *list = PyList_New((Py_ssize_t)costs.count);
  for (size_t i = 0; list && i < costs.count; i++) {
    const floe_cost *cost = &costs.items[i];
    fill_list(&list, i,
              Py_BuildValue("NNsddd", export_text(cost->op), export_text(cost->node), cost->shapes,
                            cost->seconds, cost->calls, cost->flops));
  }
  return list;
}

static PyObject *profile(PyObject *Py_UNUSED(module), PyObject *arguments) {
  SCOPED_TENSORS(inputs);
  floe_model *model;
  PyObject *feeds;
  int runs;
  if (!PyArg_ParseTuple(arguments, "O&Oi", read_model, &model, &feeds, &runs) ||
      !borrow_tensors(&inputs, feeds, floe_model_inputs(model))) {
    return NULL;
  }
  work call;
  floe_profile *measured = NULL;
  begin_work(&call);
  floe_status status = floe_model_profile(model, inputs.items, runs, &measured);
  PyObject *list = end_work(&call, status) ? export_costs(measured->nodes) : NULL;
  floe_profile_destroy(measured);
  return list;
}

static PyObject *export_differences(const floe_difference *differences, size_t count) {
  PyObject *list = PyList_New((Py_ssize_t)count);
  for (size_t i = 0; list && i < count; i++) {
    fill_list(&list, i,
              Py_BuildValue("dLLN", differences[i].largest, (long long)differences[i].mismatches,
                            (long long)differences[i].count, export_text(differences[i].node)));
  }
  return list;
}

// The other side is a model, or a list with a tensor for each output.
static PyObject *compare(PyObject *Py_UNUSED(module), PyObject *arguments) {
  SCOPED_TENSORS(inputs);
  SCOPED_TENSORS(expected);
  floe_model *first;
  floe_model *second = NULL;
  PyObject *other;
  PyObject *feeds;
  double tolerance;
  if (!PyArg_ParseTuple(arguments, "O&OOd", read_model, &first, &other, &feeds, &tolerance) ||
      !borrow_tensors(&inputs, feeds, floe_model_inputs(first))) {
    return NULL;
  }
  floe_tensor_specs outputs = floe_model_outputs(first);
  bool is_read =
      PyList_Check(other) ? borrow_tensors(&expected, other, outputs) : read_model(other, &second);
  if (!is_read) {
    return NULL;
  }
  floe_difference *differences = PyMem_Calloc(outputs.count, sizeof *differences);
  if (!differences) {
    return PyErr_NoMemory();
  }
  work call;
  begin_work(&call);
  floe_status status =
      second ? floe_model_compare(first, second, inputs.items, tolerance, differences)
             : floe_model_expect(first, inputs.items, expected.items, tolerance, differences);
  PyObject *list = end_work(&call, status) ? export_differences(differences, outputs.count) : NULL;
  PyMem_Free(differences);
  return list;
}

PyMethodDef model_functions[] = {
    {"compile", compile, METH_VARARGS},
    {"load_like", load_like, METH_VARARGS},
    {"describe", describe, METH_O},
    {"find_input", find_input, METH_VARARGS},
    {"find_output", find_output, METH_VARARGS},
    {"run", run, METH_VARARGS},
    {"profile", profile, METH_VARARGS},
    {"compare", compare, METH_VARARGS},
    {0},
};
