// Searching a graph together with the functions that it calls.

#pragma once

#include "ops/op.h"

// The body of function `index` of a node that runs functions. NULL where it cannot be loaded, which
// planning reports.
FLOE_MUST_USE floe_status floe_callee_body(const floe_node *node, int index, floe_graph **body);

// Whether any node of the graph, or of a function that it calls, passes `test`.
FLOE_MUST_USE floe_status floe_graph_reaches(floe_graph *graph, bool (*test)(const floe_node *),
                                             bool *is_found);

static inline bool floe_node_is_random(const floe_node *node) {
  return floe_node_has_trait(node, FLOE_OP_RANDOM);
}

// As floe_map_slot, with an address for the key.
FLOE_MUST_USE floe_status floe_map_slot_at(floe_arena *arena, floe_map *map, const void *address,
                                           void ***slot);
