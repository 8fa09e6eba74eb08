// Numbers and tensors to and from text and bytes.

#include "base/base64.h"
#include "base/decimal.h"
#include "formats/tensor_proto.h"
#include "ops/text/text.h"
#include "tensor/convert.h"

typedef struct {
  int64_t precision;
  bool scientific;
  bool shortest;
  int64_t width;
  const char *fill;
  const char *format; // What `prepare` makes of the five above.
  bool little_endian;
  bool pad;
  floe_bytes field_delim;
  bool use_quote_delim;
  floe_bytes na_value;
  floe_ints select_cols;
} conversion_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(conversion_attrs, precision),
                                         FLOE_FIELD(conversion_attrs, scientific),
                                         FLOE_FIELD(conversion_attrs, shortest),
                                         FLOE_FIELD(conversion_attrs, width),
                                         FLOE_FIELD(conversion_attrs, fill),
                                         FLOE_FIELD(conversion_attrs, little_endian),
                                         FLOE_FIELD(conversion_attrs, pad),
                                         FLOE_FIELD(conversion_attrs, field_delim),
                                         FLOE_FIELD(conversion_attrs, use_quote_delim),
                                         FLOE_FIELD(conversion_attrs, na_value),
                                         FLOE_FIELD(conversion_attrs, select_cols),
                                         {0}};

static floe_status to_number(floe_call *call) {
  for (int64_t i = 0; i < call->in[0]->count; i++) {
    FLOE_TRY(floe_parse_number(floe_call_strings(call, 0)[i], call->out_types[0],
                               call->out[0]->data, i));
  }
  return FLOE_OK;
}

static floe_status prepare_format(floe_kernel *kernel) {
  conversion_attrs *attrs = kernel->attrs;
  floe_dtype dtype = kernel->in_types[0];
  bool is_real = floe_dtype_is(dtype, FLOE_KIND_FLOAT | FLOE_KIND_COMPLEX);
  bool has_float_options = attrs->scientific || attrs->shortest || attrs->precision >= 0;
  FLOE_REQUIRE(is_real || dtype == FLOE_STRING || !has_float_options,
               "only floats have a precision or a notation");
  FLOE_REQUIRE(!attrs->scientific || !attrs->shortest, "only one notation can be chosen");
  FLOE_REQUIRE(strlen(attrs->fill) <= 1 && strchr(" +-0#", attrs->fill[0]),
               "'fill' must be one of ' ', '+', '-', '0' and '#'");
  FLOE_REQUIRE(FLOE_MAX(attrs->width, attrs->precision) <= FLOE_MAX_FIELD_WIDTH,
               "a width or precision may be at most %d", FLOE_MAX_FIELD_WIDTH);
  attrs->width = FLOE_MAX(attrs->width, 0);
  attrs->precision = FLOE_MAX(attrs->precision, -1);
  const char *notation = attrs->shortest ? "g" : attrs->scientific ? "e" : "f";
  const char *integer = floe_dtype_is(dtype, FLOE_KIND_UNSIGNED) ? PRIu64 : PRId64;
  return floe_arena_printf(kernel->arena, &attrs->format, "%%%s*.*%s", attrs->fill,
                           is_real ? notation : integer);
}

static floe_status spell(floe_call *call, int64_t index, void *state, floe_buffer *text) {
  (void)state;
  const conversion_attrs *attrs = call->attrs;
  const floe_tensor *input = call->in[0];
  const char *element = (const char *)input->data + (size_t)index * floe_dtype_size(input->dtype);
  int width = (int)attrs->width;
  if (input->dtype == FLOE_BOOL) {
    floe_buffer_append_text(text, *element ? "true" : "false");
  } else if (input->dtype == FLOE_STRING) {
    floe_bytes own = floe_call_strings(call, 0)[index];
    int padding = own.size < (size_t)width ? width - (int)own.size : 0;
    bool aligns_left = attrs->fill[0] == '-';
    floe_buffer_printf(text, "%*s", aligns_left ? 0 : padding, "");
    floe_buffer_append(text, own.data, own.size);
    floe_buffer_printf(text, "%*s", aligns_left ? padding : 0, "");
  } else if (floe_dtype_is(input->dtype, FLOE_KIND_INTEGER)) {
    floe_buffer_printf(text, attrs->format, width, -1, floe_tensor_integer(input, index));
  } else {
    bool is_complex = floe_dtype_is(input->dtype, FLOE_KIND_COMPLEX);
    double parts[2];
    floe_convert(is_complex ? FLOE_COMPLEX128 : FLOE_FLOAT64, parts, input->dtype, element, 1);
    for (int i = 0; i <= is_complex; i++) {
      floe_buffer_append(text, i ? "," : "(", is_complex);
      floe_decimal_printf(text, attrs->format, width, (int)attrs->precision, parts[i]);
    }
    floe_buffer_append(text, ")", is_complex);
  }
  return FLOE_OK;
}

