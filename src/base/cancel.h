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

// Fails with FLOE_CANCELLED once `cancel`, which may be NULL, says so. Its callback may wait for a
// fork, so the caller must hold no lock that another run needs.
static inline FLOE_MUST_USE floe_status floe_check_cancel(const floe_cancel *cancel) {
  bool stops = cancel && (atomic_load_explicit(&cancel->is_set, memory_order_relaxed) ||
                          (cancel->callback && cancel->callback(cancel->argument)));
  return stops ? floe_fail(FLOE_CANCELLED, "cancelled") : FLOE_OK;
}
