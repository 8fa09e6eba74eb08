// Joining, splitting, measuring and cutting strings.

#include "ops/text/text.h"

typedef struct {
  floe_bytes separator;
  bool keep_dims;
  const char *unit;
  bool skip_empty;
  int64_t maxsplit;
  floe_ints ngram_widths;
  floe_bytes left_pad;
  floe_bytes right_pad;
  int64_t pad_width;
  bool preserve_short_sequences;
} string_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(string_attrs, separator),
                                         FLOE_FIELD(string_attrs, keep_dims),
                                         FLOE_FIELD(string_attrs, unit),
                                         FLOE_FIELD(string_attrs, skip_empty),
                                         FLOE_FIELD(string_attrs, maxsplit),
                                         FLOE_FIELD(string_attrs, ngram_widths),
                                         FLOE_FIELD(string_attrs, left_pad),
                                         FLOE_FIELD(string_attrs, right_pad),
                                         FLOE_FIELD(string_attrs, pad_width),
                                         FLOE_FIELD(string_attrs, preserve_short_sequences),
                                         {0}};

static floe_status join_into(floe_call *call, const floe_bytes *pieces, int64_t count,
                             int64_t index) {
  return floe_text_join(call, pieces, count, ((const string_attrs *)call->attrs)->separator,
                        (floe_bytes *)call->out[0]->data + index);
}

static floe_status join_shape(floe_call *call) {
  call->shapes[0].rank = 0;
  for (int i = 0; i < call->in_count; i++) {
    if (call->shapes[0].rank == 0) {
      call->shapes[0] = *floe_call_shape(call, i);
    } else if (floe_call_shape(call, i)->rank) {
      FLOE_TRY(floe_shape_merge(&call->shapes[0], floe_call_shape(call, i)));
    }
  }
  return FLOE_OK;
}

static floe_status join(floe_call *call) {
  floe_bytes *pieces;
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), pieces, (size_t)call->in_count));
  for (int64_t i = 0; i < call->out[0]->count; i++) {
    for (int j = 0; j < call->in_count; j++) {
      pieces[j] = floe_call_strings(call, j)[call->in[j]->shape.rank ? i : 0];
    }
    FLOE_TRY(join_into(call, pieces, call->in_count, i));
  }
  return FLOE_OK;
}

// The axes that are kept, and then those that are joined. The first one named changes fastest.
static floe_status order_axes(const floe_call *call, int order[FLOE_MAX_RANK], int *kept) {
  int rank = floe_call_shape(call, 0)->rank;
  unsigned joined = 0;
  floe_ints axes;
  FLOE_TRY(floe_call_ints(call, 1, &axes));
  for (int64_t i = 0; axes.items && i < axes.count; i++) {
    int axis;
    FLOE_TRY(floe_normalize_axis(axes.items[i], rank, &axis));
    FLOE_REQUIRE(!(joined >> axis & 1), "axis %d is named twice", axis);
    joined |= 1U << axis;
    order[rank - 1 - i] = axis;
  }
  *kept = axes.items ? 0 : FLOE_UNKNOWN;
  for (int axis = 0; axes.items && axis < rank; axis++) {
    if (!(joined >> axis & 1)) {
      order[(*kept)++] = axis;
    }
  }
  return FLOE_OK;
}

static floe_status reduce_shape(floe_call *call) {
  const floe_shape *input = floe_call_shape(call, 0);
  bool keeps = ((const string_attrs *)call->attrs)->keep_dims;
  int order[FLOE_MAX_RANK];
  int kept;
  FLOE_TRY(order_axes(call, order, &kept));
  call->shapes[0].rank = keeps && kept >= 0 ? input->rank : kept;
  for (int i = 0; i < call->shapes[0].rank; i++) {
    call->shapes[0].dims[keeps ? order[i] : i] = i < kept ? input->dims[order[i]] : 1;
  }
  return FLOE_OK;
}

static floe_status reduce_join(floe_call *call) {
  const floe_shape *input = floe_call_shape(call, 0);
  int64_t strides[FLOE_MAX_RANK];
  int order[FLOE_MAX_RANK];
  int kept;
  floe_bytes *pieces;
  int64_t width = call->in[0]->count / call->out[0]->count;
  FLOE_TRY(order_axes(call, order, &kept));
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), pieces, (size_t)width));
  floe_shape_strides(input, strides);
  for (int64_t i = 0; i < call->out[0]->count; i++) {
    for (int64_t j = 0; j < width; j++) {
      int64_t offset = 0;
      for (int64_t k = input->rank - 1, rest = i * width + j; k >= 0; k--) {
        offset += rest % input->dims[order[k]] * strides[order[k]];
        rest /= input->dims[order[k]];
      }
      pieces[j] = floe_call_strings(call, 0)[offset];
    }
    FLOE_TRY(join_into(call, pieces, width, i));
  }
  return FLOE_OK;
}

