// A floe_dataflow_session from the inside: an ordinary session whose source is the graph's module,
// and a cache from steps to its callables.

#pragma once

#include "dataflow/dataflow.h"
#include "floe/dataflow_session.h"

struct floe_dataflow_session {
  floe_dataflow *graph; // Retained.
  floe_session *session;
  pthread_mutex_t lock;             // Guards the list.
  struct floe_compiled_step *steps; // The last to be run is first.
};

// floe_dataflow_session_run, where nothing waits for the ops that are `finished`.
FLOE_MUST_USE floe_status floe_dataflow_session_resume(floe_dataflow_session *session,
                                                       const floe_dataflow_step *step,
                                                       floe_dataflow_ops finished,
                                                       floe_tensor *const *inputs,
                                                       floe_tensor **outputs);

static inline bool floe_dataflow_port_equal(floe_dataflow_port a, floe_dataflow_port b) {
  return a.op == b.op && a.index == b.index;
}
