// Tokenizers that need no vocabulary: they cut at white space, at changes of script, or at the
// matches of a regular expression.

#include "ops/array/region.h"
#include "ops/sparse/coordinates.h"
#include "ops/text/encoding.h"
#include "ops/text/pattern_cache.h"
#include "ops/tokenizers/tokens.h"

// Defines `script_runs`: in rising order, the code points at which the script changes.
typedef struct {
  int32_t first;
  int32_t script;
} script_run;
#include "ops/tokenizers/generated/scripts.inc"

#define NO_SCRIPT (-1)

// The number that ICU gives the script of a code point.
static int32_t script_of(int32_t point) {
  if (point < 0) {
    return NO_SCRIPT;
  }
  // Most text starts the table, so the search widens from there before it narrows.
  size_t low = 0;
  size_t high = 8;
  while (high < FLOE_COUNT(script_runs) && script_runs[high].first <= point) {
    low = high;
    high = FLOE_MIN(8 * high, FLOE_COUNT(script_runs));
  }
  while (high - low > 1) {
    size_t middle = (low + high) / 2;
    if (script_runs[middle].first <= point) {
      low = middle;
    } else {
      high = middle;
    }
  }
  return script_runs[low].script;
}

static floe_status find_scripts(floe_call *call) {
  const int32_t *points = call->in[0]->data;
  int32_t *scripts = call->out[0]->data;
  for (int64_t i = 0; i < call->in[0]->count; i++) {
    scripts[i] = script_of(points[i]);
  }
  return FLOE_OK;
}

typedef struct {
  bool keep_whitespace;
  floe_pattern_cache delimiters;
  floe_pattern_cache kept_delimiters;
} splitter_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(splitter_attrs, keep_whitespace), {0}};

// Tokens of code points. Each vector has room for as many as there can be.
typedef struct {
  int32_t *points;
  int64_t point_count;
  int64_t *first_points; // For each token, where it starts among `points`.
  int64_t *begins;
  int64_t *ends;
  int64_t count;
} point_tokens;

// A token is a run of code points of one class. Unless it is kept, white space is left out of it.
static void split_points(const int32_t *points, int64_t count, bool by_script, bool keeps_spaces,
                         point_tokens *tokens) {
  bool is_in_token = false;
  int32_t previous_class = 0;
  for (int64_t i = 0; i < count; i++) {
    bool is_space = floe_is_white_space(points[i]);
    int32_t class = by_script ? 2 * script_of(points[i]) + (keeps_spaces && is_space) : is_space;
    is_in_token &= class == previous_class;
    previous_class = class;
    if (is_space && !keeps_spaces) {
      continue;
    }
    if (!is_in_token) {
      tokens->first_points[tokens->count] = tokens->point_count;
      tokens->begins[tokens->count++] = i;
      is_in_token = true;
    }
    tokens->ends[tokens->count - 1] = i + 1;
    tokens->points[tokens->point_count++] = points[i];
  }
}

static floe_status split_rows_of_points(floe_call *call, bool by_script) {
  const splitter_attrs *attrs = call->attrs;
  floe_arena *scratch = floe_call_scratch(call);
  size_t most = (size_t)call->in[0]->count;
  floe_ints splits;
  FLOE_TRY(floe_read_splits(call, 1, call->in[0]->count, &splits));
  point_tokens tokens = {0};
  int64_t *row_splits;
  FLOE_TRY(FLOE_RESERVE(scratch, tokens.points, most));
  FLOE_TRY(FLOE_RESERVE(scratch, tokens.first_points, most + 1));
  FLOE_TRY(FLOE_RESERVE(scratch, tokens.begins, most));
  FLOE_TRY(FLOE_RESERVE(scratch, tokens.ends, most));
  FLOE_TRY(FLOE_NEW(scratch, row_splits, (size_t)splits.count));
  for (int64_t row = 0; row + 1 < splits.count; row++) {
    const int32_t *points = (const int32_t *)call->in[0]->data + splits.items[row];
    split_points(points, splits.items[row + 1] - splits.items[row], by_script,
                 attrs->keep_whitespace, &tokens);
    row_splits[row + 1] = tokens.count;
  }
  tokens.first_points[tokens.count] = tokens.point_count;
  FLOE_TRY(floe_text_give(call, 0, tokens.points, (size_t)tokens.point_count));
  FLOE_TRY(floe_result_integers(call, 1, FLOE_SHAPE(tokens.count + 1), tokens.first_points));
  FLOE_TRY(floe_text_give(call, 2, tokens.begins, (size_t)tokens.count));
  FLOE_TRY(floe_text_give(call, 3, tokens.ends, (size_t)tokens.count));
  return floe_result_integers(call, 4, FLOE_SHAPE(splits.count), row_splits);
}

static floe_status split_points_at_spaces(floe_call *call) {
  return split_rows_of_points(call, false);
}

static floe_status split_points_by_script(floe_call *call) {
  return split_rows_of_points(call, true);
}

