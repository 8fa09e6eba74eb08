// Narrow weights that become float32 as they are read, so that no wide copy need be in memory.

#pragma once

#include "tensor/tensor.h"

// A deferred float32 tensor with the values of `narrow`, which is retained. Its type must be one
// that floe_convert takes, and no wider than float32.
FLOE_MUST_USE floe_status floe_tensor_widen(floe_tensor *narrow, floe_tensor **wide);

// What floe_tensor_widen made the tensor from, else NULL. Borrowed.
floe_tensor *floe_tensor_widened_from(const floe_tensor *wide);
