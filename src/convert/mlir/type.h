// Element types, shapes and tensor types: f32, #tf_type.shape<2x?>, tensor<2x?xf32>.

#pragma once

#include "convert/mlir/printer.h"
#include "convert/mlir/reader.h"

// Whether TFG has a name for the type. Any other is spelt {floe.dtype = 31} as an attribute.
bool floe_mlir_names_dtype(floe_dtype dtype);

void floe_mlir_print_dtype(floe_mlir_printer *printer, floe_dtype dtype);
FLOE_MUST_USE floe_status floe_mlir_read_dtype(floe_mlir_reader *reader, floe_dtype *dtype);

// The brackets that follow "#tf_type.shape".
void floe_mlir_print_shape(floe_mlir_printer *printer, const floe_attr_value *shape);
FLOE_MUST_USE floe_status floe_mlir_read_shape(floe_mlir_reader *reader, floe_attr_value *shape);

// For a type that has a name.
void floe_mlir_print_tensor_type(floe_mlir_printer *printer, floe_dtype dtype,
                                 const floe_shape *shape);
FLOE_MUST_USE floe_status floe_mlir_read_tensor_type(floe_mlir_reader *reader, floe_dtype *dtype,
                                                     floe_shape *shape);

// The type of a result: a tensor of any shape, or !tf_type.tensor for FLOE_NO_TYPE. Reading drops
// the shape, and also takes an element type alone.
void floe_mlir_print_value_type(floe_mlir_printer *printer, floe_dtype dtype);
FLOE_MUST_USE floe_status floe_mlir_read_value_type(floe_mlir_reader *reader, floe_dtype *dtype);
