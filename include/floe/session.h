// One loaded model, and any number of ways to call it.
//
// A session holds a model's graph, variables, tables and packed weights. A callable is one choice
// of tensors to feed and to fetch, optimized and planned. All callables of a session share its
// state. Any number of threads may use both at once.

#ifndef FLOE_SESSION_H
#define FLOE_SESSION_H

#include "floe/freeze.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct floe_session floe_session;
typedef struct floe_callable floe_callable;

// Reads the model and compiles nothing. Nothing done to its files afterwards changes the session,
// unless the options say `map`. Their `signature`, `inputs` and `outputs` describe the default
// call, and their shapes and values hold for every call that they fit.
FLOE_API FLOE_MUST_USE floe_status floe_session_open(const char *path, const floe_options *options,
                                                     floe_session **session);

// The same, from a copy of the contents of a model's file. A checkpoint and assets, if the model
// needs any, come from the options.
FLOE_API FLOE_MUST_USE floe_status floe_session_open_bytes(floe_bytes contents,
                                                           const floe_options *options,
                                                           floe_session **session);

// The session lasts until its last callable or model is gone too. Accepts NULL.
FLOE_API void floe_session_release(floe_session *session);

// As the model describes them, sorted by key. They live as long as the session.
FLOE_API floe_signature_summaries floe_session_signatures(const floe_session *session);

// With `map`: fails if one of the model's files was written to since the session was opened, in
// which case no result can be trusted. Without, it never fails.
FLOE_API FLOE_MUST_USE floe_status floe_session_check_files(floe_session *session);

// As floe_freeze, with the state that the session has now; so no run should be writing it. A
// SavedModel gets all signatures, unless the session was given inputs, outputs, shapes or values:
// then, as a GraphDef does, it gets the default call. Of these options, only those for what writes
// a model count, and `verify` is refused.
FLOE_API FLOE_MUST_USE floe_status floe_session_freeze(floe_session *session, const char *output,
                                                       const floe_options *options,
                                                       floe_report **report);

typedef struct floe_name_list {
  const char *const *items; // NULL leaves the choice to floe, unlike an empty list.
  size_t count;
} floe_name_list;

// What to compute from what. A name is a key of the signature, a tensor such as "dense/Relu:0", or
// a node inside a function that the signature calls. All zeros, or NULL, is the session's default
// call.
typedef struct floe_call_spec {
  const char *signature;  // By default the session's, else the only one, else "serving_default".
  floe_name_list feeds;   // By default the inputs that the fetches and the targets need.
  floe_name_list fetches; // By default the signature's outputs, or none if there are targets.
  floe_name_list targets; // Nodes to run for their effects.
  // Inputs take any shape, whatever the model declares, as in TensorFlow's C++ sessions.
  bool ignores_shapes;
} floe_call_spec;

// Compiles a callable, unless the session still has one for the same spec. The caller releases it.
// A session compiles one at a time, and only its first calls the callback of its floe_cancel.
FLOE_API FLOE_MUST_USE floe_status floe_session_callable(floe_session *session,
                                                         const floe_call_spec *spec,
                                                         floe_callable **callable);

// Accepts NULL.
FLOE_API void floe_callable_release(floe_callable *callable);

// In the order that floe_callable_run uses. They live as long as the callable.
FLOE_API floe_tensor_specs floe_callable_inputs(const floe_callable *callable);
FLOE_API floe_tensor_specs floe_callable_outputs(const floe_callable *callable);

// Whether a run may change the session's variables or tables.
FLOE_API bool floe_callable_changes_state(const floe_callable *callable);

// The place of the input or the output with this key, or an error that lists them all. "x" and
// "x:0" are one key.
FLOE_API FLOE_MUST_USE floe_status floe_callable_find_input(const floe_callable *callable,
                                                            const char *key, size_t *index);
FLOE_API FLOE_MUST_USE floe_status floe_callable_find_output(const floe_callable *callable,
                                                             const char *key, size_t *index);

// For one run alone. All zeros means the defaults, and so does NULL in place of the whole. A run
// stops between ops, and what it has written to variables by then stays written.
typedef struct floe_run_options {
  const floe_cancel *cancel; // Beside the session's.
  double timeout;            // In seconds. Past it, the run fails with FLOE_TIMED_OUT.
  // Lets SaveV2, RestoreV2, ReadFile, WriteFile and their like use the paths that this run is fed
  // as scalar strings. Do not set it where such an input comes from someone whom you do not trust.
  bool allows_file_ops;
} floe_run_options;

// Borrows one tensor for each input, and gives the caller one for each output; other counts are an
// error. An input that has a default may be NULL. A wider input of the right kind, such as float64
// for float32, is narrowed; an integer that does not fit is an error. After a failure, the outputs
// are NULL.
FLOE_API FLOE_MUST_USE floe_status floe_callable_run(floe_callable *callable,
                                                     const floe_run_options *options,
                                                     floe_tensor *const *inputs, size_t input_count,
                                                     floe_tensor **outputs, size_t output_count);

#ifdef __cplusplus
}
#endif

#endif
