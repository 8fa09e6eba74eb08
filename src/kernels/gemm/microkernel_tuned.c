// The float32 microkernel of products and convolutions. It keeps a tile of a few rows by a few
// vectors of the result in registers, and adds to it the outer product of a column of `a` and a row
// of `b` at each step. It is written once, and instantiated for every size of tile.

#include "kernels/gemm/epilogue_tuned.h"

#if FLOE_REGISTERS == 32
#define MAX_VECTORS 4
#define MAX_ROWS 8
#else
#define MAX_VECTORS 2
#define MAX_ROWS 6
#endif

// The microkernel's progress down the rows of a product.
typedef struct {
  int64_t row; // The first of the current tile.
  // While it multiplies by one panel, it prefetches the next. At each step of the depth it touches
  // the address `ahead`, and moves that on by `step` bytes. Each tile starts `tile_step` bytes
  // further on than the tile before, so that between them they touch the whole panel.
  uintptr_t ahead;
  int64_t step;
  int64_t tile_step;
} cursor;

typedef floe_floats tile[MAX_ROWS][MAX_VECTORS];

FLOE_INLINE void load_weights(int vectors, const void *b, floe_floats weights[MAX_VECTORS]) {
  FLOE_UNROLL
  for (int j = 0; j < vectors; j++) {
    weights[j] = floe_in_register(floe_load(floe_skip_floats(b, j * FLOE_LANES)));
  }
}

FLOE_INLINE void add_step(int rows, int vectors, const float *a[], int64_t k, const void *b,
                          tile sums) {
  floe_floats weights[MAX_VECTORS];
  load_weights(vectors, b, weights);
  FLOE_UNROLL
  for (int i = 0; i < rows; i++) {
    floe_floats value = floe_splat(a[i][k]);
    FLOE_UNROLL
    for (int j = 0; j < vectors; j++) {
      sums[i][j] = floe_multiply_add(value, weights[j], sums[i][j]);
    }
  }
}

FLOE_INLINE void accumulate(int rows, int vectors, const floe_panel_product *product,
                            const cursor *at, tile sums) {
  const void *b = product->b;
  int64_t b_stride = product->b_stride;
  int64_t end = product->a_offset + product->length;
  uintptr_t ahead = at->ahead;
  int64_t step = at->step;
  for (int64_t segment = 0; segment < product->segments; segment++) {
    const float *a[MAX_ROWS];
    FLOE_UNROLL
    for (int i = 0; i < rows; i++) {
      a[i] = (const float *)product->a[segment * product->rows + at->row + i] + end;
    }
    for (int64_t k = -product->length; k != 0; k++) {
      __builtin_prefetch((const void *)ahead);
      add_step(rows, vectors, a, k, b, sums);
      b = floe_skip_floats(b, b_stride);
      ahead += step;
    }
  }
}

FLOE_INLINE void finish_tile(int rows, int vectors, const floe_panel_product *product, int64_t row,
                             tile sums) {
  const floe_epilogue *epilogue = &product->epilogue;
  int64_t stride = product->c_stride;
  int64_t last = product->columns - (vectors - 1) * FLOE_LANES;
  floe_bounds bounds = floe_bounds_of(epilogue);
  float *c = (float *)product->c + row * stride;
  FLOE_UNROLL
  for (int j = 0; j < vectors; j++) {
    floe_finisher finisher =
        floe_finisher_of(epilogue, bounds, c, j * FLOE_LANES, j < vectors - 1 ? FLOE_LANES : last);
    FLOE_UNROLL
    for (int i = 0; i < rows; i++) {
      sums[i][j] = floe_multiply_add(sums[i][j], finisher.scale, finisher.bias);
    }
  }
  if (product->adds_to_c || epilogue->residual) {
    const float *residual = product->adds_to_c ? c : epilogue->residual + row * stride;
    FLOE_UNROLL
    for (int i = 0; i < rows; i++, residual += stride) {
      FLOE_UNROLL
      for (int j = 0; j < vectors; j++) {
        sums[i][j] +=
            floe_load_lanes(residual + j * FLOE_LANES, j < vectors - 1 ? FLOE_LANES : last);
      }
    }
  }
  FLOE_UNROLL
  for (int i = 0; i < rows; i++, c += stride) {
    FLOE_UNROLL
    for (int j = 0; j < vectors; j++) {
      floe_store_lanes(c + j * FLOE_LANES, floe_bound(bounds, sums[i][j]),
                       j < vectors - 1 ? FLOE_LANES : last);
    }
  }
}

