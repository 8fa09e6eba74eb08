// Which nodes can change what a caller sees.
//
// A node is live if a live node reads its results, if it has a side effect, or if it writes state
// that a live node reads. Being waited for is not enough. Liveness flows between a node and the
// functions that it owns one argument and one result at a time.

#pragma once

#include "analysis/effects.h"

// What is found out about one node.
typedef struct floe_life {
  bool is_live;
  bool has_effect; // It is live for what it does, or its place in the order of effects counts.
  int position;    // Of an argument, among those of its function.
  // Of a node that owns its functions: which of their arguments, and which of its results, are
  // live.
  bool *arguments;
  bool *results;
} floe_life;

typedef FLOE_TABLE(floe_life) floe_lives;

// For each graph, a table of its nodes.
typedef FLOE_TABLE(floe_lives) floe_liveness;

static inline floe_life *floe_life_of(const floe_liveness *liveness, const floe_node *node) {
  return &FLOE_AT(&FLOE_AT(liveness, node->graph), node);
}

// Whether the state that `origin` names is looked at after the graph has run.
typedef bool floe_state_filter(const floe_node *origin, const void *argument);

typedef struct floe_liveness_rules {
  // With this, only such state counts: side effects, and writes to state that merely escapes, do
  // not. It may be NULL.
  floe_state_filter *is_observed;
  const void *argument;
  bool shares_state;  // Other graphs may read any state that has a name.
  bool keeps_headers; // The counter and the bound of a live loop are live.
} floe_liveness_rules;

// Every node of `graphs` is taken to run. The result lives in `arena`.
FLOE_MUST_USE floe_status floe_liveness_find(floe_graphs graphs, const floe_liveness_rules *rules,
                                             floe_arena *arena, floe_liveness *liveness);
