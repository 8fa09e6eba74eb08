// Notes on nodes that a pass may have made untrue. TensorFlow refuses a graph that has any such.
// Only a whole module has them: freezing strips them first.

#pragma once

#include "rewrite/compilation.h"

// Drops all recorded shapes.
FLOE_MUST_USE floe_status floe_forget_shapes(floe_compilation *compilation);

// A node that was placed with one that is gone is placed on its own.
FLOE_MUST_USE floe_status floe_mend_colocation(floe_graph *graph);
