// Loops that do not depend on each other, such as those of a bidirectional layer, run side by side.

#pragma once

#include "runtime/schedule.h"

#define FLOE_MAX_LANES 8

// Reorders the schedule of `graph` so that independent loops follow each other, and marks them as
// the lanes of a fork. Leaves it alone if there are none.
FLOE_MUST_USE floe_status floe_schedule_lanes(const floe_graph *graph, floe_arena *arena,
                                              floe_schedule *schedule);
