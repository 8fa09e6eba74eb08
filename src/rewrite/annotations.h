// Keeping the annotations of nodes true after a pass: their recorded shapes and their colocation.
// TensorFlow refuses a graph in which they are wrong. Only a whole module has any, since freezing
// strips them first.

#pragma once

#include "rewrite/compilation.h"

// Drops all recorded shapes.
FLOE_MUST_USE floe_status floe_forget_shapes(floe_compilation *compilation);

// A node that was placed with one that is gone is placed on its own.
FLOE_MUST_USE floe_status floe_mend_colocation(floe_graph *graph);
