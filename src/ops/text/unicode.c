// The ops that decode and encode Unicode, and that change letter case.

#include <utf8proc.h>

#include "ops/text/encoding.h"
#include "ops/text/letter_case.h"
#include "ops/text/text.h"
#include "tensor/convert.h"

typedef struct {
  const char *encoding;
  const char *input_encoding;
  const char *output_encoding;
  const char *errors;
  int64_t replacement_char;
  bool replace_control_characters;
  floe_encoding input;
  floe_encoding output;
} unicode_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(unicode_attrs, encoding),
                                         FLOE_FIELD(unicode_attrs, input_encoding),
                                         FLOE_FIELD(unicode_attrs, output_encoding),
                                         FLOE_FIELD(unicode_attrs, errors),
                                         FLOE_FIELD(unicode_attrs, replacement_char),
                                         FLOE_FIELD(unicode_attrs, replace_control_characters),
                                         {0}};

static floe_status prepare_coding(floe_kernel *kernel) {
  unicode_attrs *attrs = kernel->attrs;
  FLOE_REQUIRE(attrs->replacement_char >= 0 && attrs->replacement_char <= 0x10ffff,
               "'replacement_char' is not a code point");
  if (attrs->input_encoding) {
    FLOE_TRY(floe_encoding_find(attrs->input_encoding, &attrs->input));
  }
  if (attrs->output_encoding) {
    FLOE_TRY(floe_encoding_find(attrs->output_encoding, &attrs->output));
  }
  return FLOE_OK;
}

static bool is_unwanted_control(const unicode_attrs *attrs, int32_t point) {
  return attrs->replace_control_characters && point >= 0 && point < ' ';
}

// Applies the policy on errors. A point that is FLOE_MALFORMED afterwards is left out.
static floe_status apply_policy(const unicode_attrs *attrs, int32_t *point) {
  if (*point != FLOE_MALFORMED && !is_unwanted_control(attrs, *point)) {
    return FLOE_OK;
  }
  FLOE_REQUIRE(*point != FLOE_MALFORMED || !floe_text_equal(attrs->errors, "strict"),
               "the input is not valid Unicode");
  bool ignores = floe_text_equal(attrs->errors, "ignore");
  *point = ignores ? FLOE_MALFORMED : (int32_t)attrs->replacement_char;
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
  floe_decoder decoder;
  FLOE_TRY(floe_decoder_open(scratch, attrs->input, &decoder));
  for (int64_t i = 0; i < call->in[0]->count; i++) {
    floe_bytes rest = floe_call_strings(call, 0)[i];
    size_t size = rest.size;
    floe_decoder_restart(&decoder);
    while (rest.size) {
      size_t start = size - rest.size;
      int32_t point;
      FLOE_TRY(floe_decoder_take(&decoder, &rest, &point));
      FLOE_TRY(apply_policy(attrs, &point));
      if (point != FLOE_MALFORMED) {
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

static floe_status put_by_policy(const unicode_attrs *attrs, int32_t point, floe_buffer *text) {
  FLOE_TRY(apply_policy(attrs, &point));
  if (point != FLOE_MALFORMED) {
    floe_put_point(&attrs->output, point, text);
  }
  return FLOE_OK;
}

static floe_status transcode_one(floe_call *call, int64_t index, void *decoder, floe_buffer *text) {
  const unicode_attrs *attrs = call->attrs;
  floe_bytes rest = floe_call_strings(call, 0)[index];
  floe_decoder_restart(decoder);
  while (rest.size) {
    int32_t point;
    FLOE_TRY(floe_decoder_take(decoder, &rest, &point));
    // The ops that decode replace such a character even when they are strict.
    FLOE_REQUIRE(!is_unwanted_control(attrs, point) || !floe_text_equal(attrs->errors, "strict"),
                 "the input has a control character");
    FLOE_TRY(put_by_policy(attrs, point, text));
  }
  return FLOE_OK;
}

static floe_status transcode(floe_call *call) {
  const unicode_attrs *attrs = call->attrs;
  floe_decoder decoder;
  FLOE_TRY(floe_decoder_open(floe_call_scratch(call), attrs->input, &decoder));
  return floe_text_fill(call, transcode_one, &decoder);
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
  for (int64_t i = splits->items[index]; i < splits->items[index + 1]; i++) {
    int32_t point = ((const int32_t *)call->in[0]->data)[i];
    FLOE_TRY(
        put_by_policy(call->attrs, utf8proc_codepoint_valid(point) ? point : FLOE_MALFORMED, text));
  }
  return FLOE_OK;
}

static floe_status encode(floe_call *call) {
  floe_ints splits;
  FLOE_TRY(floe_call_row_splits(call, 1, call->in[0]->count, &splits));
  return floe_text_fill(call, encode_one, &splits);
}

// The `variant` of an op that changes case.
typedef struct {
  void (*ascii)(floe_bytes text, floe_buffer *result);
  void (*utf8)(floe_bytes text, floe_buffer *result);
} case_change;

static floe_status prepare_case(floe_kernel *kernel) {
  const char *encoding = ((const unicode_attrs *)kernel->attrs)->encoding;
  FLOE_REQUIRE(!*encoding || floe_text_equal(encoding, "utf-8"),
               "'encoding' must be empty or 'utf-8'");
  return FLOE_OK;
}

static floe_status change_one(floe_call *call, int64_t index, void *state, floe_buffer *result) {
  (void)state;
  const unicode_attrs *attrs = call->attrs;
  const case_change *change = call->kernel->op->variant;
  floe_bytes text = floe_call_strings(call, 0)[index];
  if (!*attrs->encoding) {
    change->ascii(text, result);
  } else if (text.size) {
    // TensorFlow reads no further than a NUL here.
    change->utf8((floe_bytes){text.data, strnlen(text.data, text.size)}, result);
  }
  return FLOE_OK;
}

static floe_status change_case(floe_call *call) {
  return floe_text_fill(call, change_one, NULL);
}

const floe_op floe_unicode_ops[] = {
    {"StringLower", floe_shape_of_first, change_case, 0, fields, prepare_case,
     &(const case_change){floe_lower_ascii, floe_lower_utf8}},
    {"StringUpper", floe_shape_of_first, change_case, 0, fields, prepare_case,
     &(const case_change){floe_upper_ascii, floe_upper_utf8}},
    {"UnicodeDecode", decode_shape, decode, FLOE_OP_ANY_RANK, fields, prepare_coding},
    {"UnicodeDecodeWithOffsets", decode_shape, decode, FLOE_OP_ANY_RANK, fields, prepare_coding},
    {"UnicodeEncode", encode_shape, encode, FLOE_OP_ANY_RANK, fields, prepare_coding},
    {"UnicodeTranscode", floe_shape_of_first, transcode, 0, fields, prepare_coding},
    {0},
};
