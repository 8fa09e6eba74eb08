// All that verifying needs of a model beyond its public functions.

#pragma once

#include "api/unit.h"
#include "floe/model.h"
#include "runtime/stopwatch.h"

// The graph that floe_model_run runs, in which the names of the inputs and outputs are found.
floe_graph *floe_model_graph(const floe_model *model);

// floe_model_run, with each op run by `interceptor`.
FLOE_MUST_USE floe_status floe_model_run_intercepted(floe_model *model,
                                                     floe_interceptor *interceptor,
                                                     floe_tensor *const *inputs,
                                                     floe_tensor **outputs);

// Makes the unseeded random ops that load a selected unit's state draw from `seed`, each its own
// numbers. The graph that gets frozen is not touched.
FLOE_MUST_USE floe_status floe_unit_seed_initializers(floe_unit *unit, uint64_t seed);

// One signature of the model that freezing for `target` starts from, with nothing simplified or
// fused. It belongs to `arena`. `seed` is for its initializers.
FLOE_MUST_USE floe_status floe_model_load_reference(floe_arena *arena, const char *path,
                                                    const floe_options *options, floe_target target,
                                                    size_t signature, uint64_t seed,
                                                    floe_model **model);

// floe_model_destroy, in the form that floe_arena_own takes.
void floe_model_disown(void *model);
