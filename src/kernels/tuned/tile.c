// The microkernel of products and convolutions. It keeps a tile of a few rows by a few vectors of
// the result in registers, and adds to it the outer product of a column of `a` and a row of `b` at
// each step. It is written once, and instantiated for every size of tile.

#include "kernels/pairing.h"
#include "kernels/tuned/finish.h"

#if FLOE_REGISTERS == 32
#define MAX_VECTORS 4
#define MAX_ROWS 8
#else
#define MAX_VECTORS 2
#define MAX_ROWS 6
#endif

// Where a run of equally high tiles stands.
typedef struct {
  int64_t row;
  // Each step fetches from `ahead`, which moves on by `step`, and starts each tile `tile_step`
  // further than the last.
  uintptr_t ahead;
  int64_t step;
  int64_t tile_step;
} cursor;

typedef floe_floats tile[MAX_ROWS][MAX_VECTORS];

// A paired tile needs every register, and GCC would move its sums from one to another and reorder
// their steps, which costs a fifth of the speed.
FLOE_INLINE floe_floats add_product(floe_floats sum, floe_floats a, floe_floats b) {
#if FLOE_LANES > 4
  __asm__ volatile("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
  return sum;
#else
  return floe_multiply_add(a, b, sum);
#endif
}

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
      sums[i][j] = add_product(sums[i][j], value, weights[j]);
    }
  }
}

// Two steps as a pair, in either form, and a plain one.
FLOE_INLINE void add_three_steps(int rows, int vectors, bool subtracts, const float *a[], int64_t k,
                                 const void *b, tile sums) {
  floe_floats b0[MAX_VECTORS];
  floe_floats b1[MAX_VECTORS];
  load_weights(vectors, b, b0);
  load_weights(vectors, floe_skip_floats(b, vectors * FLOE_LANES), b1);
  FLOE_UNROLL
  for (int i = 0; i < rows; i++) {
    floe_floats a0 = floe_splat(a[i][k]);
    floe_floats a1 = floe_splat(a[i][k + 1]);
    FLOE_UNROLL
    for (int j = 0; j < vectors; j++) {
      floe_floats left = subtracts ? a0 - b1[j] : a0 + b1[j];
      floe_floats right = subtracts ? b0[j] - a1 : b0[j] + a1;
      sums[i][j] = add_product(sums[i][j], left, right);
    }
  }
  add_step(rows, vectors, a, k + 2, floe_skip_floats(b, 2 * vectors * FLOE_LANES), sums);
}

