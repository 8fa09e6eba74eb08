// Patterns as ops use them. Even one that is an operand seldom changes, so a kernel keeps that of
// its latest call.

#pragma once

#include <pthread.h>

#include "ops/call.h"
#include "ops/text/pattern.h"

// A member of an op's attrs.
typedef struct floe_pattern_cache {
  struct floe_shared_pattern *latest;
  pthread_mutex_t lock; // Guards `latest`.
} floe_pattern_cache;

// For `prepare`, with the kernel's arena.
FLOE_MUST_USE floe_status floe_pattern_cache_open(floe_arena *arena, floe_pattern_cache *cache);

// The pattern in a scalar operand, which is valid until the call ends.
FLOE_MUST_USE floe_status floe_call_pattern(floe_call *call, int operand, floe_pattern_cache *cache,
                                            const floe_pattern **pattern);

// Counts a search against the work that folding and loading are allowed.
FLOE_MUST_USE floe_status floe_spend_on_search(floe_call *call, const floe_pattern *pattern,
                                               floe_bytes text);
