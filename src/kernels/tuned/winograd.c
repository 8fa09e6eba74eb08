// Winograd's transforms, a vector of channels at a time. Each is a one-dimensional transform along
// the columns and then along the rows.

#include "kernels/winograd.h"

#include "kernels/tuned/finish.h"

// The larger tile interpolates at 0, ±P, ±Q and infinity. These points round several times less
// than the textbook's ±1 and ±2, and with fused multiplications they cost no more.
#define P 0.625F
#define Q 1.5F
#define SIDE 6

typedef floe_floats line[SIDE];

FLOE_INLINE void transform_filter(int size, const line g, line out) {
  out[size + 1] = g[2];
  if (size == 2) {
    out[0] = g[0];
    out[1] = (g[0] + g[2] + g[1]) * 0.5F;
    out[2] = (g[0] + g[2] - g[1]) * 0.5F;
    return;
  }
  const float p_weight = 1 / (2 * P * P * (P * P - Q * Q));
  const float q_weight = 1 / (2 * Q * Q * (Q * Q - P * P));
  out[0] = g[0] * (1 / (P * P * Q * Q));
  out[1] = (g[0] + P * P * g[2] + P * g[1]) * p_weight;
  out[2] = (g[0] + P * P * g[2] - P * g[1]) * p_weight;
  out[3] = (g[0] + Q * Q * g[2] + Q * g[1]) * q_weight;
  out[4] = (g[0] + Q * Q * g[2] - Q * g[1]) * q_weight;
}

FLOE_INLINE void transform_input(int size, const line d, line out) {
  if (size == 2) {
    out[0] = d[0] - d[2];
    out[1] = d[1] + d[2];
    out[2] = d[2] - d[1];
    out[3] = d[3] - d[1];
    return;
  }
  floe_floats p_even = d[4] - Q * Q * d[2];
  floe_floats p_odd = d[3] - Q * Q * d[1];
  floe_floats q_even = d[4] - P * P * d[2];
  floe_floats q_odd = d[3] - P * P * d[1];
  out[0] = d[4] - (P * P + Q * Q) * d[2] + P * P * Q * Q * d[0];
  out[1] = p_even + P * p_odd;
  out[2] = p_even - P * p_odd;
  out[3] = q_even + Q * q_odd;
  out[4] = q_even - Q * q_odd;
  out[5] = d[5] - (P * P + Q * Q) * d[3] + P * P * Q * Q * d[1];
}

FLOE_INLINE void transform_output(int size, const line m, line out) {
  floe_floats p_sum = m[1] + m[2];
  floe_floats p_difference = m[1] - m[2];
  if (size == 2) {
    out[0] = m[0] + p_sum;
    out[1] = p_difference + m[3];
    return;
  }
  floe_floats q_sum = m[3] + m[4];
  floe_floats q_difference = m[3] - m[4];
  out[0] = m[0] + p_sum + q_sum;
  out[1] = P * p_difference + Q * q_difference;
  out[2] = P * P * p_sum + Q * Q * q_sum;
  out[3] = m[5] + P * P * P * p_difference + Q * Q * Q * q_difference;
}

// Column `x` of a square, whose columns are its lines, comes to lie at index `x` of each line.
FLOE_INLINE void take_row(int side, line columns[SIDE], int y, line row) {
  FLOE_UNROLL
  for (int x = 0; x < side; x++) {
    row[x] = columns[x][y];
  }
}

FLOE_INLINE void load_column(int side, const float *square, int64_t stride, int x, line column) {
  FLOE_UNROLL
  for (int y = 0; y < side; y++) {
    column[y] = floe_load(square + (y * side + x) * stride);
  }
}

FLOE_INLINE void store_row(int side, float *square, int64_t stride, int y, const line row) {
  FLOE_UNROLL
  for (int x = 0; x < side; x++) {
    floe_store(square + (y * side + x) * stride, row[x]);
  }
}

FLOE_INLINE void filter_points(int size, float *points, const float *taps, int64_t stride) {
  for (int64_t i = 0; i < stride; i += FLOE_LANES) {
    line columns[SIDE];
    line in;
    line out;
    FLOE_UNROLL
    for (int x = 0; x < 3; x++) {
      load_column(3, taps + i, stride, x, in);
      transform_filter(size, in, columns[x]);
    }
    FLOE_UNROLL
    for (int y = 0; y < size + 2; y++) {
      take_row(3, columns, y, in);
      transform_filter(size, in, out);
      store_row(size + 2, points + i, stride, y, out);
    }
  }
}

FLOE_INLINE void input_points(int size, float *points, int64_t stride, const float *const *pixels,
                              int64_t channels) {
  for (int64_t i = 0; i < channels; i += FLOE_LANES) {
    int64_t count = FLOE_MIN(channels - i, FLOE_LANES);
    line columns[SIDE];
    line in;
    line out;
    FLOE_UNROLL
    for (int x = 0; x < size + 2; x++) {
      FLOE_UNROLL
      for (int y = 0; y < size + 2; y++) {
        in[y] = floe_load_part(pixels[y * (size + 2) + x] + i, count);
      }
      transform_input(size, in, columns[x]);
    }
    FLOE_UNROLL
    for (int y = 0; y < size + 2; y++) {
      take_row(size + 2, columns, y, in);
      transform_input(size, in, out);
      store_row(size + 2, points + i, stride, y, out);
    }
  }
}

FLOE_INLINE void output_pixels(int size, const float *points, int64_t stride,
                               const floe_winograd_tile *place) {
  const floe_winograd_tile tile = *place;
  floe_bounds bounds = floe_bounds_of(&tile.epilogue);
  for (int64_t i = 0; i < tile.channels; i += FLOE_LANES) {
    line columns[SIDE];
    line in;
    line out;
    FLOE_UNROLL
    for (int x = 0; x < size + 2; x++) {
      load_column(size + 2, points + i, stride, x, in);
      transform_output(size, in, columns[x]);
    }
    floe_finisher finisher = floe_finisher_of(&tile.epilogue, bounds, tile.output, i,
                                              FLOE_MIN(tile.channels - i, FLOE_LANES));
    FLOE_UNROLL
    for (int y = 0; y < size; y++) {
      take_row(size + 2, columns, y, in);
      transform_output(size, in, out);
      FLOE_UNROLL
      for (int x = 0; x < size; x++) {
        if (y < tile.rows && x < tile.columns) {
          floe_finish(&finisher, out[x], y * tile.row_stride + x * tile.column_stride);
        }
      }
    }
  }
  for (int64_t y = 0; floe_activation_is_costly(&tile.epilogue) && y < tile.rows; y++) {
    FLOE_TUNED(floe_activate)
    (tile.output + y * tile.row_stride, tile.column_stride, tile.columns, tile.channels,
     &place->epilogue);
  }
}

#define DEFINE(size)                                                                               \
  static void filter_##size(float *points, const float *taps, int64_t stride) {                    \
    filter_points(size, points, taps, stride);                                                     \
  }                                                                                                \
  static void input_##size(float *points, int64_t stride, const float *const *pixels,              \
                           int64_t channels) {                                                     \
    input_points(size, points, stride, pixels, channels);                                          \
  }                                                                                                \
  static void output_##size(const float *points, int64_t stride, const floe_winograd_tile *tile) { \
    output_pixels(size, points, stride, tile);                                                     \
  }
DEFINE(2)
DEFINE(4)

const floe_winograd_loops FLOE_TUNED(floe_winograd_2) = {filter_2, input_2, output_2};
const floe_winograd_loops FLOE_TUNED(floe_winograd_4) = {filter_4, input_4, output_4};
