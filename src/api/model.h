// A model from the inside.

#pragma once

#include "api/defaults.h"
#include "api/feeds.h"
#include "api/unit.h"
#include "floe/model.h"
#include "runtime/plan.h"
#include "runtime/stopwatch.h"

struct floe_model {
  floe_unit *unit;
  bool owns_unit;
  floe_arena arena;
  floe_plan *plan;
  floe_defaults *defaults;
  floe_tensor_specs inputs;
  floe_tensor_specs outputs;
  // Contexts that no run is using. A lone caller only ever swaps `spare`.
  _Atomic(struct floe_idle_context *) spare;
  pthread_mutex_t lock;
  struct floe_idle_context *idle;
};

// Plans one signature of a unit whose interface is finished and whose state is loaded. The unit
// must outlive the model.
FLOE_MUST_USE floe_status floe_model_plan(floe_unit *unit, const floe_signature *signature,
                                          floe_model **model);

// floe_model_run, with a stopwatch unless that is NULL.
FLOE_MUST_USE floe_status floe_model_run_timed(floe_model *model, floe_stopwatch *watch,
                                               floe_tensor *const *inputs, floe_tensor **outputs);

// Readies a result for the caller: one that is an input passed through is replaced by a copy if it
// lies in the caller's memory.
FLOE_MUST_USE floe_status floe_result_detach(const char *key, floe_tensor **output);
