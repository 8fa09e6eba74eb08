// Runtimes and sessions, each of which is a capsule in Python.

#pragma once

#include "work.h"

// Converters for PyArg_ParseTuple. The result is borrowed from the capsule.
int read_runtime(PyObject *capsule, void *runtime);
int read_session(PyObject *capsule, void *session);
