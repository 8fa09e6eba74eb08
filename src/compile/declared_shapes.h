// Shapes as TensorFlow's own inference finds them, which takes variables and iterators at the
// shapes that they declare. They describe a model, and no rewrite may rely on them.

#pragma once

#include "passes/pass.h"

// Afterwards floe_value_shape answers for the compilation's graphs, which are of no use for
// computing any more.
FLOE_MUST_USE floe_status floe_infer_declared_shapes(floe_compilation *compilation);

// The shape of each of `values`, found on a copy of what they need. They lie in the compilation's
// graph, whose nodes' links are used.
FLOE_MUST_USE floe_status floe_find_declared_shapes(floe_compilation *compilation,
                                                    floe_values values, floe_shape *shapes);
