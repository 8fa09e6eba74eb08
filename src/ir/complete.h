// Finishing a node that a caller has described, and who need not state what its operands imply.

#pragma once

#include "ir/module.h"

// For a node of a known op whose inputs are connected: sets the attributes that they settle, such
// as T and N, unless those are given. Then checks all attributes, and gives the node its results.
FLOE_MUST_USE floe_status floe_node_complete(floe_node *node);
