// Small edits that keep control edges, branches and loop frames right.

#pragma once

#include "ir/build.h"

// Turns a node into an Identity of `value` or, for a reference, a RefIdentity, which reads nothing.
FLOE_MUST_USE floe_status floe_node_become_forward(floe_node *node, floe_value *value);

// A node that runs just when `value` is live, for a control edge to start from: its own, unless
// that is a Switch, whose control token says nothing of the branch.
FLOE_MUST_USE floe_status floe_value_anchor(floe_value *value, floe_node **anchor);

// Makes `node` wait for the anchor of `value`.
FLOE_MUST_USE floe_status floe_node_wait_for_value(floe_node *node, floe_value *value);

// Makes `node` wait for all that `source`, which is no Merge, waits for. Many control inputs move
// to a NoOp that both wait for, so that they never pile up along a chain or multiply among users.
FLOE_MUST_USE floe_status floe_node_share_controls(floe_node *node, floe_node *source);

// Removes control inputs that a node has twice. Takes time n log n.
FLOE_MUST_USE floe_status floe_node_unique_controls(floe_node *node);

// Adds a Const beside `user`, to become one of its inputs, in the loop frame of its first input.
FLOE_MUST_USE floe_status floe_build_operand(floe_node *user, const char *role, floe_tensor *tensor,
                                             floe_value **value);

// Erases `node` if it is pure and unused, and likewise all that this leaves unused.
void floe_node_sweep(floe_node *node);

// Gives a node that names a resource an explicit shared_name, so that its own name is free to
// change. Does nothing to other nodes.
FLOE_MUST_USE floe_status floe_node_fix_resource_name(floe_node *node);

// As floe_node_clone, but the copy of a node that names a resource names the same one.
FLOE_MUST_USE floe_status floe_node_copy(const floe_node *node, floe_graph *graph, const char *wish,
                                         floe_node **copy);

// Copies `nodes`, all of one graph, to another or the same, and enters them in `copies`. An edge
// from any other node comes from that node's entry, and is left out if that is NULL. The originals
// are not changed.
FLOE_MUST_USE floe_status floe_nodes_copy(floe_nodes nodes, floe_graph *graph, floe_copies *copies);

// Copies `roots` and all that they need. Makes the table `copies` in `arena`.
FLOE_MUST_USE floe_status floe_graph_copy_cone(const floe_graph *source, floe_nodes roots,
                                               floe_graph *graph, floe_arena *arena,
                                               floe_copies *copies);
