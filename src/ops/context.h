// What evaluation needs from its caller, since nothing is global. An environment is what the runs
// of one model share, such as threads and variables. A context is what one run has to itself:
// memory to reuse, and what is left of its limits.

#pragma once

#include "base/cancel.h"
#include "base/progress.h"
#include "ir/module.h"
#include "kernels/machine.h"
#include "ops/resources.h"
#include "tensor/pool.h"

struct floe_kernel;

// The entry of a node whose op is a function's name.
#define FLOE_DIRECT_CALL "<call>"

// What the contexts of one plan share. All members but `isa` may be zero.
typedef struct floe_environment {
  floe_isa isa;
  floe_threads *threads;
  floe_resources *resources;
  struct floe_weight_cache *weight_cache; // Without one, each node packs its weights for itself.
  struct floe_checkpoint *checkpoint; // What the restore ops read, whichever path they are given.
  const char *assets;                 // The folder of the files that a graph may name.
  bool assets_are_chosen;             // The user named that folder.
  const char *model_file;             // For the rule on assets that are links.
  floe_map kept_assets; // Mappings that were read ahead of time, by the path that the graph gives.
  const floe_bytes *fed_paths; // What this run may read and write: see state/fed_path.h.
  size_t fed_path_count;
  const floe_cancel *cancel; // Asked between ops.
  floe_progress *progress;
} floe_environment;

// One thread's means to evaluate. Reusing it from run to run is what spares allocations.
typedef struct floe_context {
  const floe_environment *environment;
  floe_machine machine;
  floe_arena scratch; // Rewound after each op.
  floe_pool pool;
  size_t bytes_left;                    // For results. SIZE_MAX unless the context is bounded.
  size_t scratch_left;                  // Only while it is bounded, as `work_left`.
  double work_left;                     // Elements read and written, and floating-point operations.
  int64_t steps_left;                   // Ops to run. Only the loader sets a bound.
  int depth;                            // Of function calls.
  struct floe_interceptor *interceptor; // May be NULL.
  _Atomic(floe_status) *failure;        // In a helper: set once any of the tasks has failed.
  struct floe_context *next_helper;     // Its first helper, or in a helper the next one.
} floe_context;

// Gets each op of a run in place of floe_kernel_run, whose arguments it has, to time it or to look
// at its values. It is the first member of a struct with the rest of its state.
typedef struct floe_interceptor {
  floe_status (*run)(struct floe_interceptor *interceptor, const struct floe_kernel *kernel,
                     floe_context *context, floe_tensor **in, uint64_t dying, floe_tensor **out);
} floe_interceptor;

// The context must not move afterwards. It borrows the environment.
void floe_context_open(floe_context *context, const floe_environment *environment);

// Frees its memory. It can be reopened afterwards, as one that is all zero can.
void floe_context_close(floe_context *context);

// Readies a context that is not bounded for another run, perhaps of another model. It keeps its
// memory.
void floe_context_reopen(floe_context *context, const floe_environment *environment);

// The memory that it and its helpers keep for later runs.
size_t floe_context_kept_bytes(const floe_context *context);

// Between runs: trims the pools, and frees each scratch arena that keeps over `scratch_bytes`.
void floe_context_trim(floe_context *context, size_t scratch_bytes);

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
