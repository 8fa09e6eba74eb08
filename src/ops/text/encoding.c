#include "ops/text/encoding.h"

#include <utf8proc.h>

#include "ops/text/code_pages.h"

#define BYTE_ORDER_MARK 0xfeff
#define FIRST_PAIRED 0x10000 // UTF-16 spells this and all above as a high and a low surrogate.
#define HIGH_SURROGATES 0xd800
#define LOW_SURROGATES 0xdc00
#define SURROGATES_OF_A_KIND 0x400

static const struct {
  const char *name;
  floe_encoding encoding;
} unicode_forms[] = {
    {"utf8", {NULL, 1}},
    {"utf16", {NULL, 2, FLOE_MARKED_ORDER}},
    {"ucs2", {NULL, 2, FLOE_MARKED_ORDER}},
    {"utf16be", {NULL, 2, FLOE_BIG_ENDIAN}},
    {"utf16le", {NULL, 2, FLOE_LITTLE_ENDIAN}},
    {"utf32", {NULL, 4, FLOE_MARKED_ORDER}},
    {"ucs4", {NULL, 4, FLOE_MARKED_ORDER}},
    {"utf32be", {NULL, 4, FLOE_BIG_ENDIAN}},
    {"utf32le", {NULL, 4, FLOE_LITTLE_ENDIAN}},
};

floe_status floe_encoding_find(const char *name, floe_encoding *encoding) {
  char key[32] = "";
  size_t size = 0;
  for (const char *next = name; *next && size + 1 < sizeof key; next++) {
    if (*next >= 'A' && *next <= 'Z') {
      key[size++] = (char)(*next - 'A' + 'a');
    } else if (!strchr("-_.: ", *next)) {
      key[size++] = *next;
    }
  }
  for (size_t i = 0; i < FLOE_COUNT(unicode_forms); i++) {
    if (floe_text_equal(key, unicode_forms[i].name)) {
      *encoding = unicode_forms[i].encoding;
      return FLOE_OK;
    }
  }
  *encoding = (floe_encoding){floe_code_page_find(key)};
  if (!encoding->page) {
    return floe_fail(FLOE_UNSUPPORTED, "floe does not know the encoding '%s'", name);
  }
  return FLOE_OK;
}

floe_status floe_decoder_open(floe_arena *arena, floe_encoding encoding, floe_decoder *decoder) {
  *decoder = (floe_decoder){encoding, encoding.order};
  return encoding.page ? floe_code_page_open(arena, encoding.page, &decoder->converter) : FLOE_OK;
}

void floe_decoder_restart(floe_decoder *decoder) {
  decoder->order = decoder->encoding.order;
}

// A malformed sequence ends before the first byte that cannot continue it.
static size_t malformed_utf8_size(floe_bytes text) {
  const uint8_t *bytes = (const uint8_t *)text.data;
  // The first two bytes belong together if some ending would make a character of them.
  uint8_t completed[] = {bytes[0], text.size > 1 ? bytes[1] : 0, 0x80, 0x80};
  int32_t point;
  utf8proc_ssize_t full_size = utf8proc_iterate(completed, sizeof completed, &point);
  if (full_size < 3) {
    return 1;
  }
  bool third_continues = full_size == 4 && text.size > 2 && (bytes[2] & 0xc0) == 0x80;
  return third_continues ? 3 : 2;
}

int32_t floe_take_long_utf8(floe_bytes *rest) {
  int32_t point;
  utf8proc_ssize_t size =
      utf8proc_iterate((const uint8_t *)rest->data, (utf8proc_ssize_t)rest->size, &point);
  if (size <= 0) {
    *rest = floe_bytes_skip(*rest, malformed_utf8_size(*rest));
    return FLOE_MALFORMED;
  }
  *rest = floe_bytes_skip(*rest, (size_t)size);
  return point;
}

