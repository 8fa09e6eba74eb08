// Weights that are scaled as they are read, so that they need never be in memory as a whole.

#pragma once

#include "tensor/tensor.h"

// A deferred tensor whose element i is that of the float32 `weights` times
// factors[i / run % count]. Retains `weights`, and copies the factors. Reading it fails if
// an element overflows.
FLOE_MUST_USE floe_status floe_tensor_scale(floe_tensor *weights, const double *factors,
                                            int64_t count, int64_t run, floe_tensor **scaled);

// What floe_tensor_scale was given. Borrowed from the scaled tensor.
typedef struct floe_scaling {
  floe_tensor *weights;
  const float *factors;
  int64_t count;
  int64_t run;
} floe_scaling;

// False for a tensor that floe_tensor_scale did not make.
bool floe_tensor_scaling(const floe_tensor *tensor, floe_scaling *scaling);