// `model` is a string with one bit for each code point, which is set for white space.
static floe_status split_at_spaces(const void *model, floe_bytes text, floe_arena *scratch,
                                   floe_tokens *tokens) {
  (void)scratch;
  const floe_bytes *bits = model;
  size_t begin = 0;
  bool is_in_token = false;
  for (floe_bytes rest = text; rest.size;) {
    size_t start = text.size - rest.size;
    uint32_t point = (uint32_t)floe_take_utf8(&rest);
    bool is_space = point / 8 < bits->size && (bits->data[point / 8] >> point % 8 & 1);
    if (is_space && is_in_token) {
      // tensorflow-text keeps all but the last byte of the space in the token.
      FLOE_TRY(floe_tokens_add_span(tokens, text, begin, text.size - rest.size - 1));
    } else if (!is_space && !is_in_token) {
      begin = start;
    }
    is_in_token = !is_space;
  }
  return is_in_token ? floe_tokens_add_span(tokens, text, begin, text.size) : FLOE_OK;
}

static floe_status split_strings_at_spaces(floe_call *call) {
  static const floe_token_column columns[] = {FLOE_TOKEN_TEXTS, FLOE_TOKEN_ROW_SPLITS,
                                              FLOE_TOKEN_BEGINS, FLOE_TOKEN_ENDS};
  floe_token_batch batch;
  FLOE_TRY(floe_call_require_rank(call, 1, 0));
  FLOE_TRY(floe_tokenize_all(call, call->in[0], split_at_spaces, call->in[1]->data, &batch));
  return floe_token_batch_give(call, &batch, columns);
}

typedef struct {
  const floe_pattern *delimiters; // What its first group matches is the delimiter.
  const floe_pattern *kept;       // Delimiters that become tokens. May be NULL.
} delimiter_patterns;

static floe_status split_at_matches(const void *model, floe_bytes text, floe_arena *scratch,
                                    floe_tokens *tokens) {
  (void)scratch;
  const delimiter_patterns *patterns = model;
  // tensorflow-text reads no further than a NUL.
  text.size = text.size ? strnlen(text.data, text.size) : 0;
  size_t done = 0;
  while (done < text.size) {
    floe_match match;
    FLOE_TRY(floe_pattern_find(patterns->delimiters, floe_bytes_skip(text, done), &match));
    if (!match.group.data) {
      return floe_tokens_add_span(tokens, text, done, text.size);
    }
    FLOE_REQUIRE(match.end > 0, "the pattern for delimiters matches the empty string");
    size_t begin = (size_t)(match.group.data - text.data);
    if (begin > done) {
      FLOE_TRY(floe_tokens_add_span(tokens, text, done, begin));
    }
    bool is_kept = false;
    if (patterns->kept) {
      FLOE_TRY(floe_pattern_matches_whole(patterns->kept, match.group, &is_kept));
    }
    if (is_kept) {
      FLOE_TRY(floe_tokens_add_span(tokens, text, begin, begin + match.group.size));
    }
    done += match.end;
  }
  return FLOE_OK;
}

static floe_status prepare_patterns(floe_kernel *kernel) {
  splitter_attrs *attrs = kernel->attrs;
  FLOE_TRY(floe_pattern_cache_open(kernel->arena, &attrs->delimiters));
  return floe_pattern_cache_open(kernel->arena, &attrs->kept_delimiters);
}

static floe_status split_strings_at_matches(floe_call *call) {
  static const floe_token_column columns[] = {FLOE_TOKEN_TEXTS, FLOE_TOKEN_BEGINS, FLOE_TOKEN_ENDS,
                                              FLOE_TOKEN_ROW_SPLITS};
  splitter_attrs *attrs = call->attrs;
  delimiter_patterns patterns = {0};
  FLOE_TRY(floe_call_pattern(call, 1, &attrs->delimiters, &patterns.delimiters));
  FLOE_TRY(floe_call_pattern(call, 2, &attrs->kept_delimiters, &patterns.kept));
  if (!floe_pattern_source(patterns.kept).size) {
    patterns.kept = NULL;
  }
  for (int64_t i = 0; i < call->in[0]->count; i++) {
    FLOE_TRY(floe_spend_on_search(call, patterns.delimiters, floe_call_strings(call, 0)[i]));
  }
  floe_token_batch batch;
  FLOE_TRY(floe_tokenize_all(call, call->in[0], split_at_matches, &patterns, &batch));
  return floe_token_batch_give(call, &batch, columns);
}

const floe_op floe_splitter_ops[] = {
    {"UnicodeScript", floe_shape_of_first, find_scripts},
    {"UnicodeScriptTokenizeWithOffsets", floe_shape_vectors, split_points_by_script,
     FLOE_OP_ANY_RANK, fields},
    {"WhitespaceTokenizeWithOffsets", floe_shape_vectors, split_points_at_spaces, FLOE_OP_ANY_RANK,
     fields},
    {"TFText>WhitespaceTokenizeWithOffsetsV2", floe_shape_vectors, split_strings_at_spaces,
     FLOE_OP_ANY_RANK},
    {"RegexSplitWithOffsets", floe_shape_vectors, split_strings_at_matches, FLOE_OP_ANY_RANK,
     fields, prepare_patterns},
    {0},
};
