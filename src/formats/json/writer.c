// Strings, numbers and tensors as JSON.

#include <math.h>
#include <utf8proc.h>

#include "base/base64.h"
#include "base/charconv.h"
#include "floe/json.h"
#include "tensor/convert.h"

// More than the longest number takes.
#define NUMBER_SIZE 32

// The bytes of the character that starts `text`, or 0 if they are no UTF-8.
static size_t character_size(floe_bytes text) {
  if ((uint8_t)text.data[0] < 0x80) {
    return 1;
  }
  int32_t code;
  utf8proc_ssize_t size =
      utf8proc_iterate((const uint8_t *)text.data, (utf8proc_ssize_t)text.size, &code);
  return size > 0 ? (size_t)size : 0;
}

static bool is_utf8(floe_bytes text) {
  while (text.size) {
    size_t size = character_size(text);
    if (size == 0) {
      return false;
    }
    text = floe_bytes_skip(text, size);
  }
  return true;
}

// Controls from both ranges are escaped, so that JSON is safe to show in a terminal too.
static void write_character(floe_buffer *json, const uint8_t *bytes, size_t size) {
  static const char meanings[] = "\"\\\n\r\t";
  static const char letters[] = "\"\\nrt";
  const char *meaning = memchr(meanings, bytes[0], sizeof meanings - 1);
  if (meaning) {
    floe_buffer_append(json, (char[]){'\\', letters[meaning - meanings]}, 2);
  } else if (bytes[0] < ' ' || bytes[0] == 0x7f || (bytes[0] == 0xc2 && bytes[1] < 0xa0)) {
    floe_buffer_printf(json, "\\u%04x", bytes[size - 1]);
  } else {
    floe_buffer_append(json, bytes, size);
  }
}

static bool is_plain(char byte) {
  return byte >= ' ' && (uint8_t)byte < 0x7f && byte != '"' && byte != '\\';
}

void floe_json_write_string(floe_buffer *json, floe_bytes text) {
  floe_buffer_append_char(json, '"');
  while (text.size) {
    size_t size = 0;
    while (size < text.size && is_plain(text.data[size])) {
      size++;
    }
    if (size) {
      floe_buffer_append(json, text.data, size);
    } else if ((size = character_size(text))) {
      write_character(json, (const uint8_t *)text.data, size);
    } else {
      floe_buffer_append_text(json, "\\ufffd");
      size = 1;
    }
    text = floe_bytes_skip(text, size);
  }
  floe_buffer_append_char(json, '"');
}

static void write_bytes(floe_buffer *json, floe_bytes bytes, bool as_base64) {
  if (!as_base64 && is_utf8(bytes)) {
    floe_json_write_string(json, bytes);
    return;
  }
  floe_buffer_append_text(json, "{\"b64\":\"");
  floe_base64_encode(json, bytes, FLOE_BASE64_STANDARD, true);
  floe_buffer_append_text(json, "\"}");
}

static void write_real(floe_buffer *json, double number, bool is_double) {
  if (!isfinite(number)) {
    floe_buffer_append_text(json, isnan(number) ? "NaN" : number < 0 ? "-Infinity" : "Infinity");
    return;
  }
  char text[NUMBER_SIZE];
  char *end = is_double ? floe_charconv_print_double(text, sizeof text, number)
                        : floe_charconv_print_float(text, sizeof text, (float)number);
  size_t size = (size_t)(end - text);
  floe_buffer_append(json, text, size);
  if (!memchr(text, '.', size) && !memchr(text, 'e', size)) {
    floe_buffer_append_text(json, ".0");
  }
}

static void write_integer(floe_buffer *json, floe_dtype dtype, const void *element) {
  int64_t value;
  floe_convert(FLOE_INT64, &value, dtype, element, 1);
  bool is_negative = value < 0 && dtype != FLOE_UINT64;
  uint64_t size = is_negative ? -(uint64_t)value : (uint64_t)value;
  char text[NUMBER_SIZE];
  char *start = text + sizeof text;
  do {
    *--start = (char)('0' + size % 10);
    size /= 10;
  } while (size);
  if (is_negative) {
    *--start = '-';
  }
  floe_buffer_append(json, start, (size_t)(text + sizeof text - start));
}

static void write_complex(floe_buffer *json, floe_dtype part, const char *element) {
  floe_buffer_append_char(json, '[');
  floe_json_write_element(json, part, element, false);
  floe_buffer_append_char(json, ',');
  floe_json_write_element(json, part, element + floe_dtype_size(part), false);
  floe_buffer_append_char(json, ']');
}

bool floe_json_can_write(floe_dtype dtype) {
  return dtype == FLOE_STRING || floe_dtype_converts(dtype);
}

void floe_json_write_element(floe_buffer *json, floe_dtype dtype, const void *element,
                             bool as_base64) {
  switch (dtype) {
  case FLOE_FLOAT32:
    write_real(json, *(const float *)element, false);
    break;
  case FLOE_FLOAT64:
    write_real(json, *(const double *)element, true);
    break;
  case FLOE_FLOAT16:
    write_real(json, floe_float16_to_float(*(const uint16_t *)element), false);
    break;
  case FLOE_BFLOAT16:
    write_real(json, floe_bfloat16_to_float(*(const uint16_t *)element), false);
    break;
  case FLOE_COMPLEX64:
    write_complex(json, FLOE_FLOAT32, element);
    break;
  case FLOE_COMPLEX128:
    write_complex(json, FLOE_FLOAT64, element);
    break;
  case FLOE_BOOL:
    floe_buffer_append_text(json, *(const bool *)element ? "true" : "false");
    break;
  case FLOE_STRING:
    write_bytes(json, *(const floe_bytes *)element, as_base64);
    break;
  default:
    write_integer(json, dtype, element);
  }
}

// Writes what lies below `axis` from `element` on, and returns the element after it.
static const char *write_axis(floe_buffer *json, const floe_tensor *tensor, int axis,
                              const char *element, bool as_base64) {
  if (axis == tensor->shape.rank) {
    floe_json_write_element(json, tensor->dtype, element, as_base64);
    return element + floe_dtype_size(tensor->dtype);
  }
  floe_buffer_append_char(json, '[');
  for (int64_t i = 0; i < tensor->shape.dims[axis] && !json->failed; i++) {
    if (i > 0) {
      floe_buffer_append_char(json, ',');
    }
    element = write_axis(json, tensor, axis + 1, element, as_base64);
  }
  floe_buffer_append_char(json, ']');
  return element;
}

void floe_json_write_tensor(floe_buffer *json, const floe_tensor *tensor, bool as_base64) {
  write_axis(json, tensor, 0, tensor->data, as_base64);
}

void floe_json_write_row(floe_buffer *json, const floe_tensor *tensor, int64_t row,
                         bool as_base64) {
  const char *start = tensor->data;
  if (tensor->count > 0) {
    start += (size_t)row * (floe_tensor_size(tensor) / (size_t)tensor->shape.dims[0]);
  }
  write_axis(json, tensor, 1, start, as_base64);
}
