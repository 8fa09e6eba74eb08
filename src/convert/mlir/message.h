// The messages that a module keeps in wire form and TFG has a spelling for. One that the spelling
// cannot hold whole is a string of its bytes.

#pragma once

#include "convert/mlir/record.h"

// A FullTypeDef, in a floe_bytes whose `data` may be NULL:
// #tf_type.full_type<array<tensor<float>>>.
extern const floe_mlir_codec floe_mlir_full_type;

// The `handle_data` of a floe_arg_details: [tensor<2x3xf32>]. The member is the whole struct.
extern const floe_mlir_codec floe_mlir_handle_data;