FLOE_INLINE void accumulate(bool pairs, int rows, int vectors, const floe_panel_product *product,
                            const cursor *at, tile sums) {
  const void *b = product->b;
  int64_t b_stride = pairs ? vectors * FLOE_LANES : product->b_stride;
  int64_t end = product->a_offset + product->length;
  uintptr_t ahead = at->ahead;
  int64_t step = at->step;
  for (int64_t segment = 0; segment < product->segments; segment++) {
    const float *a[MAX_ROWS];
    FLOE_UNROLL
    for (int i = 0; i < rows; i++) {
      a[i] = product->a[segment * product->rows + at->row + i] + end;
    }
    int64_t k = -product->length;
    for (; pairs && k <= -FLOE_PAIRING_STEP; k += FLOE_PAIRING_STEP) {
      __builtin_prefetch((const void *)ahead);
      add_three_steps(rows, vectors, false, a, k, b, sums);
      __builtin_prefetch((const void *)(ahead + 2 * step));
      add_three_steps(rows, vectors, true, a, k + 3, floe_skip_floats(b, 3 * b_stride), sums);
      __builtin_prefetch((const void *)(ahead + 4 * step));
      b = floe_skip_floats(b, FLOE_PAIRING_STEP * b_stride);
      ahead += FLOE_PAIRING_STEP * step;
    }
    for (; k != 0; k++) {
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
  float *c = product->c + row * stride;
  FLOE_UNROLL
  for (int j = 0; j < vectors; j++) {
    floe_finisher finisher =
        floe_finisher_of(epilogue, bounds, c, j * FLOE_LANES, j < vectors - 1 ? FLOE_LANES : last);
    FLOE_UNROLL
    for (int i = 0; i < rows; i++) {
      sums[i][j] = floe_multiply_add(sums[i][j], finisher.scale, finisher.bias);
    }
  }
  if (epilogue->residual) {
    const float *residual = epilogue->residual + row * stride;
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

FLOE_INLINE void multiply_tiles(bool pairs, int rows, int vectors,
                                const floe_panel_product *product, cursor *at, int64_t count) {
  for (; count > 0; count--, at->row += rows, at->ahead += at->tile_step) {
    tile sums;
    bool has_terms = pairs && product->row_terms;
    floe_floats terms[MAX_VECTORS] = {0};
    if (has_terms) {
      load_weights(vectors, product->column_terms, terms);
    }
    FLOE_UNROLL
    for (int i = 0; i < rows; i++) {
      float term = has_terms ? product->row_terms[at->row + i] : 0;
      FLOE_UNROLL
      for (int j = 0; j < vectors; j++) {
        sums[i][j] = terms[j] + term;
      }
    }
    accumulate(pairs, rows, vectors, product, at, sums);
    FLOE_UNROLL
    for (int i = 0; i < rows; i++) {
      FLOE_UNROLL
      for (int j = 0; j < vectors; j++) {
        sums[i][j] *= pairs ? product->row_scales[at->row + i] : 1;
      }
    }
    finish_tile(rows, vectors, product, at->row, sums);
    if (floe_activation_is_costly(&product->epilogue)) {
      FLOE_TUNED(floe_activate)
      (product->c + at->row * product->c_stride, product->c_stride, rows, product->columns,
       &product->epilogue);
    }
  }
}

typedef void tile_loop(const floe_panel_product *product, cursor *at, int64_t count);

// Calls X(pairs, rows, vectors) for every kind of tile. A paired one needs more registers for its
// operands.
#define UP_TO_4(X, pairs, vectors)                                                                 \
  X(pairs, 1, vectors) X(pairs, 2, vectors) X(pairs, 3, vectors) X(pairs, 4, vectors)
#define UP_TO_5(X, pairs, vectors) UP_TO_4(X, pairs, vectors) X(pairs, 5, vectors)
#define UP_TO_6(X, pairs, vectors) UP_TO_5(X, pairs, vectors) X(pairs, 6, vectors)
#define UP_TO_8(X, pairs, vectors)                                                                 \
  UP_TO_6(X, pairs, vectors) X(pairs, 7, vectors) X(pairs, 8, vectors)
#if FLOE_REGISTERS == 32
#define PLAIN_TILES(X) UP_TO_8(X, 0, 1) UP_TO_8(X, 0, 2) UP_TO_8(X, 0, 3) UP_TO_6(X, 0, 4)
#define PAIRED_TILES(X) UP_TO_8(X, 1, 1) UP_TO_8(X, 1, 2) UP_TO_6(X, 1, 3) UP_TO_5(X, 1, 4)
static const uint8_t highest[2][MAX_VECTORS + 1] = {{0, 8, 8, 8, 6}, {0, 8, 8, 6, 5}};
#else
#define PLAIN_TILES(X) UP_TO_6(X, 0, 1) UP_TO_6(X, 0, 2)
#define PAIRED_TILES(X) UP_TO_6(X, 1, 1) UP_TO_4(X, 1, 2)
static const uint8_t highest[2][MAX_VECTORS + 1] = {{0, 6, 6}, {0, 6, 4}};
#endif
#if FLOE_LANES > 4
#define EACH_TILE(X) PLAIN_TILES(X) PAIRED_TILES(X)
#else
#define EACH_TILE(X) PLAIN_TILES(X)
#endif

#define DEFINE(pairs, rows, vectors)                                                               \
  static void multiply_##pairs##_##rows##x##vectors(const floe_panel_product *product, cursor *at, \
                                                    int64_t count) {                               \
    multiply_tiles(pairs, rows, vectors, product, at, count);                                      \
  }
EACH_TILE(DEFINE)

#define ENTRY(pairs, rows, vectors) [pairs][vectors][rows] = multiply_##pairs##_##rows##x##vectors,
static tile_loop *const loops[2][MAX_VECTORS + 1][MAX_ROWS + 1] = {EACH_TILE(ENTRY)};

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

void FLOE_TUNED(floe_panel_multiply)(const floe_panel_product *product) {
  int64_t vectors = (product->columns + FLOE_LANES - 1) / FLOE_LANES;
  uint32_t rows = (uint32_t)product->rows;
  // Tiles differ by one row at most, since a low one cannot keep the multipliers busy.
  bool pairs = product->row_scales;
  uint32_t tiles = (rows - 1) / highest[pairs][vectors] + 1;
  uint32_t height = rows / tiles;
  uint32_t higher = rows % tiles;
  cursor at = plan_fetches(product, tiles);
  if (higher) {
    loops[pairs][vectors][height + 1](product, &at, higher);
  }
  loops[pairs][vectors][height](product, &at, tiles - higher);
}
