// Running a floe_dataflow, as a session of TensorFlow's does.
//
// Unlike floe/session.h, this leaves the state to the caller, who runs the ops that initialize,
// train, save and restore. Any number of threads may use a session at once.

#ifndef FLOE_DATAFLOW_SESSION_H
#define FLOE_DATAFLOW_SESSION_H

#include "floe/dataflow.h"
#include "floe/session.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct floe_dataflow_session floe_dataflow_session;

// The session has no state yet, and sees the ops that are added later too. Of the options, those
// on how to compute count.
FLOE_API FLOE_MUST_USE floe_status floe_dataflow_session_create(floe_dataflow *graph,
                                                                const floe_options *options,
                                                                floe_dataflow_session **session);

// Imports a SavedModel's graph into `graph`, and makes a session with the model's state. The
// MetaGraphDef lasts as long as the graph.
FLOE_API FLOE_MUST_USE floe_status floe_dataflow_session_load(floe_dataflow *graph,
                                                              const char *path,
                                                              const floe_options *options,
                                                              floe_dataflow_session **session,
                                                              floe_bytes *meta_graph);

// Accepts NULL. No run may be under way.
FLOE_API void floe_dataflow_session_destroy(floe_dataflow_session *session);

typedef struct floe_dataflow_step {
  floe_dataflow_ports feeds;
  floe_dataflow_ports fetches; // The same result may be there several times.
  floe_dataflow_ops targets;   // To run for their effects.
} floe_dataflow_step;

// Borrows a tensor of the right type for each feed, of any shape, and gives the caller one for each
// fetch. After a failure they are NULL. A step is compiled when it is first run.
FLOE_API FLOE_MUST_USE floe_status floe_dataflow_session_run(floe_dataflow_session *session,
                                                             const floe_dataflow_step *step,
                                                             const floe_run_options *options,
                                                             floe_tensor *const *inputs,
                                                             floe_tensor **outputs);

// A step that is run in parts, each with some of its feeds, fetches and targets. No op with an
// effect runs twice. One thread at a time may use it.
typedef struct floe_partial_run floe_partial_run;

FLOE_API FLOE_MUST_USE floe_status floe_partial_run_create(floe_dataflow_session *session,
                                                           const floe_dataflow_step *whole,
                                                           floe_partial_run **run);

// As floe_dataflow_session_run. Each feed and each fetch may be in only one part.
FLOE_API FLOE_MUST_USE floe_status floe_partial_run_continue(floe_partial_run *run,
                                                             const floe_dataflow_step *part,
                                                             floe_tensor *const *inputs,
                                                             floe_tensor **outputs);

// Accepts NULL.
FLOE_API void floe_partial_run_destroy(floe_partial_run *run);

// What floe can follow of TensorFlow's ConfigProto and RunOptions. 0 means the default.
typedef struct floe_tensorflow_config {
  int threads;
  double timeout; // In seconds.
} floe_tensorflow_config;

FLOE_API FLOE_MUST_USE floe_status floe_config_proto_decode(floe_bytes message,
                                                            floe_tensorflow_config *config);
FLOE_API FLOE_MUST_USE floe_status floe_run_options_decode(floe_bytes message, double *timeout);

#ifdef __cplusplus
}
#endif

#endif
