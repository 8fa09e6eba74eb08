// What a While's body computes anew in every iteration, though it cannot have changed.

#pragma once

#include "runtime/schedule.h"

// Whether the graph is the body of a While, and returns argument `index` as it got it.
bool floe_argument_is_invariant(const floe_graph *graph, size_t index);

// Moves the nodes that need nothing but constants and such arguments to the front of the schedule,
// and counts them. They run in the first iteration rather than before it, so a loop without
// iterations neither pays for them nor fails in them.
FLOE_MUST_USE floe_status floe_schedule_invariants(const floe_graph *graph, floe_arena *arena,
                                                   floe_schedule *schedule, size_t *count);
