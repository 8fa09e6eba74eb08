// One run of a signature: its tensors, whichever protocol they came by.

#pragma once

#include "models/servable.h"

// Starts as {0}.
typedef struct inference {
  servable *servable; // Borrowed.
  signature *signature;
  floe_tensor **inputs;  // One for each of the signature's. NULL stands for its default.
  floe_tensor **outputs; // Likewise. NULL before the run, and where it is not wanted.
  bool *is_wanted;       // For each output. NULL if all are.
  double seconds;        // That the run took.
} inference;

// Makes room for the tensors of `chosen`. Fails if floe cannot run it.
rpc_error *inference_start(inference *run, servable *model, signature *chosen);

// Releases the tensors, and leaves `run` as {0}.
void inference_clear(inference *run);

// The place of the tensor with this key, or -1.
ptrdiff_t find_key(floe_tensor_specs specs, floe_bytes key);

// The error for a key that is not there. It lists those that are. `side` is "input" or "output".
FAILURE rpc_error *refuse_key(floe_tensor_specs specs, const char *side, floe_bytes key);

// Whether the run needs nothing compiled first.
bool inference_is_ready(const inference *run);

// Fills the outputs. `options` may be NULL.
rpc_error *inference_run(inference *run, const floe_run_options *options);

// Tells the signature how long one request takes, which decides where the next one runs.
void signature_note_time(signature *timed, double seconds);
