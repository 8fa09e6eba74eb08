// WebP, through libwebp. As in TensorFlow, a still image keeps its own channels, and an animation
// always has four.

#include <webp/decode.h>
#include <webp/demux.h>

#include "ops/image/picture.h"

static floe_status fail_damaged(void) {
  return floe_fail(FLOE_INVALID, "the WebP cannot be decoded: it is damaged or truncated");
}

static floe_status decode_still(floe_bytes file, floe_arena *arena, floe_picture *picture) {
  size_t size = 0;
  FLOE_TRY(floe_picture_measure(picture, &size));
  FLOE_TRY(floe_picture_reserve(picture, arena));
  __auto_type decode = picture->channels == 4 ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
  int row_size = (int)(picture->width * picture->channels);
  return decode((const uint8_t *)file.data, file.size, picture->samples, size, row_size)
             ? FLOE_OK
             : fail_damaged();
}

static void delete_decoder(WebPAnimDecoder **decoder) {
  WebPAnimDecoderDelete(*decoder);
}

static floe_status decode_animation(floe_bytes file, bool takes_all_frames, floe_arena *arena,
                                    floe_picture *picture) {
  size_t frame_size = 0;
  FLOE_TRY(floe_picture_measure(picture, &frame_size)); // Before libwebp allocates its canvas.
  WebPData data = {(const uint8_t *)file.data, file.size};
  __attribute__((cleanup(delete_decoder))) WebPAnimDecoder *decoder =
      WebPAnimDecoderNew(&data, NULL);
  WebPAnimInfo facts;
  if (!decoder || !WebPAnimDecoderGetInfo(decoder, &facts) ||
      facts.canvas_width != picture->width || facts.canvas_height != picture->height) {
    return fail_damaged();
  }
  picture->frames = takes_all_frames ? facts.frame_count : 1;
  FLOE_TRY(floe_picture_reserve(picture, arena));
  for (int64_t frame = 0; frame < picture->frames; frame++) {
    uint8_t *canvas;
    int timestamp;
    if (!WebPAnimDecoderGetNext(decoder, &canvas, &timestamp)) {
      return fail_damaged();
    }
    memcpy(picture->samples + (size_t)frame * frame_size, canvas, frame_size);
  }
  return FLOE_OK;
}

floe_status floe_decode_webp(floe_bytes file, const floe_decoding *options, floe_arena *arena,
                             floe_picture *picture) {
  WebPBitstreamFeatures features;
  if (WebPGetFeatures((const uint8_t *)file.data, file.size, &features) != VP8_STATUS_OK) {
    return floe_fail(FLOE_INVALID, "it is a RIFF file, but no WebP or a damaged one");
  }
  int channels = features.has_alpha || features.has_animation ? 4 : 3;
  FLOE_REQUIRE(!options->channels || options->channels == channels,
               "the WebP has %d channels, and cannot give %" PRId64, channels, options->channels);
  FLOE_REQUIRE(options->dtype == FLOE_UINT8, "a WebP can give only uint8");
  *picture = (floe_picture){1, features.height, features.width, channels, FLOE_UINT8};
  if (features.has_animation) {
    return decode_animation(file, options->expand_animations, arena, picture);
  }
  return decode_still(file, arena, picture);
}
