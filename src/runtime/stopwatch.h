// Notes what each node costs while a context runs.

#pragma once

#include "floe/profile.h"
#include "ops/op.h"

// The first member of whatever runs ops in place of floe_kernel_run.
typedef struct floe_interceptor {
  floe_status (*run)(struct floe_interceptor *interceptor, const floe_kernel *kernel,
                     floe_context *context, floe_tensor **in, uint64_t dying, floe_tensor **out);
} floe_interceptor;

// Starts as {0}. Its owner frees the arena.
typedef struct floe_stopwatch {
  floe_arena arena;
  floe_map by_node;
  FLOE_VECTOR(floe_cost *) costs; // Sums over all runs.
  int64_t charged;                // Nanoseconds, so that a caller is not charged for its callees.
  floe_interceptor *interceptor;  // If there is one, it gets each op and nothing is timed.
} floe_stopwatch;

// floe_kernel_run, timed by the context's stopwatch.
FLOE_MUST_USE floe_status floe_stopwatch_run(const floe_kernel *kernel, floe_context *context,
                                             floe_tensor **in, uint64_t dying, floe_tensor **out);
