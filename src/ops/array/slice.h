// StridedSlice is TensorFlow's form of Python's x[1:, ..., ::2]. The ops that assign to such a
// slice of a variable spell it in the same way, and so use this.

#pragma once

#include "ops/call.h"

// The masks of an op like StridedSlice.
extern const floe_attr_field floe_slice_fields[];

// Writes operand 4, broadcast, over the part of `target` that operands 1 to 3 and the masks select.
FLOE_MUST_USE floe_status floe_slice_assign(const floe_call *call, floe_tensor *target);
