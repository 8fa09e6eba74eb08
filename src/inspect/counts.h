// Counts the ops and the weights of a graph or a checkpoint.

#pragma once

#include "floe/inspect.h"
#include "ir/graph.h"

// Starts as {0}.
typedef struct floe_op_tally {
  floe_map by_name;
  FLOE_VECTOR(floe_op_count *) entries;
} floe_op_tally;

FLOE_MUST_USE floe_status floe_op_tally_add(floe_arena *arena, floe_op_tally *tally,
                                            const floe_node *node);

// The most frequent first, and then by name.
void floe_op_tally_sort(floe_op_tally *tally);

typedef FLOE_VECTOR(floe_weight) floe_weight_list;

// Copies the name and the shape.
FLOE_MUST_USE floe_status floe_weight_list_add(floe_arena *arena, floe_weight_list *list,
                                               const char *name, floe_dtype dtype,
                                               const floe_shape *shape);

// The list with its sums.
floe_weights floe_weight_list_sum(floe_weight_list list);
