// The order in which a graph's nodes run, with each TF1 loop as one stretch that repeats.

#pragma once

#include "ir/order.h"

typedef enum floe_moment_kind {
  FLOE_MOMENT_NODE,
  FLOE_MOMENT_LOOP,   // A TF1 loop starts.
  FLOE_MOMENT_REPEAT, // It ends.
  FLOE_MOMENT_FORK,   // The first of several lanes starts, which may run at once.
  FLOE_MOMENT_LANE,   // The next starts.
  FLOE_MOMENT_JOIN,   // The last ends.
} floe_moment_kind;

typedef struct floe_moment {
  floe_node *node; // NULL for the other kinds.
  floe_moment_kind kind;
} floe_moment;

typedef FLOE_VECTOR(floe_moment) floe_schedule;

// Orders `roots` and what they need through edges that are not cut. A loop's Enter nodes come
// before its start, and its Exit nodes before its end. Fails if a root is inside a loop, or if a
// node mixes values of different frames.
FLOE_MUST_USE floe_status floe_schedule_graph(const floe_graph *graph, floe_nodes roots,
                                              floe_edge_filter *is_cut, const void *argument,
                                              floe_arena *arena, floe_schedule *schedule);
