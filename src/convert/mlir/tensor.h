// Constant tensors:
//
//   dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>      each element
//   dense<0.5> : tensor<8x8xf32>                   one for all
//   dense<"0x0000803F…"> : tensor<512xf32>         their bytes
//   #tf_type<tensor_proto : "0x…"> : tensor<…>     the bytes of a TensorProto's text form

#pragma once

#include "convert/mlir/printer.h"
#include "convert/mlir/reader.h"

FLOE_MUST_USE floe_status floe_mlir_print_tensor(floe_mlir_printer *printer, floe_tensor *tensor);

// Whether a tensor is next.
bool floe_mlir_at_tensor(floe_mlir_reader *reader);

// The tensor belongs to `owner`.
FLOE_MUST_USE floe_status floe_mlir_read_tensor(floe_mlir_reader *reader, floe_arena *owner,
                                                floe_tensor **tensor);
