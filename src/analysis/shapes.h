// What is known about each value before a graph runs: its shape and, for a small one, some or all
// of its elements. It holds whenever the value is live, in every round of every loop.
//
// Only the shapes of constants and placeholders are taken on trust. Recorded shapes may be stale,
// and an assignment may change a variable's.

#pragma once

#include "analysis/callers.h"
#include "ops/context.h"

typedef enum floe_trust {
  FLOE_TRUST_INPUTS,
  // Also the shapes that variables declare, as TensorFlow's own inference does. That is for
  // describing a model, and for choosing between forms that compute the same.
  FLOE_TRUST_VARIABLES,
} floe_trust;

// `graphs` must hold all bodies that their nodes own. The result lives in `arena`, and each graph
// points to its part. It stays true under rewrites that keep what each node computes.
FLOE_MUST_USE floe_status floe_shapes_infer(floe_graphs graphs, floe_context *context,
                                            floe_trust trust, floe_arena *arena);

// The rest is for values of those graphs. Of nodes that were added since, only constants are known.

const floe_shape *floe_value_shape(const floe_value *value);

// The elements of a small value, loaded and borrowed, or NULL. Those of an int32 or int64 tensor
// may be FLOE_UNKNOWN_VALUE.
const floe_tensor *floe_value_partial(const floe_value *value);

// As floe_value_partial, but NULL unless all elements are known.
const floe_tensor *floe_value_known(const floe_value *value);
