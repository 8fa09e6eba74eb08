// The attributes that a generic function defines: {N = {function_type = "int", minimum = 1}}.

#pragma once

#include "convert/mlir/record.h"

// The member is a floe_op_def.
extern const floe_mlir_codec floe_mlir_attr_defs;
