// The part of constant folding that decides TF1 branches.

#pragma once

#include "ir/graph.h"

// If the Switch's predicate is constant: makes it an Identity, erases the branch that it never
// takes, and resolves the Merge nodes that this leaves with one input. Nodes that changed are added
// to `changed`. Does nothing if a pinned node would die.
FLOE_MUST_USE floe_status floe_fold_switch(floe_node *node, floe_arena *arena, floe_nodes *changed);
