// Changing a variable in place.

#pragma once

#include "ops/call.h"

typedef floe_status floe_value_change(floe_call *call, floe_tensor *value, void *argument);

// Runs `change` on the value of the variable that an operand stands for, under its lock. The
// variable must have the type of the call's last operand, or of its result if it has no other
// operand. A result that is a reference becomes operand 0.
FLOE_MUST_USE floe_status floe_update_variable(floe_call *call, int operand,
                                               floe_value_change *change, void *argument);

// The same, for a variable that must have the type `dtype`.
FLOE_MUST_USE floe_status floe_update_typed_variable(floe_call *call, int operand, floe_dtype dtype,
                                                     floe_value_change *change, void *argument);
