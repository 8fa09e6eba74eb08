#include "ops/text/pattern_cache.h"

#include "ops/text/text.h"

// A pattern that stays alive while any call uses it.
typedef struct floe_shared_pattern {
  floe_object object;
  floe_pattern *compiled;
} shared_pattern;

static void destroy_pattern(floe_object *object) {
  floe_pattern_free(((shared_pattern *)object)->compiled);
}

static const floe_class pattern_class = {"pattern", destroy_pattern};

// Makes `cache->latest` the compiled form of `source`, unless it is that already.
static floe_status update_latest(floe_pattern_cache *cache, floe_bytes source) {
  if (cache->latest && floe_bytes_equal(floe_pattern_source(cache->latest->compiled), source)) {
    return FLOE_OK;
  }
  floe_pattern *compiled;
  FLOE_TRY(floe_pattern_compile(source, &compiled));
  shared_pattern *shared = floe_object_new(&pattern_class, sizeof *shared);
  if (!shared) {
    floe_pattern_free(compiled);
    return floe_no_memory();
  }
  shared->compiled = compiled;
  floe_object_release(cache->latest);
  cache->latest = shared;
  return FLOE_OK;
}

static void close_cache(void *state) {
  floe_pattern_cache *cache = state;
  floe_object_release(cache->latest);
  pthread_mutex_destroy(&cache->lock);
}

floe_status floe_pattern_cache_open(floe_arena *arena, floe_pattern_cache *cache) {
  pthread_mutex_init(&cache->lock, NULL);
  return floe_arena_own(arena, cache, close_cache);
}

floe_status floe_call_pattern(floe_call *call, int operand, floe_pattern_cache *cache,
                              const floe_pattern **pattern) {
  FLOE_TRY(floe_call_require_rank(call, operand, 0));
  pthread_mutex_lock(&cache->lock);
  floe_status status = update_latest(cache, *floe_call_strings(call, operand));
  shared_pattern *shared = status == FLOE_OK ? floe_object_retain(cache->latest) : NULL;
  pthread_mutex_unlock(&cache->lock);
  FLOE_TRY(status);
  *pattern = shared->compiled;
  return floe_arena_own(floe_call_scratch(call), shared, floe_object_release);
}

// Of a pattern's instructions, few are live at any one byte.
floe_status floe_spend_on_search(floe_call *call, const floe_pattern *pattern, floe_bytes text) {
  if (!floe_context_is_bounded(call->context)) {
    return FLOE_OK;
  }
  const double live_share = 1.0 / 16;
  double work = (double)text.size * floe_pattern_size(pattern) * live_share;
  return floe_context_spend(call->context, 0, work);
}
