// A module as text, in the syntax of TensorFlow's TFG dialect of MLIR. See docs/text-form.md.

#pragma once

#include "ir/module.h"
#include "platform/mapping.h"

// Loads every function, and prints the module. Weights are streamed, not loaded.
FLOE_MUST_USE floe_status floe_mlir_print(floe_module *module, floe_sink *sink);

// The caller destroys the module, which does not need `text`. Errors start with "line L, column C".
FLOE_MUST_USE floe_status floe_mlir_parse(floe_mapping *text, floe_module **module);
