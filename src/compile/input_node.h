// The node that stands for an input of a frozen graph: a pinned Placeholder or, where the input has
// a default, a PlaceholderWithDefault that is marked as fed.

#pragma once

#include "ir/build.h"

FLOE_MUST_USE floe_status floe_input_build(floe_graph *graph, const char *wish, floe_dtype dtype,
                                           const floe_shape *shape, floe_node **input);

FLOE_MUST_USE floe_status floe_input_set_default(floe_node *input, floe_value *value);

// As that, from a TensorProto in wire form. One of another type or shape is ignored.
FLOE_MUST_USE floe_status floe_input_read_default(floe_node *input, floe_bytes tensor_proto);

// Passes rely on an input's shape, so a default stays only if it is known to have the new one.
FLOE_MUST_USE floe_status floe_input_set_shape(floe_node *input, const floe_shape *shape);
