#include "ops/image/picture.h"

#include "tensor/shape.h"

floe_status floe_picture_measure(const floe_picture *picture, size_t *size) {
  const floe_shape *shape =
      FLOE_SHAPE(picture->frames, picture->height, picture->width, picture->channels);
  int64_t bytes =
      floe_dim_multiply(floe_shape_count(shape), (int64_t)floe_dtype_size(picture->dtype));
  FLOE_REQUIRE(bytes > 0, "the image has no pixels");
  if (bytes > FLOE_MAX_DECOMPRESSED_BYTES) {
    return floe_fail(FLOE_LIMIT,
                     "an image of shape %s takes more than the %" PRId64 " bytes allowed",
                     floe_shape_show(shape).text, FLOE_MAX_DECOMPRESSED_BYTES);
  }
  *size = (size_t)bytes;
  return FLOE_OK;
}

floe_status floe_picture_reserve(floe_picture *picture, floe_arena *arena) {
  size_t size = 0;
  FLOE_TRY(floe_picture_measure(picture, &size));
  return FLOE_RESERVE(arena, picture->samples, size);
}
