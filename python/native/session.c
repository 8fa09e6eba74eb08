#include "session.h"

#include "capsules.h"
#include "functions.h"
#include "options.h"
#include "tensors.h"

static void release_runtime(void *runtime) {
  floe_runtime_release(runtime);
}

static const capsule_kind runtime_kind = {"floe.runtime", release_runtime};

static void release_session(void *session) {
  floe_session_release(session);
}

static const capsule_kind session_kind = {"floe.session", release_session};

int read_runtime(PyObject *capsule, void *runtime) {
  return read_capsule(&runtime_kind, capsule, runtime);
}

int read_session(PyObject *capsule, void *session) {
  return read_capsule(&session_kind, capsule, session);
}

static PyObject *create_runtime(PyObject *Py_UNUSED(module), PyObject *settings) {
  SCOPED_OPTIONS(options);
  floe_runtime *runtime = NULL;
  if (!read_options(settings, &options)) {
    return NULL;
  }
  floe_runtime_options own = {options.threads, .op_libraries = options.op_libraries};
  floe_status status = floe_runtime_create(&own, &runtime);
  return export_capsule(&runtime_kind, succeeded(status), runtime);
}

static PyObject *open_path(PyObject *Py_UNUSED(module), PyObject *arguments) {
  SCOPED_OPTIONS(options);
  const char *path;
  if (!PyArg_ParseTuple(arguments, "yO&", &path, read_options, &options)) {
    return NULL;
  }
  work call;
  floe_session *session = NULL;
  begin_work(&call);
  floe_status status = floe_session_open(path, &options, &session);
  return export_capsule(&session_kind, end_work(&call, status), session);
}

static PyObject *open_bytes(PyObject *Py_UNUSED(module), PyObject *arguments) {
  SCOPED_OPTIONS(options);
  const char *data;
  Py_ssize_t size;
  if (!PyArg_ParseTuple(arguments, "y#O&", &data, &size, read_options, &options)) {
    return NULL;
  }
  work call;
  floe_session *session = NULL;
  begin_work(&call);
  floe_status status =
      floe_session_open_bytes((floe_bytes){data, (size_t)size}, &options, &session);
  return export_capsule(&session_kind, end_work(&call, status), session);
}

static PyObject *list_signatures(PyObject *Py_UNUSED(module), PyObject *capsule) {
  floe_session *session;
  if (!read_session(capsule, &session)) {
    return NULL;
  }
  floe_signature_summaries signatures = floe_session_signatures(session);
  PyObject *list = PyList_New((Py_ssize_t)signatures.count);
  for (size_t i = 0; list && i < signatures.count; i++) {
    fill_list(&list, i, export_text(signatures.items[i].key));
  }
  return list;
}

static PyObject *freeze_session(PyObject *Py_UNUSED(module), PyObject *arguments) {
  floe_session *session;
  const char *output;
  if (!PyArg_ParseTuple(arguments, "O&y", read_session, &session, &output)) {
    return NULL;
  }
  work call;
  begin_work(&call);
  floe_status status = floe_session_freeze(session, output, NULL, NULL);
  return end_work(&call, status) ? Py_NewRef(Py_None) : NULL;
}

PyMethodDef session_functions[] = {
    {"create_runtime", create_runtime, METH_O},       {"open_path", open_path, METH_VARARGS},
    {"open_bytes", open_bytes, METH_VARARGS},         {"list_signatures", list_signatures, METH_O},
    {"freeze_session", freeze_session, METH_VARARGS}, {0},
};
