// Prints and reads the two protobuf messages that a module keeps in wire form, but that the TFG
// dialect has a syntax for. A message with more in it than that syntax can say is printed as a
// string of its bytes.

#pragma once

#include "convert/mlir/record.h"

// A FullTypeDef, in a floe_bytes whose `data` may be NULL:
// #tf_type.full_type<array<tensor<float>>>.
extern const floe_mlir_codec floe_mlir_full_type;

// The `handle_data` of a floe_arg_details: [tensor<2x3xf32>]. The member is the whole struct.
extern const floe_mlir_codec floe_mlir_handle_data;
