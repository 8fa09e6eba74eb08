#include "base/base64.h"

#define NO_DIGIT 0xff

static const char *const alphabets[] = {
    [FLOE_BASE64_STANDARD] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
    [FLOE_BASE64_WEB_SAFE] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_",
};

void floe_base64_encode(floe_buffer *text, floe_bytes bytes, floe_base64_alphabet alphabet,
                        bool pads) {
  size_t count = (8 * bytes.size + 5) / 6;
  char *digits = floe_buffer_extend(text, count);
  for (size_t i = 0; digits && i < count; i++) {
    size_t bit = 6 * i;
    const uint8_t *pair = (const uint8_t *)bytes.data + bit / 8;
    int bits = pair[0] << 8 | (bit / 8 + 1 < bytes.size ? pair[1] : 0);
    digits[i] = alphabets[alphabet][bits >> (10 - bit % 8) & 63];
  }
  if (pads) {
    floe_buffer_append(text, "===", -count % 4);
  }
}

floe_status floe_base64_decode(floe_buffer *bytes, floe_bytes text, floe_base64_alphabet alphabet) {
  if (text.size % 4 == 0) {
    text.size -= floe_bytes_ends_with(text, "=") + floe_bytes_ends_with(text, "==");
  }
  FLOE_REQUIRE(text.size % 4 != 1, "base64 cannot have %zu characters", text.size);
  uint8_t values[256];
  memset(values, NO_DIGIT, sizeof values);
  for (uint8_t value = 0; value < 64; value++) {
    values[(uint8_t)alphabets[alphabet][value]] = value;
  }
  char *target = floe_buffer_extend(bytes, text.size * 6 / 8);
  if (!target) {
    return floe_no_memory();
  }
  unsigned bits = 0;
  for (size_t i = 0; i < text.size; i++) {
    uint8_t value = values[(uint8_t)text.data[i]];
    FLOE_REQUIRE(value != NO_DIGIT, "byte %zu is not of %sbase64", i,
                 alphabet == FLOE_BASE64_WEB_SAFE ? "web-safe " : "");
    bits = bits << 6 | value;
    if (i % 4) {
      *target++ = (char)(bits >> (6 - 2 * (i % 4)));
    }
  }
  return FLOE_OK;
}
