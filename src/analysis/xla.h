// Calls that TensorFlow must compile with XLA, as tf.function(jit_compile=True) makes them.
//
// XLA has its own version of each op. It runs ops, types and layouts that have no CPU kernel,
// clamps indices that a kernel refuses, ignores checks, and draws other random numbers.

#pragma once

#include "analysis/callers.h"

#define FLOE_MUST_COMPILE "_XlaMustCompile"

bool floe_node_is_compiled_call(const floe_node *node);

// Whether the graph is the body of such a call, or lies within one. Follows owned functions only.
bool floe_graph_is_compiled(const floe_graph *graph);

// XLA saturates such a cast, and makes 0 of a NaN.
bool floe_node_casts_float_to_integer(const floe_node *node);

// Whether the op is known to give XLA's results, but for rounding, whenever it gives any without
// XLA. Only then may floe compute a compiled node ahead of time.
bool floe_xla_computes_alike(const floe_node *node);

// Whether, besides, a CPU kernel of TensorFlow's takes all that XLA takes for this node, once its
// channels are last and its groups are split. Needs inferred shapes.
bool floe_node_runs_without_xla(const floe_node *node);
