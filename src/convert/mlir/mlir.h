// A module as text, in the syntax of TensorFlow's TFG dialect of MLIR. See docs/text-form.md.

#pragma once

#include "ir/module.h"
#include "platform/mapping.h"

// Loads every function, and prints the module. Weights are streamed, not loaded.
FLOE_MUST_USE floe_status floe_mlir_print(floe_module *module, floe_sink *sink);

// The caller destroys the module, which does not need `text`. Errors start with "line L, column C".
// `registered_ops` is for the module's member of this name.
FLOE_MUST_USE floe_status floe_mlir_parse(floe_mapping *text, const floe_map *registered_ops,
                                          floe_module **module);
