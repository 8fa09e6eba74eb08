// Finding the node at which two models part.
//
// Nodes are paired by name. Not every pair that differs matters: a convolution keeps its name when
// a batch norm is folded into it, and the two models meet again right after. So the search goes
// back from an output that differs, never past a node that agrees, and takes the earliest that it
// meets.

#pragma once

#include "api/verify/run.h"

// Starts as zeros but for the arena, which holds the first model's results, and the tolerance.
typedef struct floe_trace {
  floe_arena *arena;
  double tolerance;
  floe_map results;  // Of the first model, by the name of the node.
  floe_map verdicts; // On the nodes of the second, by address.
  size_t verdict_count;
} floe_trace;

// Observers with a trace for their argument: for a run of the first model, then for the second's.
floe_op_observer floe_trace_record;
floe_op_observer floe_trace_check;

// Goes back from an output of the second model. Gives that very node if it finds no earlier one.
FLOE_MUST_USE floe_status floe_trace_find_parting(floe_trace *trace, floe_node *output,
                                                  const floe_node **parting);
