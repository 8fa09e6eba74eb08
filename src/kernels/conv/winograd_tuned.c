// Winograd's transforms, a vector of channels at a time. Each is a one-dimensional transform along
// the columns and then along the rows. Here too are the guards that winograd.h explains.

#include "kernels/conv/winograd.h"

#include "kernels/gemm/epilogue_tuned.h"
#include "kernels/vector_math.h"

// The larger tile interpolates at 0, ±P, ±Q and infinity. These points round several times less
// than the textbook's ±1 and ±2, and with fused multiplications they cost no more.
#define P 0.625F
#define Q 1.5F
#define SIDE 6

// The limits of the guards. An output channel's mean taps may be TAP_SPREAD times its least ones.
// Whatever that ratio is, the other two limits are multiplied by it. Trained ResNets have ratios
// between 3 and 12, and on a photograph, 49 of their tiles in 50 are within the limits.
#define TAP_SPREAD 32
#define TYPICAL_LIMIT 32
#define SQUARES_LIMIT 4
// Multiples of the inverse of this count as short binary fractions.
#define SHORT_DENOMINATOR 256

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

// The mean and the least magnitude of nine taps that lie `stride` apart.
static void measure_taps(const float *taps, int64_t stride, floe_floats *mean, floe_floats *least) {
  floe_floats sum = floe_splat(0);
  floe_floats smallest = floe_splat(INFINITY);
  floe_ints are_short = ~(floe_ints){0};
  for (int tap = 0; tap < 9; tap++) {
    floe_floats size = floe_abs(floe_load(taps + tap * stride));
    sum += size;
    smallest = floe_smaller(size, smallest);
    are_short &= floe_rint(size * SHORT_DENOMINATOR) == size * SHORT_DENOMINATOR;
  }
  *mean = sum / 9;
  *least = floe_select(are_short, floe_splat(0), smallest);
}

// The weights of `least` are multiplied by their output channel's ratio of mean to least taps.
static bool filter_guards(float *guards, const float *taps, int64_t channels, int64_t width) {
  int64_t stride = channels * width;
  float *means = guards + FLOE_WINOGRAD_TYPICAL * stride;
  float *squares = guards + FLOE_WINOGRAD_SQUARES * stride;
  float *leasts = guards + FLOE_WINOGRAD_LEAST * stride;
  for (int64_t column = 0; column < width; column += FLOE_LANES) {
    floe_floats all_means = floe_splat(0);
    floe_floats all_leasts = floe_splat(0);
    for (int64_t at = column; at < stride; at += width) {
      floe_floats mean;
      floe_floats least;
      measure_taps(taps + at, stride, &mean, &least);
      floe_store(means + at, mean);
      floe_store(squares + at, mean * mean);
      floe_store(leasts + at, least);
      all_means += mean;
      all_leasts += least;
    }
    floe_floats spread = floe_select(all_means == 0, floe_splat(1), all_means / all_leasts);
    if (floe_any_lane(~(spread <= TAP_SPREAD))) {
      return false;
    }
    for (int64_t at = column; at < stride; at += width) {
      floe_store(leasts + at, floe_load(leasts + at) * spread);
    }
  }
  return true;
}

// The sums of each three neighbours.
FLOE_INLINE void sum_windows(int size, const line values, line sums) {
  FLOE_UNROLL
  for (int i = 0; i < size; i += 2) {
    floe_floats shared = values[i + 1] + values[i + 2];
    sums[i] = values[i] + shared;
    sums[i + 1] = shared + values[i + 3];
  }
}

// `sums` has the windows' sums of magnitudes down each column of pixels. All windows count toward
// `typical`, since all are mixed in, but only those of real outputs toward `least`.
FLOE_INLINE void input_guards(int size, float *guards, int64_t stride, line sums[SIDE],
                              int64_t rows, int64_t columns) {
  floe_floats total = floe_splat(0);
  floe_floats least = floe_splat(INFINITY);
  FLOE_UNROLL
  for (int y = 0; y < size; y++) {
    line row;
    line windows;
    take_row(size + 2, sums, y, row);
    sum_windows(size, row, windows);
    FLOE_UNROLL
    for (int x = 0; x < size; x++) {
      total += windows[x];
      if (y < rows && x < columns) {
        least = floe_smaller(windows[x], least);
      }
    }
  }
  floe_floats mean = total / (float)(size * size);
  floe_store(guards + FLOE_WINOGRAD_TYPICAL * stride, mean);
  floe_store(guards + FLOE_WINOGRAD_SQUARES * stride, mean * mean);
  floe_store(guards + FLOE_WINOGRAD_LEAST * stride, least);
}

FLOE_INLINE void input_points(int size, float *points, int64_t stride, const float *const *pixels,
                              int64_t channels, int64_t output_rows, int64_t output_columns) {
  int side = size + 2;
  for (int64_t i = 0; i < channels; i += FLOE_LANES) {
    int64_t count = FLOE_MIN(channels - i, FLOE_LANES);
    line columns[SIDE];
    line sums[SIDE];
    line in;
    line out;
    FLOE_UNROLL
    for (int x = 0; x < side; x++) {
      line sizes;
      FLOE_UNROLL
      for (int y = 0; y < side; y++) {
        in[y] = floe_load_part(pixels[y * side + x] + i, count);
        sizes[y] = floe_abs(in[y]);
      }
      transform_input(size, in, columns[x]);
      sum_windows(size, sizes, sums[x]);
    }
    input_guards(size, points + i, stride, sums, output_rows, output_columns);
    FLOE_UNROLL
    for (int y = 0; y < side; y++) {
      take_row(side, columns, y, in);
      transform_input(size, in, out);
      store_row(side, points + FLOE_WINOGRAD_GUARDS * stride + i, stride, y, out);
    }
  }
}

// NaN fails every comparison, and the squares overflow long before the transform could.
static bool is_accurate(const float *guards, int64_t stride, int64_t channels) {
  floe_ints holds = ~(floe_ints){0};
  for (int64_t i = 0; i < channels; i += FLOE_LANES) {
    floe_floats typical = floe_load(guards + FLOE_WINOGRAD_TYPICAL * stride + i);
    floe_floats squares = floe_load(guards + FLOE_WINOGRAD_SQUARES * stride + i);
    floe_floats least = floe_load(guards + FLOE_WINOGRAD_LEAST * stride + i);
    holds &= typical <= TYPICAL_LIMIT * least;
    holds &= squares <= SQUARES_LIMIT * SQUARES_LIMIT * least * least;
    holds &= squares < INFINITY;
  }
  return !floe_any_lane(~holds);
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
  static bool filter_##size(float *points, const float *taps, int64_t channels, int64_t width) {   \
    int64_t stride = channels * width;                                                             \
    filter_points(size, points + FLOE_WINOGRAD_GUARDS * stride, taps, stride);                     \
    return filter_guards(points, taps, channels, width);                                           \
  }                                                                                                \
  static void input_##size(float *points, int64_t stride, const float *const *pixels,              \
                           int64_t channels, int64_t rows, int64_t columns) {                      \
    input_points(size, points, stride, pixels, channels, rows, columns);                           \
  }                                                                                                \
  static void output_##size(const float *points, int64_t stride, const floe_winograd_tile *tile) { \
    output_pixels(size, points, stride, tile);                                                     \
  }
DEFINE(2)
DEFINE(4)

const floe_winograd_loops FLOE_TUNED(floe_winograd_2) = {filter_2, input_2, is_accurate, output_2};
const floe_winograd_loops FLOE_TUNED(floe_winograd_4) = {filter_4, input_4, is_accurate, output_4};
