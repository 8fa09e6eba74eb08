// The library's options, from the dictionary that floe/_options.py makes.

#pragma once

#include "work.h"

void release_options(floe_options *options);

#define SCOPED_OPTIONS(name) __attribute__((cleanup(release_options))) floe_options name = {0}

// A converter for PyArg_ParseTuple's "O&". The options borrow the dictionary's text.
int read_options(PyObject *settings, void *options);

// Likewise for a list of bytes, as one that ends with NULL. The caller frees it with PyMem_Free,
// even after a failure.
int read_list(PyObject *words, void *target);

// Likewise for a bool.
int read_switch(PyObject *value, void *target);
