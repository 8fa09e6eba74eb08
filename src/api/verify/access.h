// All that verifying needs of a model beyond its public functions.

#pragma once

#include "floe/model.h"
#include "ops/context.h"
#include "session/unit.h"

// The graph that floe_model_run runs, in which the names of the inputs and outputs are found. It
// lives as long as `arena`.
FLOE_MUST_USE floe_status floe_model_graph(const floe_model *model, floe_arena *arena,
                                           floe_graph **graph);

// floe_graph_reaches, on that graph.
FLOE_MUST_USE floe_status floe_model_reaches(const floe_model *model,
                                             bool (*test)(const floe_node *), bool *is_found);

// floe_model_run, with each op run by `interceptor`.
FLOE_MUST_USE floe_status floe_model_run_intercepted(floe_model *model,
                                                     floe_interceptor *interceptor,
                                                     floe_tensor *const *inputs,
                                                     floe_tensor **outputs);

// A session whose callables have nothing simplified or fused. It belongs to `arena`. `seed` is for
// the random ops of its initializers.
FLOE_MUST_USE floe_status floe_session_open_reference(floe_arena *arena, const char *path,
                                                      const floe_options *options, uint64_t seed,
                                                      floe_session **session);

// floe_model_destroy, in the form that floe_arena_own takes.
void floe_model_disown(void *model);
