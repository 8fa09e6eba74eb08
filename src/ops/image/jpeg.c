// JPEG, through libjpeg.

#include "ops/image/jpeg_errors.h"
#include "ops/image/picture.h"

// After jpeglib.h, which it needs.
#include <jerror.h>

typedef struct {
  struct jpeg_decompress_struct state;
  floe_jpeg_errors errors;
  struct jpeg_source_mgr source;
  const floe_decoding *options; // NULL if only the sizes are wanted.
  floe_arena *arena;
  floe_picture *picture;
} reader;

static void do_nothing(j_decompress_ptr state) {
  (void)state;
}

// The whole file was given at the start, so it is truncated. Where it ends within a block of
// pixels, the source still points at that block's start. TensorFlow then either stops at this row,
// or recovers by reading those bytes over and over in place of the missing ones.
static boolean run_out(j_decompress_ptr state) {
  static const JOCTET end[] = {0xFF, JPEG_EOI};
  const reader *jpeg = state->client_data;
  struct jpeg_source_mgr *source = state->src;
  bool recovers = jpeg->options && jpeg->options->try_recover_truncated;
  if (!recovers) {
    if (!source->bytes_in_buffer) {
      ERREXIT(state, JERR_INPUT_EOF);
    }
    return FALSE;
  }
  // libjpeg skips any number of 0xFF in search of a marker, so repeating those might never end.
  if (!source->bytes_in_buffer || source->next_input_byte[source->bytes_in_buffer - 1] == 0xFF) {
    source->next_input_byte = end;
    source->bytes_in_buffer = sizeof end;
  }
  return TRUE;
}

static void skip(j_decompress_ptr state, long count) {
  size_t size = count > 0 ? FLOE_MIN((size_t)count, state->src->bytes_in_buffer) : 0;
  state->src->next_input_byte += size;
  state->src->bytes_in_buffer -= size;
}

// Adobe's programs store CMYK inverted.
static void cmyk_to_rgb(const uint8_t *cmyk, bool is_inverted, int64_t count, uint8_t *rgb) {
  int flip = is_inverted ? 0 : 255;
  for (int64_t i = 0; i < count; i++) {
    for (int j = 0; j < 3; j++) {
      rgb[3 * i + j] = (uint8_t)((cmyk[4 * i + j] ^ flip) * (cmyk[4 * i + 3] ^ flip) / 255);
    }
  }
}

// Narrows the picture to the crop window, if there is one. libjpeg starts rows at the edge of a
// block, so `left` says how many pixels of each to drop.
static floe_status crop(reader *jpeg, size_t *left) {
  const int32_t *window = jpeg->options->crop_window;
  floe_picture *picture = jpeg->picture;
  *left = 0;
  if (!window) {
    return FLOE_OK;
  }
  FLOE_REQUIRE(window[0] >= 0 && window[1] >= 0 && window[2] > 0 && window[3] > 0 &&
                   window[2] <= picture->height - window[0] &&
                   window[3] <= picture->width - window[1],
               "'crop_window' does not lie within the image of %" PRId64 " by %" PRId64,
               picture->height, picture->width);
  JDIMENSION start = (JDIMENSION)window[1];
  jpeg_crop_scanline(&jpeg->state, &start, &(JDIMENSION){(JDIMENSION)window[3]});
  jpeg_skip_scanlines(&jpeg->state, (JDIMENSION)window[0]);
  *left = (size_t)window[1] - start;
  picture->height = window[2];
  picture->width = window[3];
  return FLOE_OK;
}

static floe_status blacken_missing_rows(const reader *jpeg, int64_t rows_read) {
  const floe_picture *picture = jpeg->picture;
  FLOE_REQUIRE(
      (float)rows_read / (float)picture->height >= FLOE_MIN(jpeg->options->acceptable_fraction, 1),
      "the JPEG is truncated: it has %" PRId64 " of %" PRId64 " rows", rows_read, picture->height);
  int64_t row_size = picture->width * picture->channels;
  memset(picture->samples + rows_read * row_size, 0,
         (size_t)((picture->height - rows_read) * row_size));
  return FLOE_OK;
}

