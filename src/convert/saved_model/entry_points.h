// Which of a SavedModel's functions compute the same as one of its signatures.
//
// Python callers use such a function, as in `loaded.serve(x)`, so a frozen model must still have
// it. TensorFlow saves a signature as a wrapper that calls the function, with the tensors in
// another order.

#pragma once

#include "convert/saved_model/saved_function.h"
#include "ir/module.h"

typedef struct floe_entry_point {
  const floe_saved_function *function;
  const char *signature;
  floe_names inputs; // For each of the function's tensors, its key in the signature.
  floe_names outputs;
} floe_entry_point;

// One function may have several entries, and a signature has at most one.
typedef struct floe_entry_points {
  floe_object_graph graph;
  FLOE_VECTOR(floe_entry_point) list;
} floe_entry_points;

// Takes a module as it was read. The result is in the module's arena, and empty if the module has
// no object graph.
FLOE_MUST_USE floe_status floe_entry_points_find(floe_module *module, floe_entry_points *found);
