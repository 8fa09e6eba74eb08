// One number of any element type: 7, -0.5, 1.0e-05, true, (1.0,2.0), or a float's bits as
// 0x7FC00000.

#pragma once

#include "convert/mlir/printer.h"
#include "convert/mlir/reader.h"

// For a type that floe_dtype_converts.
void floe_mlir_print_number(floe_mlir_printer *printer, floe_dtype dtype, const void *element);

// Takes a number whose type is yet to come. Empty if none is next.
floe_bytes floe_mlir_take_number(floe_mlir_reader *reader);

// Stores a number that was taken as an element of a type that is not complex, if it fits.
FLOE_MUST_USE floe_status floe_mlir_store_number(floe_mlir_reader *reader, floe_bytes number,
                                                 floe_dtype dtype, void *element);

// For any type whose elements are numbers.
FLOE_MUST_USE floe_status floe_mlir_read_number(floe_mlir_reader *reader, floe_dtype dtype,
                                                void *element);
