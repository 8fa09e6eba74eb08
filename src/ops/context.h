// What evaluation needs from its caller. There is no global one.

#pragma once

#include "base/cancel.h"
#include "base/progress.h"
#include "ir/module.h"
#include "kernels/machine.h"
#include "ops/resources.h"
#include "tensor/pool.h"

// The entry of a node whose op is a function's name.
#define FLOE_DIRECT_CALL "<call>"

// What the contexts of one plan share. All members but `isa` may be zero.
typedef struct floe_environment {
  floe_isa isa;
  floe_threads *threads;
  floe_resources *resources;
  struct floe_checkpoint *checkpoint; // What the restore ops read, whichever path they are given.
  const char *assets;                 // The folder of the files that a graph may name.
  bool assets_are_chosen;             // The user named that folder.
  const char *model_file;             // For the rule on assets that are links.
  floe_map kept_assets; // Mappings that were read ahead of time, by the path that the graph gives.
  const floe_cancel *cancel; // Asked between ops.
  floe_progress *progress;
} floe_environment;

// One thread's means to evaluate. Reusing it from run to run is what spares allocations.
typedef struct floe_context {
  const floe_environment *environment;
  floe_machine machine;
  floe_arena scratch; // Rewound after each op.
  floe_pool pool;
  size_t bytes_left;                // For results. SIZE_MAX unless the context is bounded.
  size_t scratch_left;              // Only while it is bounded, as `work_left`.
  double work_left;                 // Elements read and written, and floating-point operations.
  int64_t steps_left;               // Ops to run. Only the loader sets a bound.
  int depth;                        // Of function calls.
  struct floe_stopwatch *stopwatch; // Where the runtime notes times, or NULL.
  _Atomic(floe_status) *failure;    // In a helper: set once any of the tasks has failed.
  struct floe_context *helpers;     // A list, through their own `helpers`.
} floe_context;

// The context must not move afterwards. It borrows the environment.
void floe_context_open(floe_context *context, const floe_environment *environment);
void floe_context_close(floe_context *context);

// A context without threads for one of several tasks that run while `context` waits. It is the same
// for the same `index`, and is closed with `context`.
FLOE_MUST_USE floe_status floe_context_helper(floe_context *context, int index,
                                              floe_context **helper);

// Declares an open context that is closed when its scope ends.
#define FLOE_SCOPED_CONTEXT(name, environment)                                                     \
  __attribute__((cleanup(floe_context_close))) floe_context name;                                  \
  floe_context_open(&(name), environment)

// Until floe_context_unbound, an op that would take more than is left of these, or more than
// FLOE_MAX_SCRATCH_BYTES, fails with FLOE_LIMIT before it does.
void floe_context_bound(floe_context *context, size_t bytes, double work);
void floe_context_unbound(floe_context *context);

static inline bool floe_context_is_bounded(const floe_context *context) {
  return context->bytes_left != SIZE_MAX;
}

// Takes from what a bounded context has left.
FLOE_MUST_USE floe_status floe_context_spend(floe_context *context, size_t bytes, double work);

// Fails once the work is cancelled.
FLOE_MUST_USE floe_status floe_environment_poll(const floe_environment *environment);
