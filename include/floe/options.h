// What to take from a model, and how to work on it.

#ifndef FLOE_OPTIONS_H
#define FLOE_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#include "floe/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

// A way to stop work that is under way in another thread, or from a signal handler.
typedef struct floe_cancel floe_cancel;

FLOE_API FLOE_MUST_USE floe_status floe_cancel_create(floe_cancel **cancel);

// Accepts NULL. Nothing that was given `cancel` may be used afterwards, but to destroy it.
FLOE_API void floe_cancel_destroy(floe_cancel *cancel);

// While this is set, all work that was given `cancel` soon fails with FLOE_CANCELLED. It is safe in
// a signal handler.
FLOE_API void floe_cancel_set(floe_cancel *cancel, bool is_set);

// Whether the work of the thread that asks should fail with FLOE_CANCELLED.
typedef bool floe_cancel_callback(void *argument);

// For stopping one run of a model and not the others: a thread calls `callback` between any two ops
// that it runs or chunks that it writes, so it must be quick. No lock of a model is held meanwhile.
// Set it before any work starts.
FLOE_API void floe_cancel_set_callback(floe_cancel *cancel, floe_cancel_callback *callback,
                                       void *argument);

// Counts the bytes of the work that was given it, for any other thread to watch.
typedef struct floe_progress floe_progress;

FLOE_API FLOE_MUST_USE floe_status floe_progress_create(floe_progress **progress);
FLOE_API void floe_progress_destroy(floe_progress *progress);

// A total grows as the work learns of it, and is 0 for text, whose size is not known beforehand.
// What no output needs of a checkpoint is never read.
typedef struct floe_byte_counts {
  uint64_t read;
  uint64_t checkpoint_total;
  uint64_t written;
  uint64_t output_total;
} floe_byte_counts;

FLOE_API floe_byte_counts floe_progress_counts(const floe_progress *progress);

// All zeros means the defaults, and so does NULL in place of the whole. Each member is the
// command's flag of the same name. A list ends with NULL. Only `cancel` and `progress` are used
// after the call returns, for as long as its result lives.
typedef struct floe_options {
  const char *const *tags;
  const char *signature;
  const char *const *inputs;
  const char *const *outputs;
  const char *checkpoint;
  const char *assets;
  const char *const *shapes; // "image=1,224,224,3"
  const char *const *values; // What --set takes: "is_training=false"
  const char *const *initializers;
  bool exact;
  int threads;
  floe_cancel *cancel;
  floe_progress *progress;

  // For what writes a model.
  bool force;
  bool graph_only;                   // floe_unit_save
  bool keep_variables;               // floe_freeze
  const char *const *kept_variables; // floe_freeze: what --keep takes.
  bool verify;                       // floe_freeze
  const char *const *feeds;          // For `verify`, as floe_model_feed takes them.

  // Leaves the weights in their files, which must then stay as they are: cutting one short raises
  // SIGBUS. It is for tables too large to hold, and for a program that ends after one job.
  bool map;
  const char *const *op_libraries; // What --op-library takes: see floe/custom_op.h.
  floe_runtime *runtime; // Takes the place of `threads` and `op_libraries`. The result retains it.

  // In what products, convolutions and attention multiply: "float32" by default, "bfloat16" or
  // "int8". Lower is faster and less accurate.
  const char *precision;
  // A .npz file of sample inputs by key, stacked along the first axis, for int8. floe_freeze stores
  // what it learns from them in its output.
  const char *calibrate;
  // floe_freeze: "float16" or "int8", in which to store large weights.
  const char *weights;
} floe_options;

#ifdef __cplusplus
}
#endif

#endif
