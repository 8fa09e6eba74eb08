// Weights that are scaled as they are read, so that they need never be in memory as a whole.

#pragma once

#include <stdatomic.h>

#include "tensor/tensor.h"

// What makes reading the scaled weights fail. These are the checks that were put off so that the
// weights are read only once. {0} checks nothing.
typedef struct floe_scaling_checks {
  bool overflow;           // A finite weight becomes infinite.
  bool underflow;          // A normal weight becomes zero.
  atomic_bool *has_failed; // If not NULL, is set on such a failure. It must outlive the tensor.
} floe_scaling_checks;

// A deferred tensor whose element i is that of the float32 `weights` times
// factors[i / run % count]. Retains `weights`, and copies the factors. Scaling the result again in
// the same way scales the original weights, by the product of the factors.
FLOE_MUST_USE floe_status floe_tensor_scale(floe_tensor *weights, const double *factors,
                                            int64_t count, int64_t run, floe_scaling_checks checks,
                                            floe_tensor **scaled);

// What scaled weights are made of. Borrowed from the scaled tensor.
typedef struct floe_scaling {
  floe_tensor *weights;
  const float *factors;
  int64_t count;
  int64_t run;
} floe_scaling;

// False for a tensor that floe_tensor_scale did not make.
bool floe_tensor_scaling(const floe_tensor *tensor, floe_scaling *scaling);
