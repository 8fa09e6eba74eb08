// Calls a function at intervals, from a thread that exists only while there is something to do.

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/status.h"

typedef struct floe_timer floe_timer;

// Returns whether it wants to be called again.
typedef bool floe_timer_callback(void *argument);

// The timer is stopped at first, and in a child after fork.
FLOE_MUST_USE floe_status floe_timer_create(int64_t interval_nanoseconds,
                                            floe_timer_callback *callback, void *argument,
                                            floe_timer **timer);

// Waits for a call that is under way. Accepts NULL.
void floe_timer_destroy(floe_timer *timer);

// Sees to it that a call begins after this, if the system grants a thread. Any thread may ask, and
// it costs next to nothing while the timer runs.
void floe_timer_request(floe_timer *timer);
