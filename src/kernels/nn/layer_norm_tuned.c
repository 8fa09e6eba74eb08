// A few rows go through each of the three passes together, which hides the latency of their sums.

#include "kernels/nn/layer_norm.h"

#include "kernels/gemm/epilogue_tuned.h"

#define ROWS 4
// A row is summed in parts of this length, and those in double precision, so that a long row loses
// no digits.
#define PART (64 * FLOE_LANES)

// Adds each row's first `length` distances from its center, or their squares, to its total.
FLOE_INLINE void add_part(int rows, bool squares, const float *input, int64_t stride,
                          int64_t length, const float centers[ROWS], double totals[ROWS]) {
  floe_floats sums[ROWS] = {0};
  int64_t i = 0;
  for (; i + FLOE_LANES <= length; i += FLOE_LANES) {
    FLOE_UNROLL
    for (int row = 0; row < rows; row++) {
      floe_floats value = floe_load(input + row * stride + i) - centers[row];
      sums[row] += squares ? value * value : value;
    }
  }
  floe_ints is_inside = floe_lane_numbers() < (int32_t)(length - i);
  FLOE_UNROLL
  for (int row = 0; row < rows; row++) {
    floe_floats value = floe_load_part(input + row * stride + i, length - i) - centers[row];
    sums[row] += floe_select(is_inside, squares ? value * value : value, floe_splat(0));
    totals[row] += floe_sum_lanes(sums[row]);
  }
}

// The mean of each row's distances from its center, or of their squares.
FLOE_INLINE void average(int rows, bool squares, const float *input, int64_t length,
                         const float centers[ROWS], float means[ROWS]) {
  double totals[ROWS] = {0};
  for (int64_t i = 0; i < length; i += PART) {
    add_part(rows, squares, input + i, length, FLOE_MIN(length - i, PART), centers, totals);
  }
  FLOE_UNROLL
  for (int row = 0; row < rows; row++) {
    means[row] = (float)(totals[row] / (double)length);
  }
}

FLOE_INLINE void scale_vectors(int rows, const floe_layer_norm *norm, int64_t start, int64_t column,
                               int64_t count, const float means[ROWS], const float scales[ROWS]) {
  floe_floats gain = norm->gain ? floe_load_lanes(norm->gain + column, count) : floe_splat(1);
  floe_floats offset = norm->offset ? floe_load_lanes(norm->offset + column, count) : floe_splat(0);
  FLOE_UNROLL
  for (int row = 0; row < rows; row++) {
    int64_t at = start + row * norm->length + column;
    floe_floats value = (floe_load_lanes(norm->input + at, count) - means[row]) * scales[row];
    floe_store_lanes(norm->output + at, value * gain + offset, count);
  }
}

FLOE_INLINE void normalize(int rows, const floe_layer_norm *norm, int64_t first) {
  static const float zeros[ROWS] = {0};
  int64_t start = first * norm->length;
  float means[ROWS] = {0};
  float scales[ROWS];
  if (norm->is_centered) {
    average(rows, false, norm->input + start, norm->length, zeros, means);
  }
  average(rows, true, norm->input + start, norm->length, means, scales);
  FLOE_UNROLL
  for (int row = 0; row < rows; row++) {
    scales[row] = 1 / sqrtf(scales[row] + norm->epsilon);
  }
  int64_t i = 0;
  for (; i + FLOE_LANES <= norm->length; i += FLOE_LANES) {
    scale_vectors(rows, norm, start, i, FLOE_LANES, means, scales);
  }
  if (i < norm->length) {
    scale_vectors(rows, norm, start, i, norm->length - i, means, scales);
  }
}

void FLOE_TUNED(floe_normalize_rows)(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const floe_layer_norm norm = *(const floe_layer_norm *)argument;
  for (; begin + ROWS <= end; begin += ROWS) {
    normalize(ROWS, &norm, begin);
  }
  for (; begin < end; begin++) {
    normalize(1, &norm, begin);
  }
}
