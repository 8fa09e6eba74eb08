// The microkernel for a product with so few columns that most lanes of a vector of them would idle,
// such as the layer that ends a network in a mask or a picture. Here the lanes run along the depth
// instead, and are added up at the end. So a panel holds its columns one after another.

#include "kernels/gemm/epilogue_tuned.h"

#define MAX_COLUMNS 4
#define MAX_ROWS 8

typedef floe_floats tile[MAX_ROWS][MAX_COLUMNS];

static void fill(void *target, int64_t target_stride, const void *source, int64_t source_stride,
                 int64_t rows, int64_t columns) {
  (void)target_stride;
  for (int64_t j = 0; j < columns; j++) {
    memcpy((float *)target + j * rows, floe_skip_floats(source, j * source_stride),
           rows * sizeof(float));
  }
}

// Adds `count` steps of the depth, from step `k` of each run on.
FLOE_INLINE void add_steps(int rows, int columns, const void *const runs[], const float *b,
                           int64_t depth, int64_t k, int64_t count, tile sums) {
  floe_floats weights[MAX_COLUMNS];
  FLOE_UNROLL
  for (int j = 0; j < columns; j++) {
    weights[j] = floe_in_register(floe_load_lanes(b + j * depth + k, count));
  }
  FLOE_UNROLL
  for (int i = 0; i < rows; i++) {
    floe_floats values = floe_in_register(floe_load_lanes(floe_skip_floats(runs[i], k), count));
    FLOE_UNROLL
    for (int j = 0; j < columns; j++) {
      sums[i][j] = floe_multiply_add(values, weights[j], sums[i][j]);
    }
  }
}

// A tile that reaches past the last row computes that row again.
FLOE_INLINE void accumulate_tile(int rows, int columns, const floe_panel_product *product,
                                 int64_t row, tile sums) {
  int64_t length = product->length;
  int64_t depth = product->segments * length;
  for (int64_t segment = 0; segment < product->segments; segment++) {
    const void *runs[MAX_ROWS];
    FLOE_UNROLL
    for (int i = 0; i < rows; i++) {
      int64_t entry = segment * product->rows + FLOE_MIN(row + i, product->rows - 1);
      runs[i] = floe_skip_floats(product->a[entry], product->a_offset);
    }
    const float *b = (const float *)product->b + segment * length;
    int64_t k = 0;
    for (; k + FLOE_LANES <= length; k += FLOE_LANES) {
      add_steps(rows, columns, runs, b, depth, k, FLOE_LANES, sums);
    }
    if (k < length) {
      add_steps(rows, columns, runs, b, depth, k, length - k, sums);
    }
  }
}

FLOE_INLINE void multiply_columns(int columns, const floe_panel_product *product) {
  const int rows = FLOE_MIN(FLOE_REGISTERS / 2 / columns, MAX_ROWS);
  const floe_epilogue *epilogue = &product->epilogue;
  floe_finisher finisher =
      floe_finisher_of(epilogue, floe_bounds_of(epilogue), product->c, 0, columns);
  if (product->adds_to_c) {
    finisher.residual = product->c;
  }
  for (int64_t row = 0; row < product->rows; row += rows) {
    tile sums = {0};
    accumulate_tile(rows, columns, product, row, sums);
    FLOE_UNROLL
    for (int i = 0; i < rows; i++) {
      floe_floats totals = floe_splat(0);
      FLOE_UNROLL
      for (int j = 0; j < columns; j++) {
        totals =
            floe_select(floe_lane_numbers() == j, floe_splat(floe_sum_lanes(sums[i][j])), totals);
      }
      if (row + i < product->rows) {
        floe_finish(&finisher, totals, (row + i) * product->c_stride);
      }
    }
  }
}

static void multiply(const floe_panel_product *product) {
  switch (product->columns) {
  case 1:
    multiply_columns(1, product);
    break;
  case 2:
    multiply_columns(2, product);
    break;
  case 3:
    multiply_columns(3, product);
    break;
  default:
    multiply_columns(MAX_COLUMNS, product);
  }
  if (floe_activation_is_costly(&product->epilogue)) {
    FLOE_TUNED(floe_activate)
    (product->c, product->c_stride, product->rows, product->columns, &product->epilogue);
  }
}

const floe_gemm_kernels FLOE_TUNED(floe_thin_kernels) = {
    .operand_size = sizeof(float),
    .result_size = sizeof(float),
    .lanes = 1,
    .panel_width = MAX_COLUMNS,
    .multiply = multiply,
    .fill_transposed = fill,
};
