#include "api/verify/difference.h"

#include <complex.h>
#include <float.h>
#include <math.h>

#include "tensor/convert.h"

// Sizes are counted by their binary exponents, which start here.
#define LOWEST_EXPONENT (DBL_MIN_EXP - DBL_MANT_DIG)
#define EXPONENT_COUNT (DBL_MAX_EXP - LOWEST_EXPONENT)

// Masks and no-data values, such as -1e9 and -9999, have at least this exponent, and stand apart
// from all smaller values by this many powers of two.
#define MASK_EXPONENT 10
#define MASK_GAP 6

// A difference may be this many times the noise that was seen, since that is from a few samples.
#define NOISE_MARGIN 4
// Noise widens the tolerance by at most this factor, or an unstable output would agree with any.
#define MOST_WIDENING 1000

static bool is_inexact(const floe_tensor *tensor) {
  return floe_dtype_is(tensor->dtype, FLOE_KIND_FLOAT | FLOE_KIND_COMPLEX);
}

static floe_bytes bytes_at(const floe_tensor *tensor, int64_t index) {
  if (tensor->dtype == FLOE_STRING) {
    return ((const floe_bytes *)tensor->data)[index];
  }
  size_t size = floe_dtype_size(tensor->dtype);
  return (floe_bytes){(const char *)tensor->data + (size_t)index * size, size};
}

static double _Complex number_at(const floe_tensor *tensor, int64_t index) {
  if (tensor->dtype == FLOE_FLOAT32) {
    return ((const float *)tensor->data)[index];
  }
  double _Complex number;
  floe_convert(FLOE_COMPLEX128, &number, tensor->dtype, bytes_at(tensor, index).data, 1);
  return number;
}

static double size_at(const floe_tensor *tensor, int64_t index) {
  return cabs(number_at(tensor, index));
}

double floe_element_distance(const floe_tensor *a, const floe_tensor *b, int64_t index) {
  if (floe_bytes_equal(bytes_at(a, index), bytes_at(b, index))) {
    return 0;
  }
  if (!floe_dtype_converts(a->dtype)) {
    return INFINITY;
  }
  double distance = cabs(number_at(a, index) - number_at(b, index));
  if (isnan(distance)) {
    return isnan(size_at(a, index)) && isnan(size_at(b, index)) ? 0 : INFINITY;
  }
  // Large integers that differ may be the same as doubles.
  return is_inexact(a) ? distance : fmax(distance, 1);
}

bool floe_tensors_are_alike(const floe_tensor *a, const floe_tensor *b) {
  return a->dtype == b->dtype && floe_shape_equal(&a->shape, &b->shape);
}

// How many of the counted values lie below any masks, which may well be the majority.
static int64_t count_unmasked(const int64_t *counts) {
  int64_t total = 0;
  int previous = 0;
  for (int i = 0; i < EXPONENT_COUNT; i++) {
    if (!counts[i]) {
      continue;
    }
    if (total && i + LOWEST_EXPONENT >= MASK_EXPONENT && i - previous > MASK_GAP) {
      break;
    }
    total += counts[i];
    previous = i;
  }
  return total;
}

// The median size of the expected values, rounded down to a power of two. Masks and what is not
// finite do not count. Nor does what is zero on either side: the other may hold a rounding error.
static double typical_size(const floe_tensor *expected, const floe_tensor *actual) {
  int64_t counts[EXPONENT_COUNT] = {0};
  for (int64_t i = 0; i < expected->count; i++) {
    double size = size_at(expected, i);
    if (isfinite(size) && size > 0 && number_at(actual, i) != 0) {
      counts[ilogb(size) - LOWEST_EXPONENT]++;
    }
  }
  int64_t left = floe_divide_up(count_unmasked(counts), 2);
  for (int i = 0; left > 0; i++) {
    left -= counts[i];
    if (left <= 0) {
      return ldexp(1, i + LOWEST_EXPONENT);
    }
  }
  return 0;
}

// A 16-bit float cannot come closer than its last place.
static double attainable(double tolerance, floe_dtype dtype) {
  if (tolerance > 0 && dtype == FLOE_FLOAT16) {
    return fmax(tolerance, 0x1p-10);
  }
  if (tolerance > 0 && dtype == FLOE_BFLOAT16) {
    return fmax(tolerance, 0x1p-7);
  }
  return tolerance;
}

// Below this size a float loses digits, and some kernels make it zero.
static double underflow_limit(floe_dtype dtype) {
  return dtype == FLOE_FLOAT64 || dtype == FLOE_COMPLEX128 ? DBL_MIN : FLT_MIN;
}

floe_difference floe_tensors_measure(const floe_tensor *expected, const floe_tensor *actual,
                                     double tolerance, const double *noise) {
  floe_difference difference = {.count = expected->count};
  if (!floe_tensors_are_alike(expected, actual)) {
    difference.largest = INFINITY;
    difference.mismatches = FLOE_MAX(expected->count, 1);
    return difference;
  }
  bool is_float = is_inexact(expected);
  double share = attainable(tolerance, expected->dtype);
  double scale = is_float ? typical_size(expected, actual) : 0;
  double least = tolerance > 0 ? underflow_limit(expected->dtype) : 0;
  for (int64_t i = 0; i < expected->count; i++) {
    double distance = floe_element_distance(expected, actual, i);
    double size = is_float ? size_at(expected, i) : 0;
    // An integer that rounding moves is a near tie, as in an ArgMax.
    double allowed = noise && tolerance > 0 ? noise[i] : 0;
    if (is_float) {
      double plain = share * (size + scale) + least;
      allowed = fmin(plain + NOISE_MARGIN * allowed, MOST_WIDENING * plain);
    }
    difference.largest = fmax(difference.largest, distance);
    difference.mismatches += isinf(distance) || distance > allowed;
    difference.finite += isfinite(size);
  }
  return difference;
}
