// Nodes in an order that runs: each after all that it reads or waits for. The one kind of edge that
// may lead backwards is that from a NextIteration.

#pragma once

#include "ir/graph.h"

bool floe_node_is_next_iteration(const floe_node *node);

// All nodes. An order that the graph already has is kept. Fails on a cycle that is no TF1 loop.
FLOE_MUST_USE floe_status floe_graph_order(const floe_graph *graph, floe_arena *arena,
                                           floe_nodes *order);

// Tells a walk not to follow an edge.
typedef bool floe_edge_filter(const floe_use *edge, const void *argument);

// Only `roots` and what they need through edges that `is_cut`, which may be NULL, lets pass.
FLOE_MUST_USE floe_status floe_graph_cone(const floe_graph *graph, floe_nodes roots,
                                          floe_edge_filter *is_cut, const void *argument,
                                          floe_arena *arena, floe_nodes *order);
