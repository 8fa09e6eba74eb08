// A picture of a graph has too many nodes to show each, so it shows boxes. A box stands for nodes
// whose names start alike, which mostly means one layer or block of the network.

#pragma once

#include "ir/graph.h"

typedef struct floe_box {
  floe_nodes nodes;        // In an order that runs.
  size_t shared;           // The length of the words that all their names start with.
  struct floe_box *parent; // The scope that holds it, or NULL. The outermost holds all inner nodes.
  size_t number;
} floe_box;

typedef FLOE_VECTOR(floe_box *) floe_boxes;
typedef FLOE_TABLE(floe_box *) floe_box_table;

// Groups the nodes that carry the elements of an input to an output, or with `all_nodes` all but
// constants. Each pinned node has a box of its own. Scopes are opened `depth` times, or with 0 for
// as long as the picture stays readable. The boxes of one scope are neighbours. `box_of` gets each
// node's box, or NULL.
FLOE_MUST_USE floe_status floe_boxes_find(floe_graph *graph, bool all_nodes, int depth,
                                          floe_arena *arena, floe_boxes *boxes,
                                          floe_box_table *box_of);
