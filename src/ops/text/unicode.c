// Unicode: its encodings, and changes of case.

#include <strings.h>
#include <utf8proc.h>

#include "ops/text/text.h"
#include "tensor/convert.h"

#define MALFORMED (-1)
#define REPLACEMENT 0xfffd

typedef struct {
  const char *name;
  size_t unit; // In bytes.
  bool is_big_endian;
  int32_t last; // Where every byte is a character: the highest one.
} encoding;

static const encoding encodings[] = {
    {"utf8", 1},
    {"utf16be", 2, true},
    {"utf16le", 2},
    {"utf16", 2, true},
    {"utf32be", 4, true},
    {"utf32le", 4},
    {"utf32", 4, true},
    {"usascii", 1, false, 127},
    {"ascii", 1, false, 127},
    {"latin1", 1, false, 255},
    {"iso88591", 1, false, 255},
};

typedef struct {
  const char *encoding;
  const char *input_encoding;
  const char *output_encoding;
  const char *errors;
  int64_t replacement_char;
  bool replace_control_characters;
  encoding input;
  encoding output;
} unicode_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(unicode_attrs, encoding),
                                         FLOE_FIELD(unicode_attrs, input_encoding),
                                         FLOE_FIELD(unicode_attrs, output_encoding),
                                         FLOE_FIELD(unicode_attrs, errors),
                                         FLOE_FIELD(unicode_attrs, replacement_char),
                                         FLOE_FIELD(unicode_attrs, replace_control_characters),
                                         {0}};

static floe_status find_encoding(const char *name, encoding *found) {
  char plain[16] = "";
  for (size_t i = 0, size = 0; name[i] && size + 1 < sizeof plain; i++) {
    if (!strchr("-_ ", name[i])) {
      plain[size++] = name[i];
    }
  }
  for (size_t i = 0; i < FLOE_COUNT(encodings); i++) {
    if (strcasecmp(plain, encodings[i].name) == 0) {
      *found = encodings[i];
      return FLOE_OK;
    }
  }
  return floe_fail(FLOE_UNSUPPORTED, "floe does not know the encoding '%s'", name);
}

static floe_status prepare(floe_kernel *kernel) {
  unicode_attrs *attrs = kernel->attrs;
  FLOE_REQUIRE(!attrs->encoding || !*attrs->encoding || floe_text_equal(attrs->encoding, "utf-8"),
               "'encoding' must be empty or 'utf-8'");
  FLOE_REQUIRE(attrs->replacement_char >= 0 && attrs->replacement_char <= 0x10ffff,
               "'replacement_char' is not a code point");
  FLOE_TRY(find_encoding(attrs->input_encoding ? attrs->input_encoding : "utf8", &attrs->input));
  return find_encoding(attrs->output_encoding ? attrs->output_encoding : "utf8", &attrs->output);
}

// A malformed sequence ends before the first byte that cannot continue it.
static int32_t take_utf8(floe_bytes *rest) {
  const uint8_t *bytes = (const uint8_t *)rest->data;
  int32_t point;
  utf8proc_ssize_t size = utf8proc_iterate(bytes, (utf8proc_ssize_t)rest->size, &point);
  if (size <= 0) {
    uint8_t padded[] = {bytes[0], rest->size > 1 ? bytes[1] : 0, 0x80, 0x80};
    size = utf8proc_iterate(padded, 4, &point) < 3 ? 1 : 2;
    size += size == 2 && bytes[0] >= 0xf0 && rest->size > 2 && (bytes[2] & 0xc0) == 0x80;
    point = MALFORMED;
  }
  *rest = floe_bytes_skip(*rest, (size_t)size);
  return point;
}

static int32_t take_unit(const encoding *form, floe_bytes *rest) {
  uint32_t unit = 0;
  size_t size = FLOE_MIN(form->unit, rest->size);
  for (size_t i = 0; i < size; i++) {
    unit = unit << 8 | (uint8_t)rest->data[form->is_big_endian ? i : size - 1 - i];
  }
  *rest = floe_bytes_skip(*rest, size);
  return size == form->unit && unit <= (form->last ? (uint32_t)form->last : 0x10ffff)
             ? (int32_t)unit
             : MALFORMED;
}

static int32_t take_point(const encoding *form, floe_bytes *rest) {
  if (form->unit == 1 && !form->last) {
    return take_utf8(rest);
  }
  int32_t point = take_unit(form, rest);
  floe_bytes after = *rest;
  int32_t low = form->unit == 2 && point >> 10 == 0x36 ? take_unit(form, &after) : 0;
  if (low >> 10 == 0x37) {
    *rest = after;
    return 0x10000 + ((point & 0x3ff) << 10) + (low & 0x3ff);
  }
  return utf8proc_codepoint_valid(point) ? point : MALFORMED;
}

