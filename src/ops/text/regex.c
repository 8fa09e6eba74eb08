// Matching and replacing by regular expressions.

#include <pthread.h>

#include "ops/text/pattern.h"
#include "ops/text/text.h"

// A pattern that stays alive while any call uses it.
typedef struct {
  floe_object object;
  floe_pattern *compiled;
} shared_pattern;

typedef struct {
  floe_bytes pattern;
  floe_bytes rewrite;
  bool replace_global;
  // The pattern of the latest call. Even where it is an operand, it seldom changes.
  shared_pattern *latest;
  pthread_mutex_t lock; // Guards `latest`.
} regex_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(regex_attrs, pattern),
                                         FLOE_FIELD(regex_attrs, rewrite),
                                         FLOE_FIELD(regex_attrs, replace_global),
                                         {0}};

static void destroy_pattern(floe_object *object) {
  floe_pattern_free(((shared_pattern *)object)->compiled);
}

static const floe_class pattern_class = {"pattern", destroy_pattern};

// Makes `attrs->latest` the compiled form of `source`, unless it is that already.
static floe_status update_latest(regex_attrs *attrs, floe_bytes source) {
  if (attrs->latest && floe_bytes_equal(floe_pattern_source(attrs->latest->compiled), source)) {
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
  floe_object_release(attrs->latest);
  attrs->latest = shared;
  return FLOE_OK;
}

static void release_attrs(void *state) {
  regex_attrs *attrs = state;
  floe_object_release(attrs->latest);
  pthread_mutex_destroy(&attrs->lock);
}

static floe_status prepare(floe_kernel *kernel) {
  regex_attrs *attrs = kernel->attrs;
  pthread_mutex_init(&attrs->lock, NULL);
  FLOE_TRY(floe_arena_own(kernel->arena, attrs, release_attrs));
  bool pattern_is_attribute = kernel->in_count == 1;
  return pattern_is_attribute ? update_latest(attrs, attrs->pattern) : FLOE_OK;
}

// The call's pattern, which is valid until the call ends.
static floe_status find_pattern(floe_call *call, const floe_pattern **pattern) {
  regex_attrs *attrs = call->attrs;
  if (call->in_count == 1) {
    *pattern = attrs->latest->compiled;
    return FLOE_OK;
  }
  pthread_mutex_lock(&attrs->lock);
  floe_status status = update_latest(attrs, *floe_call_strings(call, 1));
  shared_pattern *shared = status == FLOE_OK ? floe_object_retain(attrs->latest) : NULL;
  pthread_mutex_unlock(&attrs->lock);
  FLOE_TRY(status);
  *pattern = shared->compiled;
  return floe_arena_own(floe_call_scratch(call), shared, floe_object_release);
}

// Counts a search against the work that folding and loading are allowed. Of a pattern's
// instructions, few are live at any one byte.
static floe_status spend_on_search(floe_call *call, const floe_pattern *pattern, floe_bytes text) {
  if (!floe_context_is_bounded(call->context)) {
    return FLOE_OK;
  }
  const double live_share = 1.0 / 16;
  double work = (double)text.size * floe_pattern_size(pattern) * live_share;
  return floe_context_spend(call->context, 0, work);
}

static floe_status shape(floe_call *call) {
  for (int i = 1; i < call->in_count; i++) {
    FLOE_TRY(floe_call_require_rank(call, i, 0));
  }
  return floe_shape_of_first(call);
}

static floe_status full_match(floe_call *call) {
  const floe_pattern *pattern;
  FLOE_TRY(find_pattern(call, &pattern));
  bool *matches = call->out[0]->data;
  for (int64_t i = 0; i < call->in[0]->count; i++) {
    floe_bytes text = floe_call_strings(call, 0)[i];
    FLOE_TRY(spend_on_search(call, pattern, text));
    FLOE_TRY(floe_pattern_matches_whole(pattern, text, &matches[i]));
  }
  return FLOE_OK;
}

// `state` points at the pattern.
static floe_status replace_one(floe_call *call, int64_t index, void *state, floe_buffer *result) {
  const regex_attrs *attrs = call->attrs;
  const floe_pattern *pattern = *(const floe_pattern **)state;
  floe_bytes text = floe_call_strings(call, 0)[index];
  floe_bytes rewrite = call->in_count > 2 ? *floe_call_strings(call, 2) : attrs->rewrite;
  // RE2 cannot be stopped midway, so a bounded context must have room for a match at every byte.
  double worst_size = ((double)text.size + 1) * (double)rewrite.size;
  if (floe_context_is_bounded(call->context) && worst_size > (double)FLOE_MAX_SCRATCH_BYTES) {
    return floe_fail(FLOE_LIMIT, "the replacement could make a string of %.0f bytes", worst_size);
  }
  FLOE_TRY(spend_on_search(call, pattern, text));
  return floe_pattern_replace(pattern, text, rewrite, attrs->replace_global, result);
}

static floe_status replace(floe_call *call) {
  const floe_pattern *pattern;
  FLOE_TRY(find_pattern(call, &pattern));
  return floe_text_fill(call, replace_one, &pattern);
}

const floe_op floe_regex_ops[] = {
    {"RegexFullMatch", shape, full_match, 0, fields, prepare},
    {"StaticRegexFullMatch", shape, full_match, 0, fields, prepare},
    {"RegexReplace", shape, replace, 0, fields, prepare},
    {"StaticRegexReplace", shape, replace, 0, fields, prepare},
    {0},
};