FLOE_INLINE void multiply_tiles(int rows, int vectors, const floe_panel_product *product,
                                cursor *at, int64_t count) {
  for (; count > 0; count--, at->row += rows, at->ahead += at->tile_step) {
    tile sums;
    FLOE_UNROLL
    for (int i = 0; i < rows; i++) {
      FLOE_UNROLL
      for (int j = 0; j < vectors; j++) {
        sums[i][j] = floe_splat(0);
      }
    }
    accumulate(rows, vectors, product, at, sums);
    finish_tile(rows, vectors, product, at->row, sums);
    if (floe_activation_is_costly(&product->epilogue)) {
      FLOE_TUNED(floe_activate)
      ((float *)product->c + at->row * product->c_stride, product->c_stride, rows, product->columns,
       &product->epilogue);
    }
  }
}

typedef void tile_loop(const floe_panel_product *product, cursor *at, int64_t count);

// Calls X(rows, vectors) for every size of tile.
#define UP_TO_6(X, vectors)                                                                        \
  X(1, vectors) X(2, vectors) X(3, vectors) X(4, vectors) X(5, vectors) X(6, vectors)
#define UP_TO_8(X, vectors) UP_TO_6(X, vectors) X(7, vectors) X(8, vectors)
#if FLOE_REGISTERS == 32
#define EACH_TILE(X) UP_TO_8(X, 1) UP_TO_8(X, 2) UP_TO_8(X, 3) UP_TO_6(X, 4)
static const uint8_t most_rows[MAX_VECTORS + 1] = {0, 8, 8, 8, 6};
#else
#define EACH_TILE(X) UP_TO_6(X, 1) UP_TO_6(X, 2)
static const uint8_t most_rows[MAX_VECTORS + 1] = {0, 6, 6};
#endif

#define DEFINE(rows, vectors)                                                                      \
  static void multiply_##rows##x##vectors(const floe_panel_product *product, cursor *at,           \
                                          int64_t count) {                                         \
    multiply_tiles(rows, vectors, product, at, count);                                             \
  }
EACH_TILE(DEFINE)

#define ENTRY(rows, vectors) [vectors][rows] = multiply_##rows##x##vectors,
static tile_loop *const loops[MAX_VECTORS + 1][MAX_ROWS + 1] = {EACH_TILE(ENTRY)};

// Spreads the fetching of the next panel evenly over the steps of this one.
static cursor plan_fetches(const floe_panel_product *product, uint32_t tiles) {
  const uint32_t row_size = MAX_VECTORS * sizeof(floe_floats);
  if (!product->next) {
    return (cursor){.ahead = (uintptr_t)product->b};
  }
  uint32_t share = (row_size + tiles - 1) / tiles;
  if (product->next_stride > MAX_VECTORS * FLOE_LANES) {
    return (cursor){0, (uintptr_t)product->next, product->next_stride * (int64_t)sizeof(float),
                    (row_size + tiles) / FLOE_MAX(tiles - 1, 1)};
  }
  return (cursor){0, (uintptr_t)product->next, share, share * product->segments * product->length};
}

static void multiply_panel(const floe_panel_product *product) {
  int64_t vectors = (product->columns + FLOE_LANES - 1) / FLOE_LANES;
  uint32_t rows = (uint32_t)product->rows;
  // Tiles differ by one row at most, since a low one cannot keep the multipliers busy.
  uint32_t tiles = (rows - 1) / most_rows[vectors] + 1;
  uint32_t height = rows / tiles;
  uint32_t higher = rows % tiles;
  cursor at = plan_fetches(product, tiles);
  if (higher) {
    loops[vectors][height + 1](product, &at, higher);
  }
  loops[vectors][height](product, &at, tiles - higher);
}

const floe_gemm_kernels FLOE_TUNED(floe_float32_kernels) = {
    .operand_size = sizeof(float),
    .result_size = sizeof(float),
    .lanes = FLOE_LANES,
    .panel_width = MAX_VECTORS * FLOE_LANES,
    .multiply = multiply_panel,
    .fill = FLOE_TUNED(floe_panel_fill),
    .fill_transposed = FLOE_TUNED(floe_panel_fill_transposed),
};