// Follows a byte order mark where the encoding's name leaves the order open.
static encoding start_reading(encoding form, floe_bytes *text) {
  for (int order = 0; form.unit > 1 && strlen(form.name) == strlen("utf16") && order < 2; order++) {
    encoding tried = {form.name, form.unit, order};
    floe_bytes rest = *text;
    if (take_unit(&tried, &rest) == 0xfeff) {
      *text = rest;
      return tried;
    }
  }
  return form;
}

static void put_point(const encoding *form, int32_t point, floe_buffer *text) {
  uint8_t bytes[4];
  point = form->unit == 2 || utf8proc_codepoint_valid(point) ? point : REPLACEMENT;
  if (form->unit == 1) {
    floe_buffer_append(text, bytes, (size_t)utf8proc_encode_char(point, bytes));
    return;
  }
  bool is_pair = form->unit == 2 && point > 0xffff;
  uint32_t units = is_pair ? (uint32_t)(0xd7c0 + (point >> 10)) << 16 | 0xdc00 | (point & 0x3ff)
                           : (uint32_t)point;
  for (int i = (int)form->unit * (1 + is_pair) - 1; i >= 0; i--) {
    floe_buffer_append_char(text, (char)(units >> 8 * i));
  }
}

// Applies the policy on errors. A point that is MALFORMED afterwards is left out.
static floe_status admit(const unicode_attrs *attrs, int32_t *point) {
  if (*point == MALFORMED || (attrs->replace_control_characters && *point < 0x20)) {
    FLOE_REQUIRE(*point != MALFORMED || !floe_text_equal(attrs->errors, "strict"),
                 "the input is not valid Unicode");
    *point =
        floe_text_equal(attrs->errors, "ignore") ? MALFORMED : (int32_t)attrs->replacement_char;
  }
  return FLOE_OK;
}

static floe_status decode_shape(floe_call *call) {
  call->shapes[0] = *FLOE_SHAPE(floe_dim_add(floe_shape_count(floe_call_shape(call, 0)), 1));
  for (int i = 1; i < call->out_count; i++) {
    call->shapes[i] = *FLOE_SHAPE(FLOE_UNKNOWN);
  }
  return FLOE_OK;
}

static floe_status decode(floe_call *call) {
  const unicode_attrs *attrs = call->attrs;
  floe_arena *scratch = floe_call_scratch(call);
  FLOE_VECTOR(int32_t) points = {0};
  FLOE_VECTOR(int64_t) starts = {0};
  int64_t *splits;
  FLOE_TRY(FLOE_NEW(scratch, splits, (size_t)call->out[0]->count));
  for (int64_t i = 0; i < call->in[0]->count; i++) {
    floe_bytes rest = floe_call_strings(call, 0)[i];
    size_t size = rest.size;
    encoding form = start_reading(attrs->input, &rest);
    for (size_t start = 0; rest.size; start = size - rest.size) {
      int32_t point = take_point(&form, &rest);
      FLOE_TRY(admit(attrs, &point));
      if (point != MALFORMED) {
        FLOE_TRY(FLOE_PUSH(scratch, &points, point));
        FLOE_TRY(FLOE_PUSH(scratch, &starts, (int64_t)start));
      }
    }
    splits[i + 1] = (int64_t)points.count;
  }
  floe_convert(call->out_types[0], call->out[0]->data, FLOE_INT64, splits, call->out[0]->count);
  FLOE_TRY(floe_text_give(call, 1, points.items, points.count));
  return call->out_count > 2 ? floe_text_give(call, 2, starts.items, starts.count) : FLOE_OK;
}

static floe_status put_admitted(const unicode_attrs *attrs, int32_t point, floe_buffer *text) {
  FLOE_TRY(admit(attrs, &point));
  if (point != MALFORMED) {
    put_point(&attrs->output, point, text);
  }
  return FLOE_OK;
}

static floe_status transcode_one(floe_call *call, int64_t index, void *state, floe_buffer *text) {
  (void)state;
  const unicode_attrs *attrs = call->attrs;
  floe_bytes rest = floe_call_strings(call, 0)[index];
  encoding form = start_reading(attrs->input, &rest);
  while (rest.size) {
    FLOE_TRY(put_admitted(attrs, take_point(&form, &rest), text));
  }
  return FLOE_OK;
}

static floe_status transcode(floe_call *call) {
  return floe_text_fill(call, transcode_one, NULL);
}

