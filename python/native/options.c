#include "options.h"

#include "session.h"

void release_options(floe_options *options) {
  const char *const *lists[] = {
      options->tags,         options->inputs,       options->outputs,
      options->shapes,       options->values,       options->feeds,
      options->op_libraries, options->initializers, options->kept_variables};
  for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
    PyMem_Free((void *)lists[i]);
  }
}

int read_list(PyObject *words, void *target) {
  Py_ssize_t count = PyList_Size(words);
  char **list = count < 0 ? NULL : PyMem_Calloc((size_t)count + 1, sizeof *list);
  bool is_good = list || PyErr_NoMemory();
  *(char ***)target = list;
  for (Py_ssize_t i = 0; is_good && i < count; i++) {
    is_good = PyBytes_AsStringAndSize(PyList_GetItem(words, i), &list[i], NULL) == 0;
  }
  return is_good;
}

int read_switch(PyObject *value, void *target) {
  int truth = PyObject_IsTrue(value);
  *(bool *)target = truth > 0;
  return truth >= 0;
}

int read_options(PyObject *settings, void *options) {
  static char *names[] = {
      "tags",         "inputs",         "outputs",   "shape",     "set",     "feed",
      "signature",    "checkpoint",     "assets",    "threads",   "exact",   "force",
      "graph_only",   "keep_variables", "verify",    "map",       "runtime", "op_libraries",
      "initializers", "keep",           "precision", "calibrate", "weights", NULL};
  floe_options *self = options;
  self->cancel = work_cancel();
  PyObject *nothing = PyTuple_New(0);
  int is_good =
      nothing &&
      PyArg_ParseTupleAndKeywords(
          nothing, settings, "|O&O&O&O&O&O&yyyiO&O&O&O&O&O&O&O&O&O&yyy", names, read_list,
          &self->tags, read_list, &self->inputs, read_list, &self->outputs, read_list,
          &self->shapes, read_list, &self->values, read_list, &self->feeds, &self->signature,
          &self->checkpoint, &self->assets, &self->threads, read_switch, &self->exact, read_switch,
          &self->force, read_switch, &self->graph_only, read_switch, &self->keep_variables,
          read_switch, &self->verify, read_switch, &self->map, read_runtime, &self->runtime,
          read_list, &self->op_libraries, read_list, &self->initializers, read_list,
          &self->kept_variables, &self->precision, &self->calibrate, &self->weights);
  Py_XDECREF(nothing);
  return is_good;
}
