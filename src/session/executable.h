// One signature of a unit, planned. A callable has one at a time, and gets a new one when a
// variable that was folded into it changes.

#pragma once

#include "passes/pipeline.h"
#include "runtime/batch_parts.h"
#include "session/unit.h"

// The plan of a signature, with what a caller needs to feed it.
typedef struct floe_signature_plan {
  floe_plan *plan; // The caller destroys it. The rest is in the module's arena.
  floe_plan_request request;
  floe_tensor_specs inputs;
  floe_tensor_specs outputs;
  floe_tensor **defaults; // For each input, its default if that is a constant; else NULL.
} floe_signature_plan;

FLOE_MUST_USE floe_status floe_plan_signature(floe_module *module, const floe_signature *signature,
                                              floe_signature_plan *planned);

// A floe_object. Each run holds a reference, so one that is dropped finishes its runs.
typedef struct floe_executable {
  floe_object object;
  floe_unit *unit;
  floe_plan *plan;
  floe_batch_facts batch;
  floe_tensor_specs inputs;
  floe_tensor_specs outputs;
  floe_tensor **defaults; // For each input, its default if that is a constant; else NULL.
  floe_variables written; // Those that a run may change.
  bool changes_tables;
  atomic_uint_fast64_t looked_at; // See invalidation.h.
} floe_executable;

typedef FLOE_VECTOR(floe_executable *) floe_executables;

typedef struct floe_executable_request {
  const floe_selection *selection;
  const floe_cancel *cancel;         // For the compilation alone. May be NULL.
  floe_pipeline *reference_pipeline; // As a session's.
  floe_executables siblings;         // Large constants that one of them has too are shared with it.
} floe_executable_request;

// Compiles in a unit derived from `source`, and loads the state that the result needs.
FLOE_MUST_USE floe_status floe_executable_compile(floe_unit *source,
                                                  const floe_executable_request *request,
                                                  floe_executable **executable);