// A unit of UTF-16 or UTF-32. One that the text's end cuts short is malformed.
static int32_t take_unit(const floe_decoder *decoder, floe_bytes *rest) {
  uint32_t unit = 0;
  size_t size = FLOE_MIN(decoder->encoding.unit, rest->size);
  for (size_t i = 0; i < size; i++) {
    size_t place = decoder->order == FLOE_LITTLE_ENDIAN ? size - 1 - i : i;
    unit = unit << 8 | (uint8_t)rest->data[place];
  }
  *rest = floe_bytes_skip(*rest, size);
  return size == decoder->encoding.unit && unit <= INT32_MAX ? (int32_t)unit : FLOE_MALFORMED;
}

static bool is_surrogate_of(int32_t kind, int32_t unit) {
  return unit >= kind && unit < kind + SURROGATES_OF_A_KIND;
}

static int32_t take_utf16_or_utf32(const floe_decoder *decoder, floe_bytes *rest) {
  int32_t first = take_unit(decoder, rest);
  if (decoder->encoding.unit == 2 && is_surrogate_of(HIGH_SURROGATES, first)) {
    floe_bytes after = *rest;
    int32_t second = take_unit(decoder, &after);
    if (is_surrogate_of(LOW_SURROGATES, second)) {
      *rest = after;
      return FIRST_PAIRED + (first - HIGH_SURROGATES) * SURROGATES_OF_A_KIND +
             (second - LOW_SURROGATES);
    }
    if (second == FLOE_MALFORMED) {
      *rest = after;
    }
  }
  return utf8proc_codepoint_valid(first) ? first : FLOE_MALFORMED;
}

static void take_byte_order_mark(floe_decoder *decoder, floe_bytes *rest) {
  const floe_byte_order orders[] = {FLOE_LITTLE_ENDIAN, FLOE_BIG_ENDIAN};
  for (size_t i = 0; i < FLOE_COUNT(orders); i++) {
    floe_bytes after = *rest;
    decoder->order = orders[i];
    if (take_unit(decoder, &after) == BYTE_ORDER_MARK) {
      *rest = after;
      return;
    }
  }
}

floe_status floe_decoder_take(floe_decoder *decoder, floe_bytes *rest, int32_t *point) {
  const floe_encoding *encoding = &decoder->encoding;
  if (encoding->page) {
    return floe_code_page_take(encoding->page, decoder->converter, rest, point);
  }
  if (encoding->unit == 1) {
    *point = floe_take_utf8(rest);
    return FLOE_OK;
  }
  if (decoder->order == FLOE_MARKED_ORDER) {
    take_byte_order_mark(decoder, rest);
  }
  // Where nothing follows the mark, TensorFlow takes ICU's sign for the end as a character.
  *point = rest->size ? take_utf16_or_utf32(decoder, rest) : 0xffff;
  return FLOE_OK;
}

void floe_put_utf8(int32_t point, floe_buffer *text) {
  uint8_t bytes[4];
  point = utf8proc_codepoint_valid(point) ? point : FLOE_REPLACEMENT_CHARACTER;
  floe_buffer_append(text, bytes, (size_t)utf8proc_encode_char(point, bytes));
}

static void put_big_endian(int32_t unit, size_t size, floe_buffer *text) {
  while (size--) {
    floe_buffer_append_char(text, (char)(unit >> 8 * size));
  }
}

void floe_put_point(const floe_encoding *encoding, int32_t point, floe_buffer *text) {
  if (encoding->unit == 1) {
    floe_put_utf8(point, text);
  } else if (encoding->unit == 2 && point >= FIRST_PAIRED) {
    put_big_endian(HIGH_SURROGATES + (point - FIRST_PAIRED) / SURROGATES_OF_A_KIND, 2, text);
    put_big_endian(LOW_SURROGATES + (point - FIRST_PAIRED) % SURROGATES_OF_A_KIND, 2, text);
  } else {
    put_big_endian(point, encoding->unit, text);
  }
}
