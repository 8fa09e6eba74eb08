// Running a model for a comparison: with seeded random ops, and watched or disturbed if need be.

#pragma once

#include "floe/model.h"
#include "ops/op.h"

// Is shown the results of each op, and may change those that nothing else holds.
typedef floe_status floe_op_observer(void *argument, const floe_kernel *kernel,
                                     floe_tensor **results);

typedef struct floe_run_settings {
  // Unless it is 0, what a random op draws follows from this, from its own seeds, and from how much
  // it has drawn in the run. So it does not depend on names or on the order of ops.
  uint64_t seed;
  floe_op_observer *observe; // May be NULL.
  void *argument;
} floe_run_settings;

// The outputs belong to `arena`.
FLOE_MUST_USE floe_status floe_model_run_with(floe_model *model, const floe_run_settings *settings,
                                              floe_tensor *const *inputs, floe_arena *arena,
                                              floe_tensor ***outputs);

// An observer that moves the results of products and convolutions by a few last places, as another
// order of summing would. Its argument is a floe_philox.
floe_op_observer floe_disturb_rounding;
