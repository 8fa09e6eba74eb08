// The part of `simplify-algebra` that joins and cancels transposes and reshapes.

#pragma once

#include "rewrite/compilation.h"

// Does nothing to a node that it has no rule for.
FLOE_MUST_USE floe_status floe_simplify_layout(floe_compilation *compilation, floe_node *node);
