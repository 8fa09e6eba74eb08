// Filling panels, and the dot products that need none.

#include "kernels/gemm/panel.h"

#include "kernels/simd.h"

#define DOTS 4

void FLOE_TUNED(floe_panel_fill)(void *target, int64_t target_stride, const void *source,
                                 int64_t source_stride, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; row++) {
    const void *from = floe_skip_floats(source, row * source_stride);
    float *to = (float *)target + row * target_stride;
    for (int64_t i = 0; i < columns; i += FLOE_LANES) {
      floe_store(to + i,
                 floe_load_part(floe_skip_floats(from, i), FLOE_MIN(columns - i, FLOE_LANES)));
    }
  }
}

FLOE_INLINE void transpose_square(float *target, int64_t target_stride, const void *source,
                                  int64_t source_stride, int64_t rows, int64_t columns) {
  floe_floats square[FLOE_LANES];
  FLOE_UNROLL
  for (int i = 0; i < FLOE_LANES; i++) {
    square[i] = i < columns ? floe_load_part(floe_skip_floats(source, i * source_stride), rows)
                            : floe_splat(0);
  }
  floe_transpose_lanes(square);
  FLOE_UNROLL
  for (int i = 0; i < FLOE_LANES; i++) {
    if (i < rows) {
      floe_store(target + i * target_stride, square[i]);
    }
  }
}

void FLOE_TUNED(floe_panel_fill_transposed)(void *target, int64_t target_stride, const void *source,
                                            int64_t source_stride, int64_t rows, int64_t columns) {
  for (int64_t column = 0; column < columns; column += FLOE_LANES) {
    for (int64_t row = 0; row < rows; row += FLOE_LANES) {
      float *to = (float *)target + row * target_stride + column;
      const void *from = floe_skip_floats(source, column * source_stride + row);
      if (row + FLOE_LANES <= rows && column + FLOE_LANES <= columns) {
        transpose_square(to, target_stride, from, source_stride, FLOE_LANES, FLOE_LANES);
      } else {
        transpose_square(to, target_stride, from, source_stride, FLOE_MIN(rows - row, FLOE_LANES),
                         columns - column);
      }
    }
  }
}

FLOE_INLINE void dot(int count, float *c, const void *a, const void *b, int64_t b_stride,
                     int64_t depth) {
  floe_floats totals[DOTS] = {0};
  int64_t whole = depth - depth % FLOE_LANES;
  for (int64_t k = 0; k < whole;) {
    floe_floats sums[DOTS] = {0};
    for (int64_t end = FLOE_MIN(whole, k + FLOE_LONGEST_SUM * FLOE_LANES); k < end;
         k += FLOE_LANES) {
      FLOE_UNROLL
      for (int i = 0; i < count; i++) {
        sums[i] +=
            floe_load(floe_skip_floats(a, k)) * floe_load(floe_skip_floats(b, i * b_stride + k));
      }
    }
    FLOE_UNROLL
    for (int i = 0; i < count; i++) {
      totals[i] += sums[i];
    }
  }
  FLOE_UNROLL
  for (int i = 0; i < count; i++) {
    totals[i] += floe_load_part(floe_skip_floats(a, whole), depth - whole) *
                 floe_load_part(floe_skip_floats(b, i * b_stride + whole), depth - whole);
    c[i] = floe_sum_lanes(totals[i]);
  }
}

void FLOE_TUNED(floe_dot_rows)(float *c, const void *a, const void *b, int64_t b_stride,
                               int64_t count, int64_t depth) {
  int64_t i = 0;
  for (; i + DOTS <= count; i += DOTS) {
    dot(DOTS, c + i, a, floe_skip_floats(b, i * b_stride), b_stride, depth);
  }
  for (; i < count; i++) {
    dot(1, c + i, a, floe_skip_floats(b, i * b_stride), b_stride, depth);
  }
}
