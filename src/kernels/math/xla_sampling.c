#include "kernels/math/xla_sampling.h"

#include <math.h>

#include "kernels/math/special.h"
#include "tensor/convert.h"

// XLA first joins the seeds into one number of 64 bits, without extending their signs.
floe_philox floe_xla_scramble(const floe_tensor *seeds) {
  uint64_t mask = seeds->dtype == FLOE_INT32 ? UINT32_MAX : UINT64_MAX;
  uint64_t joined = ((uint64_t)floe_tensor_integer(seeds, 0) & mask) |
                    (uint64_t)floe_tensor_integer(seeds, 1) << 32;
  return floe_philox_scramble(joined & UINT32_MAX, joined >> 32);
}

// A bfloat16 is drawn as a float32.
double floe_xla_uniform(floe_philox *generator, floe_dtype dtype) {
  uint64_t word = floe_philox_word(generator);
  if (dtype == FLOE_FLOAT16) {
    return (double)(word & 0x3ff) * 0x1p-10;
  }
  if (dtype == FLOE_FLOAT64) {
    uint64_t bits = word | (uint64_t)floe_philox_word(generator) << 32;
    return (double)(bits >> 12) * 0x1p-52;
  }
  return (double)(word >> 9) * 0x1p-23;
}

// A bfloat16 is cut from a float32, not rounded.
static void store(floe_tensor *result, int64_t index, double value) {
  char *place = (char *)result->data + (size_t)index * floe_dtype_size(result->dtype);
  if (result->dtype != FLOE_BFLOAT16) {
    floe_convert(result->dtype, place, FLOE_FLOAT64, &value, 1);
    return;
  }
  uint32_t bits;
  memcpy(&bits, &(float){(float)value}, sizeof bits);
  *(uint16_t *)place = (uint16_t)(bits >> 16);
}

// The normal number within two deviations that a uniform one is the quantile of.
static double truncated_normal(double uniform) {
  return M_SQRT2 * floe_inverse_erf(erf(M_SQRT2) * (2 * uniform - 1));
}

// Normal numbers come in pairs, which are neighbours along this axis: the first of even size, or
// else the longest.
static int paired_axis(const floe_shape *shape) {
  int longest = 0;
  for (int axis = 0; axis < shape->rank; axis++) {
    if (shape->dims[axis] % 2 == 0) {
      return axis;
    }
    longest = shape->dims[axis] > shape->dims[longest] ? axis : longest;
  }
  return longest;
}

// Box and Muller's transform, on the slice at `first` and the next, each of `width` elements. The
// numbers of a second slice are drawn even where an odd axis has no room for it.
static void sample_slices(floe_philox *generator, int64_t first, int64_t width, bool has_second,
                          floe_tensor *result) {
  floe_philox radii = *generator;
  for (int64_t i = 0; i < width; i++) {
    floe_xla_uniform(generator, result->dtype);
  }
  for (int64_t i = first; i < first + width; i++) {
    double radius = sqrt(-2 * log(fmax(floe_xla_uniform(&radii, result->dtype), 1e-7F)));
    double angle = 2 * M_PI * floe_xla_uniform(generator, result->dtype);
    store(result, i, sin(angle) * radius);
    if (has_second) {
      store(result, i + width, cos(angle) * radius);
    }
  }
}

static void sample_normal(floe_philox *generator, floe_tensor *result) {
  const floe_shape *shape = result->shape.rank ? &result->shape : FLOE_SHAPE(1);
  int axis = paired_axis(shape);
  int64_t length = shape->dims[axis];
  int64_t width = floe_shape_span(shape, axis + 1, shape->rank);
  for (int64_t start = 0; start < result->count; start += length * width) {
    for (int64_t i = 0; i < length; i += 2) {
      sample_slices(generator, start + i * width, width, i + 1 < length, result);
    }
  }
}

void floe_xla_sample(floe_philox generator, floe_distribution distribution, floe_tensor *result) {
  if (distribution == FLOE_NORMAL) {
    sample_normal(&generator, result);
    return;
  }
  for (int64_t i = 0; i < result->count; i++) {
    double uniform = floe_xla_uniform(&generator, result->dtype);
    store(result, i, distribution == FLOE_UNIFORM ? uniform : truncated_normal(uniform));
  }
}
