// The functions that a SavedModel's root object offers, such as `__call__` or Keras's `serve`.
//
// Such a function takes and gives Python structures: tuples and dicts of tensors, and of plain
// values such as training=False, for each of which it was traced anew. Its trace in the library
// takes and gives only the tensors, in the order in which tf.nest.flatten lists them.

#pragma once

#include "convert/saved_model/object_graph.h"
#include "tensor/tensor.h"

typedef struct floe_saved_tensor {
  const char *key; // An argument's name, a dict's key, or "output_0". No two are equal.
  floe_shape shape;
  floe_bytes default_value; // The argument's default in Python as a StructuredValue, or nothing.
} floe_saved_tensor;

typedef FLOE_VECTOR(floe_saved_tensor) floe_saved_tensors;

typedef struct floe_saved_function {
  const char *name;
  size_t object;
  floe_bytes spec;   // Its FunctionSpec, which has the names of its arguments.
  const char *trace; // The one for inference: with training=False, where that was a choice.
  floe_saved_tensors inputs;
  floe_saved_tensors outputs;
} floe_saved_function;

typedef FLOE_VECTOR(floe_saved_function) floe_saved_functions;

// Those that are meant for callers, in the order of the file.
FLOE_MUST_USE floe_status floe_saved_functions_list(floe_arena *arena,
                                                    const floe_object_graph *graph,
                                                    floe_saved_functions *functions);

// The key of the signature that a function stands in for: its name, or the default for `__call__`.
const char *floe_saved_function_key(const floe_saved_function *function);

// The tensors that a trace gives, from its description.
FLOE_MUST_USE floe_status floe_trace_results(floe_arena *arena, floe_bytes trace,
                                             floe_saved_tensors *results);

// A number or a bool among StructuredValues as a scalar of this type, which the caller releases;
// NULL for any other value.
FLOE_MUST_USE floe_status floe_structured_scalar(floe_bytes value, floe_dtype dtype,
                                                 floe_tensor **scalar);