static floe_status as_string(floe_call *call) {
  return floe_text_fill(call, spell, NULL);
}

static floe_status raw_shape(floe_call *call) {
  int64_t element = (int64_t)floe_dtype_size(call->out_types[0]);
  int64_t size = 0;
  bool known = !call->is_inference;
  if (call->in_count > 1) {
    FLOE_TRY(floe_call_int(call, 1, &size, &known));
    FLOE_REQUIRE(!known || size > 0, "'fixed_length' must be positive");
  } else if (known && call->in[0]->count) {
    size = (int64_t)floe_call_strings(call, 0)->size;
    for (int64_t i = 0; i < call->in[0]->count; i++) {
      FLOE_REQUIRE(floe_call_strings(call, 0)[i].size == (size_t)size,
                   "the strings are not all of one length");
    }
  }
  FLOE_REQUIRE(size % element == 0, "%" PRId64 " bytes are not a whole number of %s", size,
               floe_dtype_name(call->out_types[0]));
  call->shapes[0] = *floe_call_shape(call, 0);
  return floe_shape_append(&call->shapes[0], known ? size / element : FLOE_UNKNOWN);
}

static floe_status decode_raw(floe_call *call) {
  floe_tensor *result = call->out[0];
  char *bytes = result->data;
  size_t size = floe_tensor_size(result);
  size_t row = size / (size_t)call->in[0]->count;
  for (int64_t i = 0; i < call->in[0]->count; i++) {
    floe_bytes text = floe_call_strings(call, 0)[i];
    size_t used = FLOE_MIN(text.size, row);
    floe_copy(bytes + (size_t)i * row, text.data, used);
    memset(bytes + (size_t)i * row + used, 0, row - used);
  }
  size_t word = floe_dtype_size(result->dtype) >> floe_dtype_is(result->dtype, FLOE_KIND_COMPLEX);
  for (size_t i = 0; !((const conversion_attrs *)call->attrs)->little_endian && i < size; i++) {
    size_t mirror = i ^ (word - 1);
    if (i < mirror) {
      char byte = bytes[i];
      bytes[i] = bytes[mirror];
      bytes[mirror] = byte;
    }
  }
  floe_tensor_normalize(result);
  return FLOE_OK;
}

static floe_status to_base64(floe_call *call, int64_t index, void *state, floe_buffer *text) {
  (void)state;
  const conversion_attrs *attrs = call->attrs;
  floe_base64_encode(text, floe_call_strings(call, 0)[index], FLOE_BASE64_WEB_SAFE, attrs->pad);
  return FLOE_OK;
}

static floe_status from_base64(floe_call *call, int64_t index, void *state, floe_buffer *text) {
  (void)state;
  return floe_base64_decode(text, floe_call_strings(call, 0)[index], FLOE_BASE64_WEB_SAFE);
}

static floe_status encode_base64(floe_call *call) {
  return floe_text_fill(call, to_base64, NULL);
}

static floe_status decode_base64(floe_call *call) {
  return floe_text_fill(call, from_base64, NULL);
}

static floe_status parse_tensor(floe_call *call) {
  FLOE_TRY(floe_call_require_rank(call, 0, 0));
  FLOE_TRY(floe_tensor_proto_read(NULL, *floe_call_strings(call, 0), &call->out[0]));
  FLOE_REQUIRE(call->out[0]->dtype == call->out_types[0], "the tensor is %s, not %s",
               floe_dtype_name(call->out[0]->dtype), floe_dtype_name(call->out_types[0]));
  return FLOE_OK;
}

// Byte for byte as TensorFlow spells it, which is not the shortest way.
static floe_status serialize_tensor(floe_call *call) {
  const floe_tensor *tensor = call->in[0];
  FLOE_SCOPED_ROPE(rope);
  floe_wire_put_varint(&rope, FLOE_PB_TENSOR_PROTO_DTYPE, tensor->dtype);
  floe_shape_proto_write(&rope, FLOE_PB_TENSOR_PROTO_TENSOR_SHAPE, &tensor->shape);
  for (int64_t i = 0; tensor->dtype == FLOE_STRING && i < tensor->count; i++) {
    floe_wire_put_bytes(&rope, FLOE_PB_TENSOR_PROTO_STRING_VAL, floe_call_strings(call, 0)[i]);
  }
  if (tensor->dtype != FLOE_STRING && tensor->count) {
    floe_wire_put_bytes(&rope, FLOE_PB_TENSOR_PROTO_TENSOR_CONTENT,
                        (floe_bytes){tensor->data, floe_tensor_size(tensor)});
  }
  FLOE_TRY(floe_rope_status(&rope));
  return floe_rope_flatten(&rope, floe_call_scratch(call), call->out[0]->data);
}

