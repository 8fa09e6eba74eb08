// An image file as one row of a model's input.

#pragma once

#include "tensor/tensor.h"

// What black and white become in a float input.
typedef struct floe_pixel_range {
  double low;
  double high;
} floe_pixel_range;

// Reads "LOW,HIGH". NULL gives 0 and 255.
FLOE_MUST_USE floe_status floe_pixel_range_parse(const char *text, floe_pixel_range *range);

// Whether a row of this shape can be an image: [height, width, channels], [channels, height, width]
// or a grey [height, width], any part of which may be unknown.
bool floe_shape_holds_image(const floe_shape *shape);

// Decodes `file` as tf.io.decode_image does, and resizes it to `shape` as tf.image.resize does. An
// integer type gets rounded values from 0 to 255.
FLOE_MUST_USE floe_status floe_image_decode(floe_bytes file, floe_dtype dtype,
                                            const floe_shape *shape, floe_pixel_range range,
                                            floe_tensor **image);
