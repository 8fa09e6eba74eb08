// Adding to the start of a module's first session initializer.

#pragma once

#include "rewrite/compilation.h"

// Has `steps`, nodes of the main graph, run before anything else of the first initializer, which is
// made if there is none. The signatures come to depend on none of them.
FLOE_MUST_USE floe_status floe_initializer_prepend(floe_compilation *compilation, floe_nodes steps);

// Adds to the main graph another node that names the same resource as `origin`, and waits for
// nothing.
FLOE_MUST_USE floe_status floe_build_namesake(floe_compilation *compilation, floe_node *origin,
                                              floe_node **namesake);

// Adds a node that assigns `value` to the variable, of either kind, that `variable` names.
FLOE_MUST_USE floe_status floe_build_assignment(floe_node *variable, floe_value *value,
                                                floe_node **assignment);
