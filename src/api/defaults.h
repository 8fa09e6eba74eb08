// Running a plan with some of its inputs left out.
//
// An input that has a default is a PlaceholderWithDefault. A constant default is fed in the input's
// place. A computed one, such as zeros for each row of another input, takes a plan that does not
// feed that input, which is made when it is first needed.

#pragma once

#include "runtime/plan.h"

typedef struct floe_defaults floe_defaults;

// Borrows `plan`, and the lists in the request that it was made of. `arena` owns the result.
FLOE_MUST_USE floe_status floe_defaults_create(floe_arena *arena, const floe_plan_request *request,
                                               const floe_plan *plan, floe_defaults **defaults);

// As floe_plan_run, but the feed of an input that has a default may be NULL. Any number of threads
// may call it at once.
FLOE_MUST_USE floe_status floe_defaults_run(floe_defaults *defaults, floe_context *context,
                                            floe_tensor *const *feeds, floe_tensor **fetches);
