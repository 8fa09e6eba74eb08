#include "ops/text/text.h"

#include "base/decimal.h"

floe_bytes floe_text_strip(floe_bytes text) {
  while (text.size && floe_is_space(text.data[0])) {
    text = floe_bytes_skip(text, 1);
  }
  while (text.size && floe_is_space(text.data[text.size - 1])) {
    text.size--;
  }
  return text;
}

static bool parse_integer(floe_bytes text, floe_dtype dtype, void *target) {
  bool is_signed = floe_dtype_is(dtype, FLOE_KIND_SIGNED);
  bool is_negative = floe_bytes_starts_with(text, "-");
  text = floe_bytes_skip(text, is_negative || floe_bytes_starts_with(text, "+"));
  uint64_t magnitude = 0;
  for (size_t i = 0; i < text.size; i++) {
    unsigned digit = (unsigned)(text.data[i] - '0');
    if (digit > 9 || __builtin_mul_overflow(magnitude, 10, &magnitude) ||
        __builtin_add_overflow(magnitude, digit, &magnitude)) {
      return false;
    }
  }
  size_t size = floe_dtype_size(dtype);
  uint64_t bound = (UINT64_MAX >> (64 - 8 * size + is_signed)) + (is_negative && is_signed);
  uint64_t bits = is_negative ? -magnitude : magnitude;
  memcpy(target, &bits, size);
  return text.size && magnitude <= bound && (is_signed || !is_negative);
}

floe_status floe_parse_number(floe_bytes text, floe_dtype dtype, void *numbers, int64_t index) {
  bool is_number;
  if (dtype == FLOE_FLOAT32) {
    is_number = floe_decimal_parse_float(floe_text_strip(text), (float *)numbers + index);
  } else if (dtype == FLOE_FLOAT64) {
    is_number = floe_decimal_parse(floe_text_strip(text), (double *)numbers + index);
  } else if (floe_dtype_is(dtype, FLOE_KIND_INTEGER)) {
    is_number = parse_integer(floe_text_strip(text), dtype,
                              (char *)numbers + (size_t)index * floe_dtype_size(dtype));
  } else {
    return floe_fail_type(dtype);
  }
  FLOE_REQUIRE(is_number, "'%.*s' is not a valid %s", FLOE_SHOW(text), floe_dtype_name(dtype));
  return FLOE_OK;
}

floe_status floe_text_join(floe_call *call, const floe_bytes *pieces, int64_t count,
                           floe_bytes separator, floe_bytes *joined) {
  int64_t size = floe_dim_multiply(FLOE_MAX(count - 1, 0), (int64_t)separator.size);
  for (int64_t i = 0; i < count; i++) {
    size = floe_dim_add(size, (int64_t)pieces[i].size);
  }
  if (size > FLOE_MAX_MESSAGE_BYTES || (size_t)size > call->context->bytes_left) {
    return floe_fail(FLOE_LIMIT, "a string of %" PRId64 " bytes is too long", size);
  }
  char *next;
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), next, (size_t)size));
  *joined = (floe_bytes){next, (size_t)size};
  for (int64_t i = 0; i < count; i++) {
    size_t gap = i ? separator.size : 0;
    floe_copy(next, separator.data, gap);
    floe_copy(next + gap, pieces[i].data, pieces[i].size);
    next += gap + pieces[i].size;
  }
  return FLOE_OK;
}

floe_status floe_text_fill(floe_call *call, floe_text_maker *make, void *state) {
  FLOE_SCOPED_BUFFER(text);
  floe_bytes *results = call->out[0]->data;
  for (int64_t i = 0; i < call->out[0]->count; i++) {
    text.size = 0;
    FLOE_TRY(make(call, i, state, &text));
    FLOE_TRY(floe_buffer_status(&text));
    floe_bytes made = floe_buffer_bytes(&text);
    FLOE_TRY(floe_text_join(call, &made, 1, (floe_bytes){0}, &results[i]));
  }
  return FLOE_OK;
}

floe_status floe_text_give(floe_call *call, int result, const void *items, size_t count) {
  FLOE_TRY(floe_call_allocate(call, result, FLOE_SHAPE((int64_t)count)));
  floe_copy(call->out[result]->data, items, floe_tensor_size(call->out[result]));
  return FLOE_OK;
}

void floe_sparse_matrix_shapes(floe_call *call) {
  call->shapes[0] = *FLOE_SHAPE(FLOE_UNKNOWN, 2);
  call->shapes[1] = *FLOE_SHAPE(FLOE_UNKNOWN);
  call->shapes[2] = *FLOE_SHAPE(2);
}

floe_status floe_call_row_splits(const floe_call *call, int operand, int64_t count,
                                 floe_ints *splits) {
  FLOE_TRY(floe_call_ints(call, operand, splits));
  bool is_valid =
      splits->count ? !splits->items[0] && splits->items[splits->count - 1] == count : count == 0;
  for (int64_t i = 1; i < splits->count; i++) {
    is_valid &= splits->items[i - 1] <= splits->items[i];
  }
  FLOE_REQUIRE(is_valid, "the row splits must rise from 0 to %" PRId64, count);
  return FLOE_OK;
}
