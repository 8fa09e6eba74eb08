// Counts of bytes that another thread may watch.

#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "floe/options.h"

typedef struct floe_meter {
  atomic_uint_fast64_t done;
  atomic_uint_fast64_t total;
} floe_meter;

struct floe_progress {
  floe_meter reading;
  floe_meter writing;
};

// Accepts NULL.
static inline void floe_meter_add(floe_meter *meter, uint64_t done, uint64_t total) {
  if (meter) {
    atomic_fetch_add_explicit(&meter->done, done, memory_order_relaxed);
    atomic_fetch_add_explicit(&meter->total, total, memory_order_relaxed);
  }
}
