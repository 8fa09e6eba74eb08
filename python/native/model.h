// Compiled calls, each of which is a capsule in Python.

#pragma once

#include "work.h"

// A converter for PyArg_ParseTuple. The result is borrowed from the capsule.
int read_model(PyObject *capsule, void *model);
