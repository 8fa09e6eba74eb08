// Regular expressions: PCRE2, set up to match as RE2 does.

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "ops/text/text.h"

// RE2's rewrites name the whole match and nine groups.
#define GROUPS 10

typedef struct {
  floe_bytes pattern;
  floe_bytes rewrite;
  bool replace_global;
  pcre2_code *code; // Where the pattern is an attribute.
} regex_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(regex_attrs, pattern),
                                         FLOE_FIELD(regex_attrs, rewrite),
                                         FLOE_FIELD(regex_attrs, replace_global),
                                         {0}};

typedef struct {
  pcre2_code *code;
  pcre2_match_data *groups;
  pcre2_match_context *limits;
  floe_bytes rewrite;
} matcher;

static void free_code(void *code) {
  pcre2_code_free(code);
}

static floe_status compile(floe_arena *arena, floe_bytes pattern, floe_dtype result,
                           pcre2_code **code) {
  uint32_t options = PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_DOLLAR_ENDONLY |
                     PCRE2_ALT_CIRCUMFLEX |
                     (result == FLOE_BOOL ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0);
  int error;
  size_t offset;
  *code = pcre2_compile((PCRE2_SPTR)(pattern.size ? pattern.data : ""), pattern.size, options,
                        &error, &offset, NULL);
  if (!*code) {
    PCRE2_UCHAR reason[128];
    pcre2_get_error_message(error, reason, sizeof reason);
    return floe_fail(FLOE_INVALID, "the pattern '%.*s' is invalid: %s", FLOE_SHOW(pattern), reason);
  }
  FLOE_TRY(floe_arena_own(arena, *code, free_code));
  uint32_t references;
  pcre2_pattern_info(*code, PCRE2_INFO_BACKREFMAX, &references);
  FLOE_REQUIRE(references == 0, "the pattern '%.*s' refers back to a group", FLOE_SHOW(pattern));
  return FLOE_OK;
}

static floe_status prepare(floe_kernel *kernel) {
  regex_attrs *attrs = kernel->attrs;
  FLOE_TRY(compile(kernel->arena, attrs->pattern, kernel->out_types[0], &attrs->code));
  pcre2_jit_compile(attrs->code, PCRE2_JIT_COMPLETE);
  return FLOE_OK;
}

static void close_matcher(matcher *self) {
  pcre2_match_data_free(self->groups);
  pcre2_match_context_free(self->limits);
}

static floe_status open_matcher(floe_call *call, matcher *self) {
  const regex_attrs *attrs = call->attrs;
  *self = (matcher){attrs->code, pcre2_match_data_create(GROUPS, NULL),
                    pcre2_match_context_create(NULL),
                    call->in_count > 2 ? *floe_call_strings(call, 2) : attrs->rewrite};
  if (!self->groups || !self->limits) {
    return floe_no_memory();
  }
  pcre2_set_match_limit(self->limits, FLOE_MAX_REGEX_STEPS);
  pcre2_set_heap_limit(self->limits, FLOE_MAX_DECOMPRESSED_BYTES >> 10);
  return self->code ? FLOE_OK
                    : compile(floe_call_scratch(call), *floe_call_strings(call, 1),
                              call->out_types[0], &self->code);
}

static floe_status search(const matcher *self, floe_bytes text, size_t start, bool *is_found) {
  PCRE2_SPTR subject = (PCRE2_SPTR)(text.size ? text.data : "");
  int result = pcre2_match(self->code, subject, text.size, start, 0, self->groups, self->limits);
  if (result == PCRE2_ERROR_JIT_STACKLIMIT) {
    result = pcre2_match(self->code, subject, text.size, start, PCRE2_NO_JIT, self->groups,
                         self->limits);
  }
  *is_found = result >= 0;
  return *is_found || result == PCRE2_ERROR_NOMATCH
             ? FLOE_OK
             : floe_fail(FLOE_LIMIT, "the pattern takes too many steps on '%.*s'", FLOE_SHOW(text));
}

static floe_status shape(floe_call *call) {
  for (int i = 1; i < call->in_count; i++) {
    FLOE_TRY(floe_call_require_rank(call, i, 0));
  }
  return floe_shape_of_first(call);
}

