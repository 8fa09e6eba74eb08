// Guessing the inputs and outputs of a graph that has no signature.

#pragma once

#include "ir/graph.h"

// The nodes that depend on an input, and that nothing reads but losses, metrics, training, saving
// and summaries. The most likely come first.
FLOE_MUST_USE floe_status floe_likely_outputs(floe_graph *graph, floe_arena *arena,
                                              floe_nodes *outputs);

// The results of placeholders, iterators and queues that `outputs` are or need, with nothing that
// lies behind them but what a placeholder's default needs.
FLOE_MUST_USE floe_status floe_likely_inputs(floe_graph *graph, floe_values outputs,
                                             floe_arena *arena, floe_values *inputs);

// What a guessed input or output is called: "node" for result 0, else "node:2".
FLOE_MUST_USE floe_status floe_value_key(floe_arena *arena, const floe_value *value,
                                         const char **key);

// Whether the node is a placeholder without a default.
static inline bool floe_node_is_placeholder(const floe_node *node) {
  return floe_node_is(node, "Placeholder") || floe_node_is(node, "PlaceholderV2");
}

static inline bool floe_node_has_default(const floe_node *node) {
  return floe_node_is(node, "PlaceholderWithDefault");
}

// The default of such a node if that is a constant which waits for nothing, else NULL. Borrowed.
floe_tensor *floe_constant_default(const floe_node *node);

// Whether the node takes its results from an iterator or a queue.
bool floe_node_reads_pipeline(const floe_node *node);

// Whether it is a placeholder of either kind, or reads a pipeline.
bool floe_node_brings_data(const floe_node *node);

// The shape that a placeholder, an iterator or a queue states for its result. Of unknown rank for
// all else.
floe_shape floe_declared_shape(const floe_value *value);

// Whether the node is a product or a convolution, of which networks make their layers.
bool floe_node_is_layer(const floe_node *node);