static floe_status segment_shape(floe_call *call) {
  const floe_shape *input = floe_call_shape(call, 0);
  floe_shape leading = *input;
  int64_t count;
  bool known;
  leading.rank = FLOE_MIN(input->rank, floe_call_shape(call, 1)->rank);
  FLOE_TRY(floe_shape_merge(&leading, floe_call_shape(call, 1)));
  FLOE_TRY(floe_call_int(call, 2, &count, &known));
  FLOE_REQUIRE(count >= 0, "'num_segments' is negative");
  call->shapes[0] = *FLOE_SHAPE(known ? count : FLOE_UNKNOWN);
  return floe_shape_extend(&call->shapes[0], input->dims + leading.rank,
                           input->rank - leading.rank);
}

static floe_status segment_join(floe_call *call) {
  floe_arena *scratch = floe_call_scratch(call);
  int64_t segments = call->shapes[0].dims[0];
  int64_t width = call->out[0]->count / segments;
  floe_pieces *groups;
  FLOE_TRY(FLOE_NEW(scratch, groups, (size_t)call->out[0]->count));
  for (int64_t i = 0; i < call->in[0]->count; i++) {
    int64_t id = floe_tensor_integer(call->in[1], i / width);
    FLOE_REQUIRE(id >= 0 && id < segments, "segment %" PRId64 " is out of range", id);
    floe_pieces *group = &groups[id * width + i % width];
    floe_bytes piece = floe_call_strings(call, 0)[i];
    // TensorFlow puts no separator after the empty strings that a segment starts with.
    if (piece.size || group->count) {
      FLOE_TRY(FLOE_PUSH(scratch, group, piece));
    }
  }
  for (int64_t i = 0; i < call->out[0]->count; i++) {
    FLOE_TRY(join_into(call, groups[i].items, (int64_t)groups[i].count, i));
  }
  return FLOE_OK;
}

static bool counts_characters(const floe_call *call) {
  return floe_text_equal(((const string_attrs *)call->attrs)->unit, "UTF8_CHAR");
}

static bool continues_character(char byte) {
  return (byte & 0xc0) == 0x80;
}

static int64_t measure(floe_bytes text, bool in_characters) {
  int64_t count = (int64_t)text.size;
  for (size_t i = 0; in_characters && i < text.size; i++) {
    count -= continues_character(text.data[i]);
  }
  return count;
}

static floe_status length(floe_call *call) {
  bool in_characters = counts_characters(call);
  for (int64_t i = 0; i < call->in[0]->count; i++) {
    ((int32_t *)call->out[0]->data)[i] =
        (int32_t)measure(floe_call_strings(call, 0)[i], in_characters);
  }
  return FLOE_OK;
}

// The bytes of the first `count` units, or of all there are.
static size_t span(floe_bytes text, uint64_t count, bool in_characters) {
  size_t size = in_characters ? 0 : FLOE_MIN(count, text.size);
  for (; in_characters && count && size < text.size; count--) {
    do {
      size++;
    } while (size < text.size && continues_character(text.data[size]));
  }
  return size;
}

static floe_status substring_shape(floe_call *call) {
  floe_shape places = *floe_call_shape(call, 1);
  FLOE_TRY(floe_shape_merge(&places, floe_call_shape(call, 2)));
  return floe_shape_broadcast(floe_call_shape(call, 0), &places, &call->shapes[0]);
}

// The element of `part` that broadcasting puts at `index` of `whole`.
static int64_t broadcast_index(const floe_shape *part, const floe_shape *whole, int64_t index) {
  int64_t offset = 0;
  for (int64_t back = 1, stride = 1; back <= part->rank; back++) {
    offset += index % whole->dims[whole->rank - back] % part->dims[part->rank - back] * stride;
    index /= whole->dims[whole->rank - back];
    stride *= part->dims[part->rank - back];
  }
  return offset;
}

