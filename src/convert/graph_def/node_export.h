// Nodes to NodeDefs, for the main graph and for bodies alike.

#pragma once

#include "ir/module.h"
#include "proto/wire.h"

// Appends as the field `tag` the name by which the nodes of its graph read `value`.
FLOE_MUST_USE floe_status floe_export_reference(floe_rope *rope, uint32_t tag,
                                                const floe_value *value);

// Appends a node as the field `tag`.
FLOE_MUST_USE floe_status floe_export_node(floe_rope *rope, uint32_t tag, const floe_node *node);

// Appends each node but arguments and the return node as the field `tag`.
FLOE_MUST_USE floe_status floe_export_nodes(floe_rope *rope, uint32_t tag, const floe_graph *graph,
                                            bool topological);
