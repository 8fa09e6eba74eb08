// The shape rule of Reshape, for ops that do one among other things.

#pragma once

#include "ops/call.h"

// The shape that `operand` gives a tensor of shape `input`, which is not `result`.
FLOE_MUST_USE floe_status floe_reshape_shape(const floe_call *call, const floe_shape *input,
                                             int operand, floe_shape *result);
