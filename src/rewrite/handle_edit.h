// Changing what flows along the edges of one class of handles.

#pragma once

#include "analysis/effects.h"

// Makes a node that used a handle do the same with what its input has become.
typedef floe_status floe_user_rewriter(floe_use *use, floe_dtype old_type);

// Gives all the class's values the type `dtype`, which is no reference. Nodes that only pass them
// on are adapted here, and every other use goes to `rewrite`. The caller sees to the origins, and
// calls floe_retype_owners when all classes are done.
FLOE_MUST_USE floe_status floe_class_retype(const floe_state_class *class, floe_dtype dtype,
                                            floe_user_rewriter *rewrite);

FLOE_MUST_USE floe_status floe_retype_owners(floe_graphs graphs);

// Whether floe sees all that is done with the class's handles.
bool floe_class_is_private(const floe_state_class *class);
