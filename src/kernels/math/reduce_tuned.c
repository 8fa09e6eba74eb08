// Vector loops that reduce float32: sums and the like, the search for an extreme, and softmax.

#include "kernels/math/reduce.h"

#include <float.h>

#include "kernels/math/softmax.h"
#include "kernels/vector_math.h"

// Independent running results, which hide the latency of an operation.
#define CHAINS 4

// One more reduction, for this file: the maximum of what is not NaN, which is one instruction.
#define LARGEST_NUMBER FLOE_REDUCTION_COUNT

FLOE_INLINE floe_floats identity_of(floe_reduction reduction) {
  const float identities[] = {0, 1, -INFINITY, INFINITY, -INFINITY};
  return floe_splat(identities[reduction]);
}

FLOE_INLINE floe_floats join(floe_reduction reduction, floe_floats so_far, floe_floats next) {
  switch (reduction) {
  case FLOE_REDUCE_SUM:
    return so_far + next;
  case FLOE_REDUCE_PRODUCT:
    return so_far * next;
  case FLOE_REDUCE_MAXIMUM:
    return floe_maximum(so_far, next);
  case FLOE_REDUCE_MINIMUM:
    return floe_minimum(so_far, next);
  default:
    return floe_larger(next, so_far);
  }
}

// The result in every lane.
FLOE_INLINE floe_floats join_lanes(floe_reduction reduction, floe_floats x) {
#if FLOE_LANES == 16
#define SWAP(n)                                                                                    \
  __builtin_shufflevector(x, x, n, 1 ^ n, 2 ^ n, 3 ^ n, 4 ^ n, 5 ^ n, 6 ^ n, 7 ^ n, 8 ^ n, 9 ^ n,  \
                          0xa ^ n, 11 ^ n, 12 ^ n, 13 ^ n, 14 ^ n, 15 ^ n)
  x = join(reduction, x, SWAP(8));
  x = join(reduction, x, SWAP(4));
#elif FLOE_LANES == 8
#define SWAP(n) __builtin_shufflevector(x, x, n, 1 ^ n, 2 ^ n, 3 ^ n, 4 ^ n, 5 ^ n, 6 ^ n, 7 ^ n)
  x = join(reduction, x, SWAP(4));
#else
#define SWAP(n) __builtin_shufflevector(x, x, n, 1 ^ n, 2 ^ n, 3 ^ n)
#endif
  x = join(reduction, x, SWAP(2));
  return join(reduction, x, SWAP(1));
}

FLOE_INLINE floe_floats pad(floe_floats value, int64_t count, floe_floats padding) {
  return floe_select(floe_lane_numbers() < (int32_t)count, value, padding);
}

// Reduces the values times `sign`, into every lane.
FLOE_INLINE floe_floats fold(floe_reduction reduction, const float *in, int64_t count, float sign) {
  const floe_floats identity = identity_of(reduction);
  floe_floats result = identity;
  int64_t i = 0;
  if (count >= CHAINS * FLOE_LANES) {
    floe_floats chains[CHAINS] = {identity, identity, identity, identity};
    for (; i + CHAINS * FLOE_LANES <= count; i += CHAINS * FLOE_LANES) {
      FLOE_UNROLL
      for (int k = 0; k < CHAINS; k++) {
        chains[k] = join(reduction, chains[k], sign * floe_load(in + i + k * FLOE_LANES));
      }
    }
    result = join(reduction, join(reduction, chains[0], chains[1]),
                  join(reduction, chains[2], chains[3]));
  }
  for (; i + FLOE_LANES <= count; i += FLOE_LANES) {
    result = join(reduction, result, sign * floe_load(in + i));
  }
  if (i < count) {
    floe_floats rest = sign * floe_load_part(in + i, count - i);
    result = join(reduction, result, pad(rest, count - i, identity));
  }
  return join_lanes(reduction, result);
}

FLOE_INLINE void fold_columns(floe_reduction reduction, float *out, const float *in, int64_t rows,
                              int64_t width, int64_t stride) {
  const floe_floats identity = identity_of(reduction);
  int64_t i = 0;
  for (; i + CHAINS * FLOE_LANES <= width; i += CHAINS * FLOE_LANES) {
    floe_floats chains[CHAINS] = {identity, identity, identity, identity};
    for (int64_t row = 0; row < rows; row++) {
      FLOE_UNROLL
      for (int k = 0; k < CHAINS; k++) {
        chains[k] = join(reduction, chains[k], floe_load(in + row * stride + i + k * FLOE_LANES));
      }
    }
    memcpy(out + i, chains, sizeof chains);
  }
  for (; i < width; i += FLOE_LANES) {
    int64_t count = FLOE_MIN(FLOE_LANES, width - i);
    floe_floats result = identity;
    for (int64_t row = 0; row < rows; row++) {
      result = join(reduction, result, floe_load_part(in + row * stride + i, count));
    }
    floe_store_part(out + i, result, count);
  }
}

