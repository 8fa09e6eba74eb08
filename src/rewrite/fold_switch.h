// The part of constant folding that decides TF1 branches.

#pragma once

#include "ir/graph.h"

// What is remembered from one Switch of a graph to the next.
typedef struct floe_switch_folder {
  floe_arena *arena;
  floe_map apart; // The predicates whose Switch nodes cannot all be decided together, by name.
  int64_t search_budget; // How many more edges may be followed in vain.
} floe_switch_folder;

floe_switch_folder floe_switch_folder_for(const floe_graph *graph, floe_arena *arena);

// If the Switch's predicate is constant: makes it an Identity, erases the branch that it never
// takes, and resolves the Merge nodes that this leaves with one input. Nodes that changed are added
// to `changed`. Does nothing if a pinned node would die. Other Switch nodes on the same predicate
// are decided with it.
FLOE_MUST_USE floe_status floe_fold_switch(floe_switch_folder *folder, floe_node *node,
                                           floe_arena *arena, floe_nodes *changed);
