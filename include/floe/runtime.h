// What any number of models can share: threads, memory for runs, the choice of instruction set, and
// custom ops.

#ifndef FLOE_RUNTIME_H
#define FLOE_RUNTIME_H

#include "floe/custom_op.h"

#ifdef __cplusplus
extern "C" {
#endif

// Put it in the floe_options of each model that is to use it. A model that is given none makes one
// for itself. Any number of threads may use one at once.
typedef struct floe_runtime floe_runtime;

// All zeros means the defaults, and so does NULL in place of the whole.
typedef struct floe_runtime_options {
  int threads; // With the caller's. By default, the processors that the process may use.
  // A table of custom ops, or NULL. It is copied, but their `data` must outlive the runtime.
  const floe_custom_op *ops;
  // The paths of shared libraries with more, and then NULL; or NULL. Loading one runs its code.
  const char *const *op_libraries;
} floe_runtime_options;

FLOE_API FLOE_MUST_USE floe_status floe_runtime_create(const floe_runtime_options *options,
                                                       floe_runtime **runtime);

// The runtime lasts until its last model is gone too. Accepts NULL.
FLOE_API void floe_runtime_release(floe_runtime *runtime);

// How many threads work on a run that has the runtime to itself.
FLOE_API int floe_runtime_threads(const floe_runtime *runtime);

#ifdef __cplusplus
}
#endif

#endif