static floe_status encode_shape(floe_call *call) {
  int64_t count = floe_shape_count(floe_call_shape(call, 1));
  FLOE_REQUIRE(count != 0, "'input_splits' is empty");
  call->shapes[0] = *FLOE_SHAPE(count < 0 ? FLOE_UNKNOWN : count - 1);
  FLOE_TRY(floe_call_require_rank(call, 0, 1));
  return floe_call_require_rank(call, 1, 1);
}

static floe_status encode_one(floe_call *call, int64_t index, void *state, floe_buffer *text) {
  const floe_ints *splits = state;
  // TensorFlow ignores only what is no code point at all, and keeps surrogates and noncharacters.
  bool ignores = floe_text_equal(((const unicode_attrs *)call->attrs)->errors, "ignore");
  for (int64_t i = splits->items[index]; i < splits->items[index + 1]; i++) {
    int32_t point = ((const int32_t *)call->in[0]->data)[i];
    bool is_character = utf8proc_codepoint_valid(point) && (point & 0xfffe) != 0xfffe &&
                        (point < 0xfdd0 || point > 0xfdef);
    bool is_kept = is_character || (ignores && (uint32_t)point <= 0x10ffff);
    FLOE_TRY(put_admitted(call->attrs, is_kept ? point : MALFORMED, text));
  }
  return FLOE_OK;
}

static floe_status encode(floe_call *call) {
  floe_ints splits;
  FLOE_TRY(floe_call_row_splits(call, 1, call->in[0]->count, &splits));
  return floe_text_fill(call, encode_one, &splits);
}

static bool is_cased(int32_t point) {
  utf8proc_category_t category = utf8proc_category(point);
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LT;
}

// Where one letter's capital is several letters, they are the capitals of its folded form.
static void put_upper(int32_t point, floe_buffer *text) {
  int32_t folded[4];
  utf8proc_ssize_t count = utf8proc_decompose_char(point, folded, 4, UTF8PROC_CASEFOLD, NULL);
  if (count < 2 || count > 4 || utf8proc_category(point) == UTF8PROC_CATEGORY_LU) {
    count = 1;
    folded[0] = point;
  }
  for (utf8proc_ssize_t i = 0; i < count; i++) {
    put_point(encodings, utf8proc_toupper(folded[i]), text);
  }
}

static void put_lower(int32_t point, int32_t previous, floe_bytes rest, floe_buffer *text) {
  enum {
    DOTTED_I = 0x130,
    DOT_ABOVE = 0x307,
    SIGMA = 0x3a3,
    FINAL_SIGMA = 0x3c2
  };
  bool ends_word =
      point == SIGMA && is_cased(previous) && !(rest.size && is_cased(take_utf8(&rest)));
  put_point(encodings, ends_word ? FINAL_SIGMA : utf8proc_tolower(point), text);
  if (point == DOTTED_I) {
    put_point(encodings, DOT_ABOVE, text);
  }
}

// `state` is the first of the ASCII letters that change.
static floe_status change_case(floe_call *call, int64_t index, void *state, floe_buffer *text) {
  char first = *(const char *)state;
  floe_bytes rest = floe_call_strings(call, 0)[index];
  if (!*((const unicode_attrs *)call->attrs)->encoding) {
    char *target = floe_buffer_extend(text, rest.size);
    for (size_t i = 0; target && i < rest.size; i++) {
      target[i] = (char)(rest.data[i] ^ ((uint8_t)(rest.data[i] - first) < 26 ? 0x20 : 0));
    }
    return FLOE_OK;
  }
  // TensorFlow reads no further than a NUL here.
  for (int32_t previous = 0; rest.size && rest.data[0];) {
    int32_t point = take_utf8(&rest);
    point = point == MALFORMED ? REPLACEMENT : point;
    if (first == 'a') {
      put_upper(point, text);
    } else {
      put_lower(point, previous, rest, text);
    }
    previous = utf8proc_category(point) == UTF8PROC_CATEGORY_MN ? previous : point;
  }
  return FLOE_OK;
}

static floe_status lower(floe_call *call) {
  return floe_text_fill(call, change_case, &(char){'A'});
}

static floe_status upper(floe_call *call) {
  return floe_text_fill(call, change_case, &(char){'a'});
}

const floe_op floe_unicode_ops[] = {
    {"StringLower", floe_shape_of_first, lower, 0, fields, prepare},
    {"StringUpper", floe_shape_of_first, upper, 0, fields, prepare},
    {"UnicodeDecode", decode_shape, decode, FLOE_OP_ANY_RANK, fields, prepare},
    {"UnicodeDecodeWithOffsets", decode_shape, decode, FLOE_OP_ANY_RANK, fields, prepare},
    {"UnicodeEncode", encode_shape, encode, FLOE_OP_ANY_RANK, fields, prepare},
    {"UnicodeTranscode", floe_shape_of_first, transcode, 0, fields, prepare},
    {0},
};
