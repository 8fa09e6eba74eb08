// Conversions between RGB and HSV, and adjustments of hue, saturation and contrast.

#include <math.h>

#include "ops/call.h"
#include "tensor/convert.h"

// Pixels that are converted to double precision at a time.
#define CHUNK 256

typedef struct {
  void (*change)(double pixel[3], double amount);
} recoloring;

static void to_hsv(double pixel[3], double amount) {
  (void)amount;
  double red = pixel[0];
  double green = pixel[1];
  double blue = pixel[2];
  double value = FLOE_MAX(red, FLOE_MAX(green, blue));
  double range = value - FLOE_MIN(red, FLOE_MIN(green, blue));
  double sixths; // Of the colour circle, from red.
  if (red == value) {
    sixths = (green - blue) / range;
  } else if (green == value) {
    sixths = (blue - red) / range + 2;
  } else {
    sixths = (red - green) / range + 4;
  }
  double hue = sixths < 0 ? sixths / 6 + 1 : sixths / 6;
  pixel[0] = range > 0 ? hue : 0;
  pixel[1] = value > 0 ? range / value : 0;
  pixel[2] = value;
}

// How much of a primary there is in the pure colour of a hue.
static double share(double hue, int primary) {
  double amount = primary ? 2 - fabs(6 * hue - 2 * primary) : fabs(6 * hue - 3) - 1;
  return FLOE_MAX(0, FLOE_MIN(1, amount));
}

static void to_rgb(double pixel[3], double amount) {
  (void)amount;
  double hue = pixel[0];
  double saturation = pixel[1];
  double value = pixel[2];
  for (int i = 0; i < 3; i++) {
    pixel[i] = (1 - saturation + saturation * share(hue, i)) * value;
  }
}

// Keeps the smallest and the largest primary, whatever their signs.
static void turn_hue(double pixel[3], double amount) {
  double least = FLOE_MIN(pixel[0], FLOE_MIN(pixel[1], pixel[2]));
  to_hsv(pixel, 0);
  double hue = pixel[0] + amount;
  double range = pixel[2] - least;
  for (int i = 0; i < 3; i++) {
    pixel[i] = least + range * share(hue - floor(hue), i);
  }
}

static void scale_saturation(double pixel[3], double amount) {
  to_hsv(pixel, 0);
  pixel[1] = FLOE_MAX(0, FLOE_MIN(1, pixel[1] * amount));
  to_rgb(pixel, 0);
}

// An adjustment has a scalar operand, and wants whole images.
static floe_status adjust_shape(floe_call *call) {
  const floe_shape *shape = floe_call_shape(call, 0);
  FLOE_REQUIRE(shape->rank >= 3, "images must have rank 3 or more, not shape %s",
               floe_shape_show(shape).text);
  FLOE_TRY(floe_call_require_rank(call, 1, 0));
  return floe_shape_of_first(call);
}

static floe_status recolor_shape(floe_call *call) {
  floe_shape *shape = &call->shapes[0];
  if (call->in_count > 1) {
    FLOE_TRY(adjust_shape(call));
  } else {
    FLOE_TRY(floe_shape_of_first(call));
  }
  FLOE_REQUIRE(shape->rank > 0 && floe_dim_compatible(shape->dims[shape->rank - 1], 3),
               "shape %s does not end with 3 channels", floe_shape_show(shape).text);
  shape->dims[shape->rank - 1] = 3;
  return FLOE_OK;
}

static floe_status recolor(floe_call *call) {
  const recoloring *variant = call->kernel->op->variant;
  const floe_tensor *images = call->in[0];
  double amount = call->in_count > 1 ? floe_tensor_number(call->in[1], 0) : 0;
  double values[3 * CHUNK];
  for (int64_t done = 0; done < images->count; done += 3 * CHUNK) {
    int64_t count = FLOE_MIN(images->count - done, 3 * CHUNK);
    size_t start = (size_t)done * floe_dtype_size(images->dtype);
    floe_convert(FLOE_FLOAT64, values, images->dtype, (const char *)images->data + start, count);
    for (int64_t i = 0; i < count; i += 3) {
      variant->change(values + i, amount);
    }
    floe_convert(images->dtype, (char *)call->out[0]->data + start, FLOE_FLOAT64, values, count);
  }
  return FLOE_OK;
}

static floe_status adjust_contrast(floe_call *call) {
  const floe_shape *shape = floe_call_shape(call, 0);
  int64_t channels = shape->dims[shape->rank - 1];
  int64_t size = floe_shape_span(shape, shape->rank - 3, shape->rank);
  int64_t pixels = size / channels;
  float factor = *(const float *)call->in[1]->data;
  for (int64_t start = 0; start < call->in[0]->count; start += size) {
    const float *source = (const float *)call->in[0]->data + start;
    float *target = (float *)call->out[0]->data + start;
    for (int64_t channel = 0; channel < channels; channel++) {
      double sum = 0;
      for (int64_t i = channel; i < size; i += channels) {
        sum += source[i];
      }
      float mean = (float)(sum / (double)pixels);
      for (int64_t i = channel; i < size; i += channels) {
        target[i] = (source[i] - mean) * factor + mean;
      }
    }
  }
  return FLOE_OK;
}

#define RECOLOR(name, change)                                                                      \
  {                                                                                                \
    name, recolor_shape, recolor, FLOE_OP_IN_PLACE, NULL, NULL, &(const recoloring) {              \
      change                                                                                       \
    }                                                                                              \
  }

const floe_op floe_color_ops[] = {
    RECOLOR("RGBToHSV", to_hsv),
    RECOLOR("HSVToRGB", to_rgb),
    RECOLOR("AdjustHue", turn_hue),
    RECOLOR("AdjustSaturation", scale_saturation),
    {"AdjustContrastv2", adjust_shape, adjust_contrast, FLOE_OP_WIDENS | FLOE_OP_IN_PLACE},
    {0},
};
