// Function to FunctionDef.

#pragma once

#include "ir/module.h"
#include "proto/wire.h"

// Appends the function as the field `tag`. One whose body was never decoded is copied as it came.
FLOE_MUST_USE floe_status floe_export_function(floe_rope *rope, uint32_t tag,
                                               const floe_function *function);

// Appends an op's signature as the field `tag`, an OpDef.
FLOE_MUST_USE floe_status floe_export_op_def(floe_rope *rope, uint32_t tag, const floe_op_def *def);
