// The contexts of a runtime. Each run takes one and gives it back, with the memory that it used
// still in it, so that the next run allocates nothing.
//
// Memory that is no longer needed goes back to the system in two ways. A context that stays in use
// trims itself: after each period, it frees what no run of that period needed. A context that
// nobody took for a whole period is emptied by a timer. Neither touches the first context while it
// is small, so a modest model that is called seldom stays warm, and needs no timer.
//
// Nothing here takes a lock, so a fork may come at any time.

#pragma once

#include "ops/context.h"

typedef struct floe_context_cache floe_context_cache;

typedef struct floe_retention {
  size_t small_bytes;         // Up to this, a context counts as small.
  int64_t period_nanoseconds; // Where calls come very fast, a period ends sooner.
} floe_retention;

#define FLOE_DEFAULT_RETENTION ((floe_retention){(size_t)32 << 20, INT64_C(2000000000)})

FLOE_MUST_USE floe_status floe_context_cache_create(floe_retention retention,
                                                    floe_context_cache **cache);

// No context may be out. Accepts NULL.
void floe_context_cache_destroy(floe_context_cache *cache);

// Any thread may call these two.
FLOE_MUST_USE floe_status floe_context_cache_take(floe_context_cache *cache,
                                                  const floe_environment *environment,
                                                  floe_context **context);
void floe_context_cache_give_back(floe_context_cache *cache, floe_context *context);
