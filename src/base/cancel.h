// Stopping work early.

#pragma once

#include <stdatomic.h>

#include "base/status.h"
#include "floe/options.h"

struct floe_cancel {
  atomic_bool is_set;
  floe_cancel_callback *callback; // May be NULL.
  void *argument;
};

// Whether `cancel`, which may be NULL, says to stop. Its callback may wait for a fork, so the
// caller must hold no lock that another run needs.
static inline bool floe_is_cancelled(const floe_cancel *cancel) {
  return cancel && (atomic_load_explicit(&cancel->is_set, memory_order_relaxed) ||
                    (cancel->callback && cancel->callback(cancel->argument)));
}

static inline FLOE_MUST_USE floe_status floe_check_cancel(const floe_cancel *cancel) {
  return floe_is_cancelled(cancel) ? floe_fail(FLOE_CANCELLED, "cancelled") : FLOE_OK;
}

// A cancel that follows the flag of `cancel`, which may be NULL, and never calls its callback. It
// is for work that holds a lock.
floe_cancel floe_cancel_flag_of(const floe_cancel *cancel);
