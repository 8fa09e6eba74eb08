// An interceptor that notes what each node costs.

#pragma once

#include "floe/profile.h"
#include "ops/op.h"

// Its owner frees the arena.
typedef struct floe_profiler {
  floe_interceptor interceptor;
  floe_arena arena;
  floe_map by_node;
  FLOE_VECTOR(floe_cost *) costs; // Sums over all runs.
  int64_t charged;                // Nanoseconds, so that a caller is not charged for its callees.
} floe_profiler;

// One that has noted nothing yet.
floe_profiler floe_profiler_make(void);