static floe_status full_match(floe_call *call) {
  __attribute__((cleanup(close_matcher))) matcher self;
  FLOE_TRY(open_matcher(call, &self));
  for (int64_t i = 0; i < call->in[0]->count; i++) {
    floe_bytes text = floe_call_strings(call, 0)[i];
    bool *matches = (bool *)call->out[0]->data + i;
    FLOE_TRY(search(&self, text, 0, matches));
    // PCRE2 anchors to the valid stretches of a string that is not all UTF-8.
    const size_t *bounds = pcre2_get_ovector_pointer(self.groups);
    *matches = *matches && bounds[0] == 0 && bounds[1] == text.size;
  }
  return FLOE_OK;
}

// The group that the escape at `index` names, or FLOE_UNKNOWN.
static int group_at(floe_bytes rewrite, size_t index) {
  unsigned digit = index + 1 < rewrite.size ? (unsigned)(rewrite.data[index + 1] - '0') : GROUPS;
  return digit < GROUPS ? (int)digit : FLOE_UNKNOWN;
}

// RE2 leaves the text alone where the rewrite names a group that the pattern lacks, and for a
// single replacement also where it has an escape that means nothing.
static bool can_rewrite(const matcher *self, bool is_global) {
  uint32_t count;
  pcre2_pattern_info(self->code, PCRE2_INFO_CAPTURECOUNT, &count);
  for (size_t i = 0; i < self->rewrite.size; i++) {
    if (self->rewrite.data[i] != '\\') {
      continue;
    }
    int group = group_at(self->rewrite, i++);
    bool is_backslash = i < self->rewrite.size && self->rewrite.data[i] == '\\';
    if (group > (int)count || (group < 0 && !is_backslash && !is_global)) {
      return false;
    }
  }
  return true;
}

// As in RE2, the rewrite ends at an escape that means nothing.
static void append_rewrite(const matcher *self, floe_bytes text, floe_buffer *result) {
  const size_t *bounds = pcre2_get_ovector_pointer(self->groups);
  floe_bytes rewrite = self->rewrite;
  for (size_t i = 0; i < rewrite.size; i++) {
    int group = group_at(rewrite, i);
    if (rewrite.data[i] != '\\' || (++i < rewrite.size && rewrite.data[i] == '\\')) {
      floe_buffer_append_char(result, rewrite.data[i]);
    } else if (group < 0) {
      return;
    } else if (bounds[2 * group] < bounds[2 * group + 1]) {
      floe_buffer_append(result, text.data + bounds[2 * group],
                         bounds[2 * group + 1] - bounds[2 * group]);
    }
  }
}

static floe_status replace_one(floe_call *call, int64_t index, void *state, floe_buffer *result) {
  const matcher *self = state;
  const size_t *bounds = pcre2_get_ovector_pointer(self->groups);
  floe_bytes text = floe_call_strings(call, 0)[index];
  size_t copied = 0;
  size_t last_end = SIZE_MAX;
  bool is_global = ((const regex_attrs *)call->attrs)->replace_global;
  bool goes_on = can_rewrite(self, is_global);
  for (size_t start = 0; goes_on && start <= text.size;) {
    FLOE_TRY(search(self, text, start, &goes_on));
    if (!goes_on) {
      break;
    }
    if (bounds[1] == last_end) {
      // An empty match may not touch the one before it.
      do {
        start++;
      } while (start < text.size && (text.data[start] & 0xc0) == 0x80);
      continue;
    }
    floe_buffer_append(result, floe_bytes_skip(text, copied).data, bounds[0] - copied);
    append_rewrite(self, text, result);
    start = copied = last_end = bounds[1];
    goes_on = is_global;
  }
  floe_buffer_append(result, floe_bytes_skip(text, copied).data, text.size - copied);
  return FLOE_OK;
}

static floe_status replace(floe_call *call) {
  __attribute__((cleanup(close_matcher))) matcher self;
  FLOE_TRY(open_matcher(call, &self));
  return floe_text_fill(call, replace_one, &self);
}

const floe_op floe_regex_ops[] = {
    {"RegexFullMatch", shape, full_match, 0, fields},
    {"StaticRegexFullMatch", shape, full_match, 0, fields, prepare},
    {"RegexReplace", shape, replace, 0, fields},
    {"StaticRegexReplace", shape, replace, 0, fields, prepare},
    {0},
};
