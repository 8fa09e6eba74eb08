// The order in which a graph's nodes run, with each TF1 loop as one stretch that repeats.

#pragma once

#include "ir/order.h"

// One entry: a node, or the start or the end of a loop.
typedef struct floe_moment {
  floe_node *node;
  bool starts_loop; // Where `node` is NULL.
} floe_moment;

typedef FLOE_VECTOR(floe_moment) floe_schedule;

// Orders `roots` and what they need through edges that are not cut. A loop's Enter nodes come
// before its start, and its Exit nodes before its end. Fails if a root is inside a loop, or if a
// node mixes values of different frames.
FLOE_MUST_USE floe_status floe_schedule_graph(const floe_graph *graph, floe_nodes roots,
                                              floe_edge_filter *is_cut, const void *argument,
                                              floe_arena *arena, floe_schedule *schedule);
