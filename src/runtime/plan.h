// Running a graph: planned once, then run any number of times by any number of threads.

#pragma once

#include "ops/context.h"

typedef struct floe_plan floe_plan;

typedef struct floe_plan_request {
  floe_graph *graph;
  floe_values feeds; // Any results. What only they need does not run.
  floe_values fetches;
  floe_nodes targets; // Run for their effects.
} floe_plan_request;

// Plans what the fetches and targets need, and the functions that this calls. The module must
// outlive the plan and not change. If there are ops that floe cannot run, the error lists them all.
FLOE_MUST_USE floe_status floe_plan_create(const floe_plan_request *request, floe_plan **plan);

// Accepts NULL.
void floe_plan_destroy(floe_plan *plan);

// Borrows one tensor for each feed. On success the caller owns one loaded tensor for each fetch.
// All runs of a plan must have the same resource manager.
FLOE_MUST_USE floe_status floe_plan_run(const floe_plan *plan, floe_context *context,
                                        floe_tensor *const *feeds, floe_tensor **fetches);
