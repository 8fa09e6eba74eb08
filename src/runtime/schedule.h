// A schedule is the order in which a graph's nodes run. Between them it has other events, which
// mark where a TF1 loop or a fork starts and ends.

#pragma once

#include "ir/order.h"

typedef enum floe_event_kind {
  FLOE_EVENT_NODE,
  FLOE_EVENT_LOOP,   // A TF1 loop starts.
  FLOE_EVENT_REPEAT, // It ends.
  FLOE_EVENT_FORK,   // The first of several tasks starts, which may run at once.
  FLOE_EVENT_TASK,   // The next starts.
  FLOE_EVENT_JOIN,   // The last ends.
} floe_event_kind;

typedef struct floe_event {
  floe_node *node; // NULL for the other kinds.
  floe_event_kind kind;
} floe_event;

typedef FLOE_VECTOR(floe_event) floe_schedule;

// Orders `roots` and what they need through edges that are not cut. A loop's Enter nodes come
// before its start, and its Exit nodes before its end. Fails if a root is inside a loop, or if a
// node mixes values of different frames.
FLOE_MUST_USE floe_status floe_schedule_graph(const floe_graph *graph, floe_nodes roots,
                                              floe_edge_filter *is_cut, const void *argument,
                                              floe_arena *arena, floe_schedule *schedule);
