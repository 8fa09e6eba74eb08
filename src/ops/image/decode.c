// The ops that decode image files. As in TensorFlow, most take more formats than they are named
// for.

#include "ops/call.h"
#include "ops/image/picture.h"
#include "tensor/convert.h"

enum {
  JPEG = 1 << 0,
  PNG = 1 << 1,
  GIF = 1 << 2,
  BMP = 1 << 3,
  WEBP = 1 << 4
};

typedef struct {
  unsigned flag;
  const char *name;
  const char *magic;
  floe_decoder *decode;
} file_format;

static const file_format formats[] = {
    {JPEG, "JPEG", "\xff\xd8\xff", floe_decode_jpeg},
    {PNG, "PNG", "\x89PNG\r\n\x1a\n", floe_decode_png},
    {GIF, "GIF", "GIF8", floe_decode_gif},
    {BMP, "BMP", "BM", floe_decode_bmp},
    {WEBP, "WebP", "RIFF", floe_decode_webp},
};

typedef struct {
  unsigned formats;
  int rank;     // Of the result; or FLOE_UNKNOWN if that is 4 for a format that may be animated.
  int channels; // For an op that has no such attribute.
} decoder_variant;

static const floe_attr_field decoding_fields[] = {
    FLOE_FIELD(floe_decoding, channels),
    FLOE_FIELD(floe_decoding, ratio),
    FLOE_FIELD(floe_decoding, fancy_upscaling),
    FLOE_FIELD(floe_decoding, try_recover_truncated),
    FLOE_FIELD(floe_decoding, acceptable_fraction),
    FLOE_FIELD(floe_decoding, dct_method),
    FLOE_FIELD(floe_decoding, expand_animations),
    {0},
};

static floe_status prepare_decoding(floe_kernel *kernel) {
  const decoder_variant *variant = kernel->op->variant;
  floe_decoding *options = kernel->attrs;
  if (!options->dct_method) {
    options->dct_method = "";
    options->ratio = 1;
    options->acceptable_fraction = 1;
    options->fancy_upscaling = true;
  }
  options->dtype = kernel->out_types[0];
  options->channels = variant->channels ? variant->channels : options->channels;
  options->expand_animations |= variant->rank != FLOE_UNKNOWN;
  FLOE_REQUIRE(options->channels >= 0 && options->channels <= 4 && options->channels != 2,
               "'channels' must be 0, 1, 3 or 4, not %" PRId64, options->channels);
  FLOE_REQUIRE(options->ratio > 0 && 8 % options->ratio == 0,
               "'ratio' must be 1, 2, 4 or 8, not %" PRId64, options->ratio);
  FLOE_REQUIRE(!options->dct_method[0] || floe_text_equal(options->dct_method, "INTEGER_FAST") ||
                   floe_text_equal(options->dct_method, "INTEGER_ACCURATE"),
               "there is no DCT method '%s'", options->dct_method);
  return FLOE_OK;
}

static floe_status decode_shape(floe_call *call) {
  const decoder_variant *variant = call->kernel->op->variant;
  const floe_decoding *options = call->attrs;
  int rank = options->expand_animations ? variant->rank : 3;
  FLOE_TRY(floe_call_require_rank(call, 0, 0));
  FLOE_REQUIRE(call->in_count == 1 ||
                   floe_shape_compatible(floe_call_shape(call, 1), FLOE_SHAPE(4)),
               "'crop_window' must be four numbers");
  call->shapes[0] = (floe_shape){rank, {FLOE_UNKNOWN, FLOE_UNKNOWN, FLOE_UNKNOWN, FLOE_UNKNOWN}};
  if (rank > 0 && options->channels) {
    call->shapes[0].dims[rank - 1] = options->channels;
  }
  return FLOE_OK;
}

static void convert_samples(const floe_picture *picture, floe_tensor *image) {
  floe_convert(image->dtype, image->data, picture->dtype, picture->samples, image->count);
  if (image->dtype == FLOE_FLOAT32) {
    float scale = picture->dtype == FLOE_UINT8 ? 1.0F / UINT8_MAX : 1.0F / UINT16_MAX;
    for (int64_t i = 0; i < image->count; i++) {
      ((float *)image->data)[i] *= scale;
    }
  } else if (image->dtype != picture->dtype) {
    for (int64_t i = 0; i < image->count; i++) {
      ((uint16_t *)image->data)[i] *= 256;
    }
  }
}

static floe_status decode(floe_call *call) {
  const decoder_variant *variant = call->kernel->op->variant;
  floe_decoding options = *(const floe_decoding *)call->attrs;
  options.crop_window = call->in_count > 1 ? call->in[1]->data : NULL;
  floe_bytes file = *(const floe_bytes *)call->in[0]->data;
  const file_format *format = formats;
  while (!floe_bytes_starts_with(file, format->magic)) {
    format++;
    FLOE_REQUIRE(format < formats + FLOE_COUNT(formats),
                 "its %zu bytes are no JPEG, PNG, GIF, BMP or WebP", file.size);
  }
  FLOE_REQUIRE(variant->formats & format->flag, "it cannot decode a %s, but DecodeImage can",
               format->name);
  floe_picture picture;
  FLOE_TRY(format->decode(file, &options, floe_call_scratch(call), &picture));
  floe_shape shape = *FLOE_SHAPE(picture.frames, picture.height, picture.width, picture.channels);
  bool keeps_frames = variant->rank == FLOE_UNKNOWN
                          ? (format->flag & (GIF | WEBP)) && options.expand_animations
                          : variant->rank == 4;
  if (!keeps_frames) {
    FLOE_REQUIRE(picture.frames == 1,
                 "it cannot decode an animation, but DecodeGif and DecodeImage can");
    floe_shape_remove(&shape, 0);
  }
  FLOE_TRY(floe_call_allocate(call, 0, &shape));
  convert_samples(&picture, call->out[0]);
  return FLOE_OK;
}

static floe_status extract_shape(floe_call *call) {
  call->shapes[0] = *FLOE_SHAPE(3);
  return floe_call_require_rank(call, 0, 0);
}

static floe_status extract(floe_call *call) {
  floe_picture picture;
  FLOE_TRY(floe_measure_jpeg(*(const floe_bytes *)call->in[0]->data, &picture));
  const int64_t dims[] = {picture.height, picture.width, picture.channels};
  floe_convert(call->out[0]->dtype, call->out[0]->data, FLOE_INT64, dims, 3);
  return FLOE_OK;
}

#define DECODER(name, ...)                                                                         \
  {                                                                                                \
    name, decode_shape, decode, FLOE_OP_ANY_RANK, decoding_fields, prepare_decoding,               \
        &(const decoder_variant) {                                                                 \
      __VA_ARGS__                                                                                  \
    }                                                                                              \
  }

const floe_op floe_decode_image_ops[] = {
    DECODER("DecodeJpeg", JPEG | PNG | GIF | WEBP, 3),
    DECODER("DecodeAndCropJpeg", JPEG, 3),
    DECODER("DecodePng", JPEG | PNG | GIF | WEBP, 3),
    DECODER("DecodeGif", JPEG | PNG | GIF | WEBP, 4, 3),
    DECODER("DecodeBmp", BMP, 3),
    DECODER("DecodeWebP", JPEG | PNG | GIF | WEBP, 4),
    DECODER("DecodeImage", JPEG | PNG | GIF | BMP | WEBP, FLOE_UNKNOWN),
    {"ExtractJpegShape", extract_shape, extract, FLOE_OP_ANY_RANK},
    {0},
};
