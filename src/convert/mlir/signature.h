// All of a function between "tfg.func" and its body:
//
//   generic @f(%x: !tf_type.tensor {tfg.name = "x", tfg.type_attr = "T"})
//       -> (!tf_type.tensor {tfg.name = "y", tfg.type_attr = "T"})
//       attributes {tfg.func_attrs = {T = {function_type = "type"}}}

#pragma once

#include "convert/mlir/printer.h"
#include "convert/mlir/reader.h"

// What reading a signature leaves for its body and its module.
typedef struct floe_mlir_signature {
  floe_function *function;
  FLOE_VECTOR(floe_bytes) arguments; // As the body calls them.
  const char *gradient;              // May be NULL.
} floe_mlir_signature;

// For a loaded function. `gradient` may be NULL.
FLOE_MUST_USE floe_status floe_mlir_print_signature(floe_mlir_printer *printer,
                                                    const floe_function *function,
                                                    const char *gradient);

// Adds the function to the module, without a body.
FLOE_MUST_USE floe_status floe_mlir_read_signature(floe_mlir_reader *reader,
                                                   floe_mlir_signature *signature);