#define DEFINE_FOLDS(name, reduction)                                                              \
  static void name##_rows(void *out, const void *in, int64_t rows, int64_t length) {               \
    for (int64_t row = 0; row < rows; row++) {                                                     \
      ((float *)out)[row] = fold(reduction, (const float *)in + row * length, length, 1)[0];       \
    }                                                                                              \
  }                                                                                                \
  static void name##_columns(void *out, const void *in, int64_t rows, int64_t width,               \
                             int64_t stride) {                                                     \
    fold_columns(reduction, out, in, rows, width, stride);                                         \
  }

DEFINE_FOLDS(sum, FLOE_REDUCE_SUM)
DEFINE_FOLDS(product, FLOE_REDUCE_PRODUCT)
DEFINE_FOLDS(maximum, FLOE_REDUCE_MAXIMUM)
DEFINE_FOLDS(minimum, FLOE_REDUCE_MINIMUM)

void FLOE_TUNED(floe_tune_reducer)(floe_reduction reduction, floe_reducer *reducer) {
  static const floe_reducer tuned[FLOE_REDUCTION_COUNT] = {
      {.fold_rows = sum_rows, .fold_columns = sum_columns},
      {.fold_rows = product_rows, .fold_columns = product_columns},
      {.fold_rows = maximum_rows, .fold_columns = maximum_columns},
      {.fold_rows = minimum_rows, .fold_columns = minimum_columns},
  };
  reducer->fold_rows = tuned[reduction].fold_rows;
  reducer->fold_columns = tuned[reduction].fold_columns;
}

int64_t FLOE_TUNED(floe_find_extreme)(const float *values, int64_t count, float sign) {
  float largest = fold(LARGEST_NUMBER, values, count, sign)[0];
  if (largest <= -FLT_MAX) {
    return 0;
  }
  float extreme = sign * largest;
  int64_t i = 0;
  while (i + FLOE_LANES < count && !floe_any_lane(floe_load(values + i) == extreme)) {
    i += FLOE_LANES;
  }
  while (i + 1 < count && values[i] != extreme) {
    i++;
  }
  return i;
}

FLOE_INLINE void softmax_row(float *out, const float *in, int64_t length, bool is_logarithm) {
  floe_floats largest = fold(LARGEST_NUMBER, in, length, 1);
  int64_t whole = length - length % FLOE_LANES;
  floe_floats sum = floe_splat(0);
  // In parts, so that a long row loses no digits.
  for (int64_t i = 0; i < whole;) {
    floe_floats part = floe_splat(0);
    for (int64_t end = FLOE_MIN(whole, i + 64 * FLOE_LANES); i < end; i += FLOE_LANES) {
      floe_floats shifted = floe_load(in + i) - largest;
      floe_floats power = floe_exp(shifted);
      floe_store(out + i, is_logarithm ? shifted : power);
      part += power;
    }
    sum += part;
  }
  floe_floats rest = floe_splat(0);
  if (whole < length) {
    floe_floats shifted = floe_load_part(in + whole, length - whole) - largest;
    floe_floats power = pad(floe_exp(shifted), length - whole, floe_splat(0));
    rest = is_logarithm ? shifted : power;
    sum += power;
  }
  sum = join_lanes(FLOE_REDUCE_SUM, sum);
  floe_floats scale = is_logarithm ? floe_splat(1) : 1 / sum;
  floe_floats offset = is_logarithm ? floe_log(sum) : floe_splat(0);
  for (int64_t i = 0; i < whole; i += FLOE_LANES) {
    floe_store(out + i, floe_load(out + i) * scale - offset);
  }
  if (whole < length) {
    floe_store_part(out + whole, rest * scale - offset, length - whole);
  }
}

void FLOE_TUNED(floe_softmax_rows)(float *out, const float *in, int64_t rows, int64_t length,
                                   bool is_logarithm) {
  for (int64_t start = 0; start < rows * length; start += length) {
    if (is_logarithm) {
      softmax_row(out + start, in + start, length, true);
    } else {
      softmax_row(out + start, in + start, length, false);
    }
  }
}