static floe_status csv_shape(floe_call *call) {
  const conversion_attrs *attrs = call->attrs;
  floe_ints chosen = attrs->select_cols;
  FLOE_REQUIRE(attrs->field_delim.size == 1, "'field_delim' must be one character");
  FLOE_REQUIRE(!chosen.count || chosen.count == call->out_count,
               "'select_cols' must name a column for each result");
  for (int i = 0; i < call->out_count; i++) {
    FLOE_REQUIRE(!chosen.count || chosen.items[i] > (i ? chosen.items[i - 1] : -1),
                 "'select_cols' must rise, and not be negative");
    FLOE_REQUIRE(floe_shape_count(floe_call_shape(call, i + 1)) <= 1,
                 "column %d has more than one default", i);
    call->shapes[i] = *floe_call_shape(call, 0);
  }
  return FLOE_OK;
}

static bool is_line_break(char character) {
  return character == '\n' || character == '\r';
}

// Moves past the line breaks before a field. False if the record ends with them.
static bool find_field(floe_bytes record, size_t *at) {
  while (*at < record.size && is_line_break(record.data[*at])) {
    if (++*at == record.size) {
      return false;
    }
  }
  return record.size && *at <= record.size;
}

// Reads the field at `*at`, and moves past the delimiter after it, or past the record's end.
static floe_status take_field(const conversion_attrs *attrs, floe_bytes record, size_t *at,
                              floe_buffer *field) {
  const char *text = record.data;
  bool is_quoted = attrs->use_quote_delim && *at < record.size && text[*at] == '"';
  size_t i = *at + is_quoted;
  field->size = 0;
  for (; i < record.size && (is_quoted || text[i] != attrs->field_delim.data[0]); i++) {
    if (is_quoted && text[i] == '"') {
      if (++i == record.size || text[i] == attrs->field_delim.data[0]) {
        is_quoted = false;
        break;
      }
      FLOE_REQUIRE(text[i] == '"', "a quote within quotes must be doubled");
    }
    FLOE_REQUIRE(is_quoted ||
                     !(is_line_break(text[i]) || (attrs->use_quote_delim && text[i] == '"')),
                 "a field with a quote or a line break must be quoted");
    floe_buffer_append_char(field, text[i]);
  }
  FLOE_REQUIRE(!is_quoted, "a quote is not closed");
  *at = i + 1;
  return floe_buffer_status(field);
}

static floe_status store_field(floe_call *call, int column, int64_t row, floe_bytes field) {
  floe_tensor *result = call->out[column];
  const floe_tensor *fallback = call->in[column + 1];
  size_t size = floe_dtype_size(result->dtype);
  if (!field.size || floe_bytes_equal(field, ((const conversion_attrs *)call->attrs)->na_value)) {
    FLOE_REQUIRE(fallback->count, "field %d is missing, and has no default", column);
    memcpy((char *)result->data + (size_t)row * size, fallback->data, size);
    return FLOE_OK;
  }
  return result->dtype == FLOE_STRING
             ? floe_text_join(call, &field, 1, field, (floe_bytes *)result->data + row)
             : floe_parse_number(field, result->dtype, result->data, row);
}

static floe_status decode_record(floe_call *call, int64_t row, floe_buffer *field) {
  const conversion_attrs *attrs = call->attrs;
  floe_ints chosen = attrs->select_cols;
  floe_bytes record = floe_call_strings(call, 0)[row];
  int stored = 0;
  size_t at = 0;
  for (int64_t column = 0; find_field(record, &at); column++) {
    if (stored == call->out_count) {
      FLOE_REQUIRE(chosen.count, "it has more than %d fields", stored);
      break;
    }
    FLOE_TRY(take_field(attrs, record, &at, field));
    if (!chosen.count || chosen.items[stored] == column) {
      FLOE_TRY(store_field(call, stored++, row, floe_buffer_bytes(field)));
    }
  }
  FLOE_REQUIRE(stored == call->out_count, "it has %d fields, not %d", stored, call->out_count);
  return FLOE_OK;
}

static floe_status decode_csv(floe_call *call) {
  FLOE_SCOPED_BUFFER(field);
  for (int64_t row = 0; row < call->in[0]->count; row++) {
    FLOE_TRY_IN(decode_record(call, row, &field), "record %" PRId64, row);
  }
  return FLOE_OK;
}

const floe_op floe_conversion_ops[] = {
    {"StringToNumber", floe_shape_of_first, to_number},
    {"AsString", floe_shape_of_first, as_string, 0, fields, prepare_format},
    {"DecodeRaw", raw_shape, decode_raw, 0, fields},
    {"DecodePaddedRaw", raw_shape, decode_raw, 0, fields},
    {"EncodeBase64", floe_shape_of_first, encode_base64, 0, fields},
    {"DecodeBase64", floe_shape_of_first, decode_base64},
    {"ParseTensor", NULL, parse_tensor},
    {"SerializeTensor", floe_shape_scalars, serialize_tensor, FLOE_OP_ANY_RANK},
    {"DecodeCSV", csv_shape, decode_csv, FLOE_OP_ANY_RANK, fields},
    {0},
};
