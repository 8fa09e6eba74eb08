// Decoders of image files, which give the pixels that TensorFlow's do.

#pragma once

#include "base/arena.h"

// What the decoding ops ask for. Each decoder reads what concerns its format.
typedef struct floe_decoding {
  int64_t channels; // 0 for those of the file; else 1, 3 or 4.
  floe_dtype dtype; // Anything but uint8 makes a PNG's samples 16 bits wide.
  int64_t ratio;    // By which a JPEG shrinks: 1, 2, 4 or 8.
  bool fancy_upscaling;
  bool try_recover_truncated;
  float acceptable_fraction; // Of a truncated JPEG's rows.
  const char *dct_method;
  const int32_t *crop_window; // Of a JPEG: a top, a left, a height and a width; or NULL.
  bool expand_animations;     // Otherwise only an animation's first frame is decoded.
} floe_decoding;

// Samples as [frames, height, width, channels].
typedef struct floe_picture {
  int64_t frames;
  int64_t height;
  int64_t width;
  int64_t channels;
  floe_dtype dtype; // uint8 or uint16.
  uint8_t *samples;
} floe_picture;

// Fails if the samples would take more than FLOE_MAX_DECOMPRESSED_BYTES.
FLOE_MUST_USE floe_status floe_picture_measure(const floe_picture *picture, size_t *size);

// Finds room for the samples, which are not initialized.
FLOE_MUST_USE floe_status floe_picture_reserve(floe_picture *picture, floe_arena *arena);

// The samples belong to `arena`.
typedef floe_status floe_decoder(floe_bytes file, const floe_decoding *options, floe_arena *arena,
                                 floe_picture *picture);
FLOE_MUST_USE floe_decoder floe_decode_bmp;
FLOE_MUST_USE floe_decoder floe_decode_gif;
FLOE_MUST_USE floe_decoder floe_decode_jpeg;
FLOE_MUST_USE floe_decoder floe_decode_png;
FLOE_MUST_USE floe_decoder floe_decode_webp;

// Reads only the sizes.
FLOE_MUST_USE floe_status floe_measure_jpeg(floe_bytes file, floe_picture *picture);
