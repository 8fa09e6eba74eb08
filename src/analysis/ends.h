// Guessing the outputs of a graph that has no signature.

#pragma once

#include "ir/graph.h"

// The nodes that depend on an input, and that nothing reads but training, saving and summaries. The
// most likely come first. Uses the nodes' links.
FLOE_MUST_USE floe_status floe_likely_outputs(floe_graph *graph, floe_arena *arena,
                                              floe_nodes *outputs);

// Whether the node is a placeholder without a default.
static inline bool floe_node_is_placeholder(const floe_node *node) {
  return floe_node_is(node, "Placeholder") || floe_node_is(node, "PlaceholderV2");
}
