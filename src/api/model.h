// A model from the inside.

#pragma once

#include "api/defaults.h"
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

// `tensor` as the input's type, which the caller releases; or an error that shows what is expected.
// An input that has a default may be NULL, and stays so.
FLOE_MUST_USE floe_status floe_input_admit(const floe_tensor_spec *spec, floe_tensor *tensor,
                                           floe_tensor **admitted);

// Readies a result for the caller: one that is an input passed through is replaced by a copy if it
// lies in the caller's memory.
FLOE_MUST_USE floe_status floe_result_detach(const char *key, floe_tensor **output);

// Whether `path` is a file that one of the feeds names.
bool floe_feeds_read(const char *const *feeds, const char *path);

// Whether two keys are the same, or name the same tensor as "x" and "x:0" do.
bool floe_keys_match(const char *a, const char *b);

// Room for `count` tensors, all NULL, which are released with the arena.
FLOE_MUST_USE floe_status floe_tensors_reserve(floe_arena *arena, size_t count,
                                               floe_tensor ***tensors);
