#include "api/image.h"

#include <math.h>

#include "base/decimal.h"
#include "floe/op.h"
#include "tensor/convert.h"

#define WHITE 255.0

floe_status floe_pixel_range_parse(const char *text, floe_pixel_range *range) {
  *range = (floe_pixel_range){0, WHITE};
  if (!text) {
    return FLOE_OK;
  }
  const char *comma = strchr(text, ',');
  FLOE_REQUIRE(comma &&
                   floe_decimal_parse((floe_bytes){text, (size_t)(comma - text)}, &range->low) &&
                   floe_decimal_parse(floe_bytes_of(comma + 1), &range->high) &&
                   isfinite(range->high - range->low) && range->low != range->high,
               "'%s' is no range of pixels such as 0,1 or -1,1", text);
  return FLOE_OK;
}

static bool is_channel_count(int64_t dim) {
  return dim == 1 || dim == 3 || dim == 4;
}

static bool has_channels_first(const floe_shape *shape) {
  return shape->rank == 3 && is_channel_count(shape->dims[0]) && !is_channel_count(shape->dims[2]);
}

bool floe_shape_holds_image(const floe_shape *shape) {
  if (shape->rank == 2) {
    // [width, channels] is what is left of an input that has no batch axis.
    return !is_channel_count(shape->dims[1]);
  }
  return shape->rank < 0 || has_channels_first(shape) ||
         (shape->rank == 3 && (shape->dims[2] < 0 || is_channel_count(shape->dims[2])));
}

// The height, the width and the channels that `shape` asks for.
static floe_shape channels_last(const floe_shape *shape) {
  const int64_t *dims = shape->dims;
  if (shape->rank < 0) {
    return *FLOE_SHAPE(FLOE_UNKNOWN, FLOE_UNKNOWN, 3);
  }
  if (shape->rank == 2) {
    return *FLOE_SHAPE(dims[0], dims[1], 1);
  }
  if (has_channels_first(shape)) {
    return *FLOE_SHAPE(dims[1], dims[2], dims[0]);
  }
  return *FLOE_SHAPE(dims[0], dims[1], dims[2] < 0 ? 3 : dims[2]);
}

static floe_status decode(floe_bytes file, int64_t channels, floe_tensor **pixels) {
  static const char *const channel_settings[] = {
      [1] = "channels=1", [3] = "channels=3", [4] = "channels=4"};
  const char *attributes[] = {channel_settings[channels], "expand_animations=false", NULL};
  FLOE_SCOPED_TENSOR(contents);
  FLOE_TRY(floe_tensor_from(FLOE_STRING, FLOE_SCALAR, &file, &contents));
  floe_status status = floe_op_evaluate("DecodeImage", attributes, &contents, 1, pixels, 1);
  // The error names a node, which is none of the user's.
  const char *node = "(DecodeImage): ";
  const char *found = strstr(floe_status_message(status), node);
  if (!found) {
    return status;
  }
  floe_status cause = floe_fail(floe_status_code(status), "%s", found + strlen(node));
  floe_status_free(status);
  return cause;
}

// The result is float32 [1, height, width, channels].
static floe_status resize(floe_tensor *pixels, const floe_shape *wanted, floe_tensor **resized) {
  FLOE_SCOPED_TENSOR(batch);
  FLOE_SCOPED_TENSOR(size);
  const int64_t *dims = pixels->shape.dims;
  int32_t sides[2];
  for (int axis = 0; axis < 2; axis++) {
    int64_t side = wanted->dims[axis] < 0 ? dims[axis] : wanted->dims[axis];
    sides[axis] = (int32_t)FLOE_MIN(side, INT32_MAX);
  }
  FLOE_TRY(floe_tensor_view(pixels, 0, FLOE_SHAPE(1, dims[0], dims[1], dims[2]), &batch));
  FLOE_TRY(floe_tensor_from(FLOE_INT32, FLOE_SHAPE(2), sides, &size));
  return floe_op_evaluate("ResizeBilinear", (const char *[]){"half_pixel_centers=true", NULL},
                          (floe_tensor *[]){batch, size}, 2, resized, 1);
}

static floe_status move_channels_first(floe_tensor **batch) {
  FLOE_SCOPED_TENSOR(source);
  FLOE_SCOPED_TENSOR(order);
  FLOE_TRY(floe_tensor_from(FLOE_INT32, FLOE_SHAPE(4), (int32_t[]){0, 3, 1, 2}, &order));
  source = *batch;
  return floe_op_evaluate("Transpose", NULL, (floe_tensor *[]){source, order}, 2, batch, 1);
}

static floe_status adjust_values(floe_tensor **batch, floe_dtype dtype, floe_pixel_range range) {
  void *data;
  FLOE_TRY(floe_tensor_make_writable(batch, &data));
  float *values = data;
  int64_t count = (*batch)->count;
  if (!floe_dtype_is(dtype, FLOE_KIND_FLOAT)) {
    for (int64_t i = 0; i < count; i++) {
      values[i] = rintf(values[i]);
    }
    return FLOE_OK;
  }
  float divisor = (float)(WHITE / (range.high - range.low));
  float low = (float)range.low;
  for (int64_t i = 0; i < count; i++) {
    values[i] = values[i] / divisor + low;
  }
  return FLOE_OK;
}

floe_status floe_image_decode(floe_bytes file, floe_dtype dtype, const floe_shape *shape,
                              floe_pixel_range range, floe_tensor **image) {
  floe_dtype storage = floe_dtype_storage(dtype);
  bool holds_bytes = floe_dtype_is(storage, FLOE_KIND_INTEGER) && storage != FLOE_INT8;
  FLOE_REQUIRE(
      floe_shape_holds_image(shape) && (holds_bytes || floe_dtype_is(dtype, FLOE_KIND_FLOAT)),
      "an image does not fit into %s %s", floe_dtype_name(dtype), floe_shape_show(shape).text);
  FLOE_REQUIRE(!holds_bytes || (range.low == 0 && range.high == WHITE),
               "the pixels of a %s input range from 0 to 255", floe_dtype_name(dtype));
  FLOE_SCOPED_TENSOR(pixels);
  FLOE_SCOPED_TENSOR(batch);
  FLOE_SCOPED_TENSOR(converted);
  floe_shape wanted = channels_last(shape);
  FLOE_TRY(decode(file, wanted.dims[2], &pixels));
  FLOE_TRY(resize(pixels, &wanted, &batch));
  if (has_channels_first(shape)) {
    FLOE_TRY(move_channels_first(&batch));
  }
  FLOE_TRY(adjust_values(&batch, dtype, range));
  FLOE_TRY(floe_tensor_convert(batch, dtype, &converted));
  floe_shape row = converted->shape;
  floe_shape_remove(&row, 0);
  row.rank = shape->rank == 2 ? 2 : 3;
  return floe_tensor_view(converted, 0, &row, image);
}
