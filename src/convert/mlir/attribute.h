// The values of attributes.

#pragma once

#include "convert/mlir/printer.h"
#include "convert/mlir/reader.h"

FLOE_MUST_USE floe_status floe_mlir_print_value(floe_mlir_printer *printer,
                                                const floe_attr_value *value);

// A value that is itself a tensor belongs to `owner`, and all else to the module.
FLOE_MUST_USE floe_status floe_mlir_read_value(floe_mlir_reader *reader, floe_arena *owner,
                                               floe_attr_value *value);

// "@name".
void floe_mlir_print_symbol(floe_mlir_printer *printer, const char *name);
FLOE_MUST_USE floe_status floe_mlir_read_symbol(floe_mlir_reader *reader, const char **name);