static floe_status substring(floe_call *call) {
  bool in_characters = counts_characters(call);
  for (int64_t i = 0; i < call->out[0]->count; i++) {
    floe_bytes text =
        floe_call_strings(call, 0)[broadcast_index(&call->in[0]->shape, &call->shapes[0], i)];
    int64_t at = broadcast_index(&call->in[1]->shape, &call->shapes[0], i);
    int64_t start = floe_tensor_integer(call->in[1], at);
    int64_t count = floe_tensor_integer(call->in[2], at);
    int64_t size = measure(text, in_characters);
    if (in_characters && text.size && continues_character(text.data[0])) {
      size++; // Here, unlike in StringLength, stray bytes at the start count as a character.
    }
    FLOE_REQUIRE(!in_characters || start >= 0 || count >= 0,
                 "a negative position cannot have a negative length in characters");
    FLOE_REQUIRE(start >= -size && start <= size,
                 "position %" PRId64 " is outside a string of length %" PRId64, start, size);
    text = floe_bytes_skip(text,
                           span(text, (uint64_t)(start < 0 ? start + size : start), in_characters));
    text.size = span(text, (uint64_t)(in_characters ? FLOE_MAX(count, 0) : count), in_characters);
    ((floe_bytes *)call->out[0]->data)[i] = text;
  }
  return FLOE_OK;
}

static floe_status strip(floe_call *call) {
  for (int64_t i = 0; i < call->in[0]->count; i++) {
    ((floe_bytes *)call->out[0]->data)[i] = floe_text_strip(floe_call_strings(call, 0)[i]);
  }
  return FLOE_OK;
}

static floe_status sparse_shape(floe_call *call) {
  floe_sparse_matrix_shapes(call);
  FLOE_TRY(floe_call_require_rank(call, 0, 1));
  return floe_call_require_rank(call, 1, 0);
}

typedef floe_status splitter(floe_call *call, floe_bytes text, floe_pieces *tokens);

// At each of the delimiter's bytes, or into bytes if it has none.
static floe_status split_at_any(floe_call *call, floe_bytes text, floe_pieces *tokens) {
  floe_bytes delimiters = *floe_call_strings(call, 1);
  bool skips = ((const string_attrs *)call->attrs)->skip_empty;
  for (size_t i = 0, start = 0; text.size && i < text.size + (delimiters.size > 0); i++) {
    if (!delimiters.size) {
      FLOE_TRY(FLOE_PUSH(floe_call_scratch(call), tokens, (floe_bytes){text.data + i, 1}));
    } else if (i == text.size || memchr(delimiters.data, text.data[i], delimiters.size)) {
      floe_bytes token = {text.data + start, i - start};
      if (token.size || !skips) {
        FLOE_TRY(FLOE_PUSH(floe_call_scratch(call), tokens, token));
      }
      start = i + 1;
    }
  }
  return FLOE_OK;
}

// As Python's str.split, but that what follows the last allowed split counts even if it is empty.
static floe_status split_at_separator(floe_call *call, floe_bytes text, floe_pieces *tokens) {
  floe_bytes separator = *floe_call_strings(call, 1);
  int64_t limit = ((const string_attrs *)call->attrs)->maxsplit;
  if (limit == 0) {
    return FLOE_PUSH(floe_call_scratch(call), tokens, text);
  }
  for (int64_t splits = 0;; splits++) {
    size_t size = 0;
    bool is_last = splits == limit;
    if (!separator.size) {
      text =
          floe_bytes_skip(text, text.size ? (size_t)(floe_text_strip(text).data - text.data) : 0);
      if (!text.size && !is_last) {
        return FLOE_OK;
      }
      while (size < text.size && !floe_is_space(text.data[size])) {
        size++;
      }
    } else if (text.size) {
      const char *end = memmem(text.data, text.size, separator.data, separator.size);
      size = end ? (size_t)(end - text.data) : text.size;
    }
    if (is_last || (separator.size && size == text.size)) {
      return FLOE_PUSH(floe_call_scratch(call), tokens, text);
    }
    FLOE_TRY(FLOE_PUSH(floe_call_scratch(call), tokens, (floe_bytes){text.data, size}));
    text = floe_bytes_skip(text, size + separator.size);
  }
}

