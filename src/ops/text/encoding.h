// Reading and writing the characters of encoded text, as ICU does for TensorFlow.

#pragma once

#include <iconv.h>

#include "base/arena.h"
#include "base/buffer.h"

// In place of a code point: bytes that stand for no character.
#define FLOE_MALFORMED (-1)
#define FLOE_REPLACEMENT_CHARACTER 0xfffd

typedef enum floe_byte_order {
  FLOE_BIG_ENDIAN,
  FLOE_LITTLE_ENDIAN,
  FLOE_MARKED_ORDER, // As a byte order mark says, else big-endian.
} floe_byte_order;

typedef struct floe_encoding {
  const struct floe_code_page *page; // NULL for UTF-8, UTF-16 and UTF-32, which the rest describes.
  size_t unit;                       // In bytes.
  floe_byte_order order;
} floe_encoding;

// Letter case and punctuation in the name do not matter.
FLOE_MUST_USE floe_status floe_encoding_find(const char *name, floe_encoding *encoding);

// Reads one string after another, on one thread.
typedef struct floe_decoder {
  floe_encoding encoding;
  floe_byte_order order; // Of the current string.
  iconv_t converter;     // Only for a code page.
} floe_decoder;

// The decoder is valid as long as `arena`.
FLOE_MUST_USE floe_status floe_decoder_open(floe_arena *arena, floe_encoding encoding,
                                            floe_decoder *decoder);

// Comes before the first character of each string.
void floe_decoder_restart(floe_decoder *decoder);

// These take one character off `rest`, which is not empty. It may be FLOE_MALFORMED.
FLOE_MUST_USE floe_status floe_decoder_take(floe_decoder *decoder, floe_bytes *rest,
                                            int32_t *point);
int32_t floe_take_long_utf8(floe_bytes *rest);
static inline int32_t floe_take_utf8(floe_bytes *rest) {
  uint8_t first = (uint8_t)rest->data[0];
  if (first >= 0x80) {
    return floe_take_long_utf8(rest);
  }
  *rest = floe_bytes_skip(*rest, 1);
  return first;
}

// These append a code point. The encoding is UTF-8, or big-endian UTF-16 or UTF-32.
void floe_put_point(const floe_encoding *encoding, int32_t point, floe_buffer *text);
void floe_put_utf8(int32_t point, floe_buffer *text);
