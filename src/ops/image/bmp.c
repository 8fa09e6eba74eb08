// Uncompressed BMP with 8, 24 or 32 bits a pixel. As in TensorFlow, 8 bits are a level of gray.

#include "ops/image/picture.h"

// Where the header keeps its fields.
enum {
  PIXELS_AT = 10,
  WIDTH_AT = 18,
  HEIGHT_AT = 22,
  BITS_AT = 28,
  LEAST_SIZE = 32
};

static int64_t field(floe_bytes file, size_t at) {
  int32_t value;
  memcpy(&value, file.data + at, sizeof value);
  return value;
}

static void convert_row(const uint8_t *source, int64_t stored, uint8_t *target,
                        const floe_picture *picture) {
  for (int64_t x = 0; x < picture->width; x++, source += stored, target += picture->channels) {
    for (int64_t i = 0; i < FLOE_MIN(picture->channels, 3); i++) {
      target[i] = source[stored == 1 ? 0 : 2 - i];
    }
    if (picture->channels == 4) {
      target[3] = stored == 4 ? source[3] : UINT8_MAX;
    }
  }
}

floe_status floe_decode_bmp(floe_bytes file, const floe_decoding *options, floe_arena *arena,
                            floe_picture *picture) {
  FLOE_REQUIRE(options->channels != 1, "a BMP cannot be asked for 1 channel");
  FLOE_REQUIRE(file.size >= LEAST_SIZE, "the BMP ends within its header");
  int64_t start = field(file, PIXELS_AT);
  int64_t height = field(file, HEIGHT_AT);
  int64_t bits = field(file, BITS_AT) & UINT16_MAX;
  int64_t stored = bits / 8;
  FLOE_REQUIRE(stored == 1 || stored == 3 || stored == 4,
               "the BMP has %" PRId64 " bits a pixel, not 8, 24 or 32", bits);
  *picture = (floe_picture){1, height < 0 ? -height : height, field(file, WIDTH_AT),
                            options->channels ? options->channels : stored, FLOE_UINT8};
  size_t size;
  FLOE_TRY(floe_picture_measure(picture, &size));
  int64_t row_size = floe_divide_up(picture->width * stored, 4) * 4;
  FLOE_REQUIRE(start >= 0 && start + row_size * picture->height == (int64_t)file.size,
               "the BMP has %zu bytes, but its header makes it %" PRId64, file.size,
               start + row_size * picture->height);
  FLOE_TRY(floe_picture_reserve(picture, arena));
  for (int64_t y = 0; y < picture->height; y++) {
    const uint8_t *source =
        (const uint8_t *)file.data + start + (height < 0 ? y : height - 1 - y) * row_size;
    convert_row(source, stored, picture->samples + y * picture->width * picture->channels, picture);
  }
  return FLOE_OK;
}