static floe_status split_with(floe_call *call, splitter *split) {
  floe_pieces tokens = {0};
  int64_t *shape = call->out[2]->data;
  int64_t *counts;
  shape[0] = call->in[0]->count;
  shape[1] = 0;
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), counts, (size_t)shape[0]));
  for (int64_t i = 0; i < shape[0]; i++) {
    size_t before = tokens.count;
    FLOE_TRY(split(call, floe_call_strings(call, 0)[i], &tokens));
    counts[i] = (int64_t)(tokens.count - before);
    shape[1] = FLOE_MAX(shape[1], counts[i]);
  }
  FLOE_TRY(floe_call_allocate(call, 0, FLOE_SHAPE((int64_t)tokens.count, 2)));
  int64_t *next = call->out[0]->data;
  for (int64_t i = 0; i < shape[0]; i++) {
    for (int64_t j = 0; j < counts[i]; j++) {
      *next++ = i;
      *next++ = j;
    }
  }
  return floe_text_give(call, 1, tokens.items, tokens.count);
}

static floe_status split_first(floe_call *call) {
  return split_with(call, split_at_any);
}

static floe_status split_second(floe_call *call) {
  return split_with(call, split_at_separator);
}

static floe_status ngram_shape(floe_call *call) {
  call->shapes[0] = *FLOE_SHAPE(FLOE_UNKNOWN);
  call->shapes[1] = *floe_call_shape(call, 1);
  FLOE_TRY(floe_call_require_rank(call, 0, 1));
  return floe_call_require_rank(call, 1, 1);
}

static floe_status add_ngrams(floe_call *call, const floe_bytes *words, int64_t count,
                              int64_t width, floe_pieces *ngrams) {
  const string_attrs *attrs = call->attrs;
  FLOE_REQUIRE(width > 0 && width <= FLOE_MAX_ARITY, "an n-gram cannot have %" PRId64 " words",
               width);
  int64_t pad = attrs->pad_width < 0 ? width - 1 : FLOE_MIN(attrs->pad_width, width - 1);
  floe_bytes *pieces;
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), pieces, (size_t)width));
  for (int64_t start = -pad; start + width <= count + pad; start++) {
    for (int64_t i = start; i < start + width; i++) {
      pieces[i - start] = i < 0 ? attrs->left_pad : i < count ? words[i] : attrs->right_pad;
    }
    floe_bytes ngram;
    FLOE_TRY(floe_text_join(call, pieces, width, attrs->separator, &ngram));
    FLOE_TRY(FLOE_PUSH(floe_call_scratch(call), ngrams, ngram));
  }
  return FLOE_OK;
}

static floe_status make_ngrams(floe_call *call) {
  const string_attrs *attrs = call->attrs;
  floe_pieces ngrams = {0};
  floe_ints splits;
  FLOE_TRY(floe_call_row_splits(call, 1, call->in[0]->count, &splits));
  size_t size = floe_dtype_size(call->out_types[1]);
  memset(call->out[1]->data, 0, floe_tensor_size(call->out[1]));
  for (int64_t row = 1; call->in[0]->count && row < splits.count; row++) {
    const floe_bytes *words = floe_call_strings(call, 0) + splits.items[row - 1];
    int64_t count = splits.items[row] - splits.items[row - 1];
    size_t before = ngrams.count;
    for (int64_t i = 0; i < attrs->ngram_widths.count; i++) {
      FLOE_TRY(add_ngrams(call, words, count, attrs->ngram_widths.items[i], &ngrams));
    }
    if (attrs->preserve_short_sequences && count && ngrams.count == before) {
      FLOE_REQUIRE(attrs->pad_width >= 0, "short sequences need a 'pad_width' of at least 0");
      FLOE_TRY(add_ngrams(call, words, count, count + 2 * attrs->pad_width, &ngrams));
    }
    memcpy((char *)call->out[1]->data + (size_t)row * size, &ngrams.count, size);
  }
  return floe_text_give(call, 0, ngrams.items, ngrams.count);
}

const floe_op floe_string_ops[] = {
    {"StringJoin", join_shape, join, 0, fields},
    {"ReduceJoin", reduce_shape, reduce_join, 0, fields},
    {"UnsortedSegmentJoin", segment_shape, segment_join, 0, fields},
    {"StringLength", floe_shape_of_first, length, 0, fields},
    {"Substr", substring_shape, substring, 0, fields},
    {"StringStrip", floe_shape_of_first, strip},
    {"StringSplit", sparse_shape, split_first, FLOE_OP_ANY_RANK, fields},
    {"StringSplitV2", sparse_shape, split_second, FLOE_OP_ANY_RANK, fields},
    {"StringNGrams", ngram_shape, make_ngrams, FLOE_OP_ANY_RANK, fields},
    {0},
};
