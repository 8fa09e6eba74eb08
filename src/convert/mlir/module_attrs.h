// The attributes of `module`: the version of the text form, what a MetaGraphDef says about its
// graph, and whatever else has no place in TFG.

#pragma once

#include "convert/mlir/printer.h"
#include "convert/mlir/reader.h"

// Grows when older releases could not read the text, or would read it wrongly.
#define FLOE_MLIR_VERSION 1

// Leaves out the first `placed_gradients`, which stand with their functions.
FLOE_MUST_USE floe_status floe_mlir_print_module_attrs(floe_mlir_printer *printer,
                                                       const floe_module *module,
                                                       size_t placed_gradients);

FLOE_MUST_USE floe_status floe_mlir_read_module_attrs(floe_mlir_reader *reader);