static floe_status read_rows(reader *jpeg) {
  struct jpeg_decompress_struct *state = &jpeg->state;
  floe_picture *picture = jpeg->picture;
  size_t pixel_size = (size_t)state->output_components;
  size_t left;
  uint8_t *row;
  FLOE_TRY(FLOE_RESERVE(jpeg->arena, row, state->output_width * pixel_size));
  FLOE_TRY(crop(jpeg, &left));
  FLOE_TRY(floe_picture_reserve(picture, jpeg->arena));
  for (int64_t y = 0; y < picture->height; y++) {
    uint8_t *target = picture->samples + y * picture->width * picture->channels;
    if (!jpeg_read_scanlines(state, &row, 1)) {
      return blacken_missing_rows(jpeg, y);
    }
    if (state->out_color_space == JCS_CMYK) {
      cmyk_to_rgb(row + left * pixel_size, state->saw_Adobe_marker, picture->width, target);
    } else {
      memcpy(target, row + left * pixel_size, (size_t)picture->width * pixel_size);
    }
  }
  return FLOE_OK;
}

static floe_status read_image(reader *jpeg) {
  struct jpeg_decompress_struct *state = &jpeg->state;
  const floe_decoding *options = jpeg->options;
  floe_picture *picture = jpeg->picture;
  jpeg_create_decompress(state);
  state->src = &jpeg->source;
  FLOE_REQUIRE(jpeg_read_header(state, TRUE) == JPEG_HEADER_OK, "the JPEG ends within its header");
  *picture =
      (floe_picture){1, state->image_height, state->image_width, state->num_components, FLOE_UINT8};
  if (!options) {
    return FLOE_OK;
  }
  // A progressive image is held at its full size, whatever the ratio.
  size_t size;
  FLOE_TRY(floe_picture_measure(picture, &size));
  picture->channels = options->channels ? options->channels : FLOE_MIN(state->num_components, 3);
  FLOE_REQUIRE(picture->channels == 1 || picture->channels == 3,
               "a JPEG cannot give %" PRId64 " channels", picture->channels);
  bool is_cmyk = state->jpeg_color_space == JCS_CMYK || state->jpeg_color_space == JCS_YCCK;
  state->out_color_space = picture->channels == 1 ? JCS_GRAYSCALE : is_cmyk ? JCS_CMYK : JCS_RGB;
  state->do_fancy_upsampling = options->fancy_upscaling;
  state->scale_num = 1;
  state->scale_denom = (unsigned)options->ratio;
  state->dct_method =
      floe_text_equal(options->dct_method, "INTEGER_ACCURATE") ? JDCT_ISLOW : JDCT_IFAST;
  FLOE_REQUIRE(jpeg_start_decompress(state), "the JPEG ends before its last scan");
  picture->height = state->output_height;
  picture->width = state->output_width;
  return read_rows(jpeg);
}

static floe_status catch_errors(reader *jpeg) {
  if (setjmp(jpeg->errors.escape)) {
    char message[JMSG_LENGTH_MAX];
    jpeg->errors.manager.format_message((j_common_ptr)&jpeg->state, message);
    return floe_fail(FLOE_INVALID, "the JPEG cannot be decoded: %s", message);
  }
  return read_image(jpeg);
}

floe_status floe_decode_jpeg(floe_bytes file, const floe_decoding *options, floe_arena *arena,
                             floe_picture *picture) {
  reader jpeg = {
      .source = {(const JOCTET *)file.data, file.size, do_nothing, run_out, skip,
                 jpeg_resync_to_restart, do_nothing},
      .options = options,
      .arena = arena,
      .picture = picture,
  };
  jpeg.state.client_data = &jpeg;
  jpeg.state.err = floe_jpeg_errors_init(&jpeg.errors);
  floe_status status = catch_errors(&jpeg);
  jpeg_destroy_decompress(&jpeg.state);
  return status;
}

floe_status floe_measure_jpeg(floe_bytes file, floe_picture *picture) {
  return floe_decode_jpeg(file, NULL, NULL, picture);
}
