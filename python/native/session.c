#include "session.h"

#include "functions.h"
#include "options.h"
#include "tensors.h"

static const char runtime_name[] = "floe.runtime";
static const char session_name[] = "floe.session";

int read_runtime(PyObject *capsule, void *runtime) {
  *(floe_runtime **)runtime = PyCapsule_GetPointer(capsule, runtime_name);
  return *(floe_runtime **)runtime != NULL;
}

int read_session(PyObject *capsule, void *session) {
  *(floe_session **)session = PyCapsule_GetPointer(capsule, session_name);
  return *(floe_session **)session != NULL;
}

static void release_runtime(PyObject *capsule) {
  floe_runtime_release(PyCapsule_GetPointer(capsule, runtime_name));
}

static void release_session(PyObject *capsule) {
  floe_session_release(PyCapsule_GetPointer(capsule, session_name));
}

static PyObject *create_runtime(PyObject *Py_UNUSED(module), PyObject *settings) {
  SCOPED_OPTIONS(options);
  floe_runtime *runtime;
  if (!read_options(settings, &options)) {
    return NULL;
  }
  floe_runtime_options own = {options.threads, .op_libraries = options.op_libraries};
  if (!succeeded(floe_runtime_create(&own, &runtime))) {
    return NULL;
  }
  PyObject *capsule = PyCapsule_New(runtime, runtime_name, release_runtime);
  if (!capsule) {
    floe_runtime_release(runtime);
  }
  return capsule;
}

// Takes over `session`, which is NULL unless the work succeeded.
static PyObject *export_session(work *call, floe_status status, floe_session *session) {
  PyObject *capsule =
      end_work(call, status) ? PyCapsule_New(session, session_name, release_session) : NULL;
  if (!capsule) {
    floe_session_release(session);
  }
  return capsule;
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
  return export_session(&call, status, session);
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
  return export_session(&call, status, session);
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
