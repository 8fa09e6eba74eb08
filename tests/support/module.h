// Modules from GraphDefs that a test spells out in protobuf's text form.

#pragma once

#include "ir/module.h"
#include "support/check.h"

// Imports the graph, loads all its functions and verifies it. The module goes with `arena`.
FLOE_MUST_USE floe_status try_module_from_text(floe_arena *arena, const char *text,
                                               floe_module **module);

// As try_module_from_text, which must succeed.
floe_module *module_from_text(floe_arena *arena, const char *text);

// The node of this name, which must exist.
floe_node *node_named(const floe_graph *graph, const char *name);

// Hands the module over to `arena`.
floe_module *own_module(floe_arena *arena, floe_module *module);
