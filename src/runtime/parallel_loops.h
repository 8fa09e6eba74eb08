// Loops that do not depend on each other, such as the two of a bidirectional layer, can run side by
// side. In a schedule they form a fork, which has a task for each of them.

#pragma once

#include "runtime/schedule.h"

// A fork with more loops than this puts several into one task.
#define FLOE_MAX_TASKS 8

// Reorders the schedule of `graph` so that independent loops follow each other, and marks them as
// the tasks of a fork. Leaves it alone if there are none.
FLOE_MUST_USE floe_status floe_schedule_parallel_loops(const floe_graph *graph, floe_arena *arena,
                                                       floe_schedule *schedule);
