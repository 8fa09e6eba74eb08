// Tensors between Python and the library. In Python one is (type number, shape, elements), where
// the elements are a contiguous buffer, or a list for strings. floe/_arrays.py does the rest.

#pragma once

#include "work.h"

bool prepare_tensors(void);

// Tensors that are released together. Starts as {0}.
typedef struct tensor_list {
  size_t count;
  floe_tensor **items;
  Py_buffer *buffers; // What each borrows, if anything.
} tensor_list;

void release_tensors(tensor_list *list);

#define SCOPED_TENSORS(name) __attribute__((cleanup(release_tensors))) tensor_list name = {0}

// Makes room for `count` tensors, all NULL.
bool reserve_tensors(tensor_list *list, size_t count);

// Fills the list from a Python list with a tensor or None for each of `specs`, with no copy of
// numbers.
bool borrow_tensors(tensor_list *list, PyObject *tensors, floe_tensor_specs specs);

// Replaces each tensor whose elements something else holds by a copy. Needs no GIL.
floe_status separate_tensors(tensor_list *list);

// A Python list, which takes over the tensors and their elements.
PyObject *export_tensors(tensor_list *list);

// A list of (key, name, type number, shape or None).
PyObject *export_specs(floe_tensor_specs specs);

// Text of a model, which may not be UTF-8.
PyObject *export_text(const char *text);

// Puts `item`, which it takes over, into a new list. If that is NULL, the list becomes NULL too.
void fill_list(PyObject **list, size_t index, PyObject *item);
