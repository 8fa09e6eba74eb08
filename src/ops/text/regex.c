// Matching and replacing by regular expressions.

#include "ops/text/pattern_cache.h"
#include "ops/text/text.h"

typedef struct {
  floe_bytes pattern;
  floe_bytes rewrite;
  bool replace_global;
  floe_pattern *compiled;   // Where the pattern is an attribute.
  floe_pattern_cache cache; // Where it is an operand.
} regex_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(regex_attrs, pattern),
                                         FLOE_FIELD(regex_attrs, rewrite),
                                         FLOE_FIELD(regex_attrs, replace_global),
                                         {0}};

static void free_pattern(void *pattern) {
  floe_pattern_free(pattern);
}

static floe_status prepare(floe_kernel *kernel) {
  regex_attrs *attrs = kernel->attrs;
  if (kernel->in_count > 1) {
    return floe_pattern_cache_open(kernel->arena, &attrs->cache);
  }
  FLOE_TRY(floe_pattern_compile(attrs->pattern, &attrs->compiled));
  return floe_arena_own(kernel->arena, attrs->compiled, free_pattern);
}

static floe_status find_pattern(floe_call *call, const floe_pattern **pattern) {
  regex_attrs *attrs = call->attrs;
  *pattern = attrs->compiled;
  return attrs->compiled ? FLOE_OK : floe_call_pattern(call, 1, &attrs->cache, pattern);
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
    FLOE_TRY(floe_spend_on_search(call, pattern, text));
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
  FLOE_TRY(floe_spend_on_search(call, pattern, text));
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
