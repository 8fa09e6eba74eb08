#include "runtime/context_cache.h"

#include <assert.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/system.h"
#include "platform/timer.h"

// A period also ends after this many runs, if they took this share of its usual time.
#define RUNS_PER_PERIOD 4096
#define SHORTEST_PERIOD_DIVISOR 100

// What the timer knows of a context.
enum {
  NOTHING_TO_FREE,
  USED,   // Since the timer last looked.
  UNUSED, // Likewise.
};

typedef struct entry {
  floe_context context; // First, so that a context leads here.
  // While the context is large, it counts periods.
  bool is_large;
  bool has_regrown; // It became large again soon after a trim, so its periods are never short.
  int64_t period_start;
  int runs_in_period;
  // Whoever sets `is_taken` owns all of the above. Other threads read only these.
  _Alignas(FLOE_ALIGNMENT) atomic_bool is_taken;
  atomic_int use;
  _Atomic(struct entry *) next;
} entry;

// Entries are only ever added, at the end. A run takes the first that is free, so the later ones
// fall idle when the load drops.
struct floe_context_cache {
  floe_retention retention;
  floe_timer *timer;
  _Atomic(entry *) first;
};

static bool try_take(entry *candidate) {
  return !atomic_load_explicit(&candidate->is_taken, memory_order_relaxed) &&
         !atomic_exchange_explicit(&candidate->is_taken, true, memory_order_acquire);
}

static void put_back(entry *taken) {
  atomic_store_explicit(&taken->is_taken, false, memory_order_release);
}

// Returns whether it did.
static bool empty_if_unused(entry *candidate) {
  if (atomic_load(&candidate->use) != UNUSED || !try_take(candidate)) {
    return false;
  }
  bool is_still_unused = atomic_load(&candidate->use) == UNUSED;
  if (is_still_unused) {
    floe_context_close(&candidate->context);
    candidate->is_large = false;
    atomic_store(&candidate->use, NOTHING_TO_FREE);
  }
  put_back(candidate);
  return is_still_unused;
}

static bool empty_unused_contexts(void *argument) {
  floe_context_cache *cache = argument;
  bool has_freed = false;
  bool has_more = false;
  for (entry *next = cache->first; next; next = next->next) {
    has_freed |= empty_if_unused(next);
    atomic_compare_exchange_strong(&next->use, &(int){USED}, UNUSED);
    has_more |= atomic_load(&next->use) != NOTHING_TO_FREE;
  }
  if (has_freed) {
    floe_return_memory_to_system();
  }
  return has_more;
}

floe_status floe_context_cache_create(floe_retention retention, floe_context_cache **cache) {
  floe_context_cache *made = calloc(1, sizeof *made);
  if (!made) {
    return floe_no_memory();
  }
  made->retention = retention;
  floe_status status =
      floe_timer_create(retention.period_nanoseconds, empty_unused_contexts, made, &made->timer);
  if (status) {
    free(made);
    return status;
  }
  *cache = made;
  return FLOE_OK;
}

void floe_context_cache_destroy(floe_context_cache *cache) {
  if (!cache) {
    return;
  }
  floe_timer_destroy(cache->timer);
  for (entry *next = cache->first; next;) {
    entry *done = next;
    next = done->next;
    // One that is taken belongs to a thread that a fork left behind, and is in an unknown state.
    if (!done->is_taken) {
      floe_context_close(&done->context);
    }
    free(done);
  }
  free(cache);
}

// NULL if memory is short.
static entry *take_entry(floe_context_cache *cache) {
  _Atomic(entry *) *link = &cache->first;
  for (entry *next; (next = atomic_load(link)); link = &next->next) {
    if (try_take(next)) {
      return next;
    }
  }
  entry *made = floe_allocate(sizeof *made);
  if (!made) {
    return NULL;
  }
  *made = (entry){.is_taken = true};
  for (entry *other = NULL; !atomic_compare_exchange_strong(link, &other, made); other = NULL) {
    link = &other->next;
  }
  return made;
}

floe_status floe_context_cache_take(floe_context_cache *cache, const floe_environment *environment,
                                    floe_context **context) {
  entry *taken = take_entry(cache);
  if (!taken) {
    return floe_no_memory();
  }
  floe_context_reopen(&taken->context, environment);
  *context = &taken->context;
  return FLOE_OK;
}

static void start_period(entry *taken) {
  taken->period_start = floe_nanoseconds();
  taken->runs_in_period = 0;
}

// For a context that has just become large.
static void start_counting(entry *taken, floe_retention retention) {
  int64_t since_last_trim = floe_nanoseconds() - taken->period_start;
  taken->is_large = true;
  taken->has_regrown = taken->period_start && since_last_trim < retention.period_nanoseconds;
  // This keeps what the run took, but ends its period: those blocks stay only if needed again.
  floe_context_trim(&taken->context, SIZE_MAX);
  start_period(taken);
}

static bool period_is_over(const entry *taken, floe_retention retention) {
  int64_t length = retention.period_nanoseconds;
  if (taken->runs_in_period >= RUNS_PER_PERIOD && !taken->has_regrown) {
    length /= SHORTEST_PERIOD_DIVISOR;
  }
  return floe_nanoseconds() - taken->period_start >= length;
}

static void trim_when_due(entry *taken, floe_retention retention) {
  floe_context *context = &taken->context;
  if (!taken->is_large) {
    if (floe_context_kept_bytes(context) > retention.small_bytes) {
      start_counting(taken, retention);
    }
    return;
  }
  taken->runs_in_period++;
  if (!period_is_over(taken, retention)) {
    return;
  }
  size_t before = floe_context_kept_bytes(context);
  floe_context_trim(context, retention.small_bytes / 2);
  size_t after = floe_context_kept_bytes(context);
  if (before > after + retention.small_bytes / 2) {
    floe_return_memory_to_system();
  }
  taken->is_large = after > retention.small_bytes;
  start_period(taken);
}

void floe_context_cache_give_back(floe_context_cache *cache, floe_context *context) {
  entry *taken = (entry *)context;
  assert(taken->is_taken && !context->scratch.blocks);
  trim_when_due(taken, cache->retention);
  if (!taken->is_large && taken == cache->first) {
    atomic_store_explicit(&taken->use, NOTHING_TO_FREE, memory_order_relaxed);
    put_back(taken);
    return;
  }
  atomic_store(&taken->use, USED);
  put_back(taken);
  floe_timer_request(cache->timer);
}
