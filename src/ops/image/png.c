// PNG, through libpng.

#include <png.h>

#include "ops/image/picture.h"

typedef struct {
  png_structp state;
  png_infop info;
  floe_bytes rest;
  floe_status failure;
} reader;

static void escape(png_structp state, png_const_charp message) {
  reader *png = png_get_error_ptr(state);
  png->failure = floe_fail(FLOE_INVALID, "the PNG cannot be decoded: %s", message);
  png_longjmp(state, 1);
}

static void keep_quiet(png_structp state, png_const_charp message) {
  (void)state;
  (void)message;
}

static void supply(png_structp state, png_bytep target, size_t size) {
  reader *png = png_get_io_ptr(state);
  if (size > png->rest.size) {
    png_error(state, "it is truncated");
  }
  floe_copy(target, png->rest.data, size);
  png->rest = floe_bytes_skip(png->rest, size);
}

// Tells libpng how to get from the file's samples to those asked for.
static void choose_format(const reader *png, const floe_decoding *options, floe_picture *picture) {
  png_structp state = png->state;
  int type = png_get_color_type(state, png->info);
  int depth = png_get_bit_depth(state, png->info);
  bool has_key = png_get_valid(state, png->info, PNG_INFO_tRNS);
  int own_channels =
      type == PNG_COLOR_TYPE_PALETTE ? 3 + has_key : png_get_channels(state, png->info);
  picture->channels = options->channels ? options->channels : own_channels;
  if (picture->channels % 2) {
    png_set_strip_alpha(state);
  } else if (has_key) {
    png_set_tRNS_to_alpha(state);
  } else if (!(type & PNG_COLOR_MASK_ALPHA)) {
    png_set_add_alpha(state, (1U << depth) - 1, PNG_FILLER_AFTER);
  }
  if (type == PNG_COLOR_TYPE_PALETTE) {
    png_set_palette_to_rgb(state);
  } else if (depth < 8) {
    png_set_expand_gray_1_2_4_to_8(state);
  }
  if (picture->channels >= 3) {
    png_set_gray_to_rgb(state);
  } else if (type & PNG_COLOR_MASK_COLOR) {
    png_set_rgb_to_gray(state, PNG_ERROR_ACTION_NONE, 0.299, 0.587);
  }
  if (picture->dtype == FLOE_UINT8) {
    png_set_strip_16(state);
  }
  png_set_swap(state);
}

// In place, so that 255 becomes 65535.
static void widen(uint8_t *row, size_t count) {
  while (count--) {
    row[2 * count + 1] = row[2 * count] = row[count];
  }
}

static floe_status read_image(reader *png, const floe_decoding *options, floe_arena *arena,
                              floe_picture *picture) {
  png_set_read_fn(png->state, png, supply);
  png_read_info(png->state, png->info);
  *picture = (floe_picture){1, png_get_image_height(png->state, png->info),
                            png_get_image_width(png->state, png->info),
                            .dtype = options->dtype == FLOE_UINT8 ? FLOE_UINT8 : FLOE_UINT16};
  choose_format(png, options, picture);
  FLOE_TRY(floe_picture_reserve(picture, arena));
  int passes = png_set_interlace_handling(png->state);
  png_read_update_info(png->state, png->info);
  size_t samples = (size_t)(picture->width * picture->channels);
  size_t row_size = samples * floe_dtype_size(picture->dtype);
  size_t given = png_get_rowbytes(png->state, png->info);
  FLOE_REQUIRE(given == row_size || given == samples, "the PNG cannot give %" PRId64 " channels",
               picture->channels);
  for (int64_t i = 0; i < passes * picture->height; i++) {
    png_read_row(png->state, picture->samples + (size_t)(i % picture->height) * row_size, NULL);
  }
  png_read_end(png->state, NULL);
  for (int64_t i = 0; given < row_size && i < picture->height; i++) {
    widen(picture->samples + (size_t)i * row_size, samples);
  }
  return FLOE_OK;
}

static floe_status catch_errors(reader *png, const floe_decoding *options, floe_arena *arena,
                                floe_picture *picture) {
  if (setjmp(png_jmpbuf(png->state))) {
    return png->failure;
  }
  return read_image(png, options, arena, picture);
}

floe_status floe_decode_png(floe_bytes file, const floe_decoding *options, floe_arena *arena,
                            floe_picture *picture) {
  reader png = {.rest = file};
  png.state = png_create_read_struct(PNG_LIBPNG_VER_STRING, &png, escape, keep_quiet);
  png.info = png_create_info_struct(png.state);
  floe_status status = png.info ? catch_errors(&png, options, arena, picture) : floe_no_memory();
  png_destroy_read_struct(&png.state, &png.info, NULL);
  return status;
}
