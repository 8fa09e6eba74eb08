// Changing a node and the functions that it owns together.

#pragma once

#include "analysis/callers.h"

// Removes arguments and results from a node that owns its functions. `keeps_argument` has an entry
// for each argument of the functions, and `keeps_result` for each result of the node; for a loop
// they must agree. What goes must have no uses, but for a loop argument's by results that go.
FLOE_MUST_USE floe_status floe_caller_filter(floe_node *node, const bool *keeps_argument,
                                             const bool *keeps_result);

// Brings the node's attributes and its functions' signatures in line with the types that operands,
// arguments and results have now.
FLOE_MUST_USE floe_status floe_caller_retype(floe_node *node);

// Replaces a node that runs functions by a copy of `function`, whose argument 0 is operand `first`.
// If the node owns the function, what that owns passes to the copy. Nodes that run functions are
// added to `callers`, which may be NULL. `done` is false, with nothing changed, where the body
// holds an unknown op whose results only a function can name.
FLOE_MUST_USE floe_status floe_caller_inline(floe_node *node, floe_function *function, int first,
                                             floe_arena *arena, floe_nodes *callers, bool *done);

// Fails unless the operands from `first` on fit the function's arguments and, if it `yields` them,
// the node's results fit the function's.
FLOE_MUST_USE floe_status floe_caller_check(const floe_node *node, const floe_function *function,
                                            int first, bool yields);
