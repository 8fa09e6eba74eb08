// The rules that every module keeps, before and after every pass.

#pragma once

#include "ir/module.h"

// Fails unless a node of a known op has the operands that its signature asks for, in number and in
// type. Passes and ops rely on this, so every importer checks it. The error names the node. In a
// generic function, there is nothing to check yet.
FLOE_MUST_USE floe_status floe_node_verify(const floe_node *node);

// Checks the main graph and every loaded body: use lists, names, each node, each function against
// its signature, that referenced functions exist, and that only TF1 loops make cycles.
FLOE_MUST_USE floe_status floe_module_verify(floe_module *module);
