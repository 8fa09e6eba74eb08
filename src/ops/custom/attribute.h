// Attributes in the one form that custom ops read: a number is a scalar, and a list a vector.

#pragma once

#include "floe/custom_op.h"
#include "ir/attr.h"

// Fails unless the elements have the type `dtype`. The result points into `value` and `arena`.
FLOE_MUST_USE floe_status floe_attr_as_custom_tensor(floe_arena *arena,
                                                     const floe_attr_value *value, floe_dtype dtype,
                                                     floe_custom_tensor *tensor);
