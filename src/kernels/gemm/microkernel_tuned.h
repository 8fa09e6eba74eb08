// What the microkernels of float32, bfloat16 and 8 bits share. Each keeps a tile of a few rows by a
// few vectors of the result in registers, and at each step adds to it the outer product of a column
// of `a` and a row of `b`. Both are made of 32-bit words (see narrow.h), which this code calls
// floats.
//
// It is written once, and instantiated for every instruction and size of tile. The including file
// defines `multiply_tiles`, which starts each tile's sums and stores them.

#pragma once

#include "base/memory.h"
#include "kernels/gemm/epilogue_tuned.h"

#if FLOE_REGISTERS == 32
#define MAX_VECTORS 4
#define MAX_ROWS 8
#else
#define MAX_VECTORS 2
#define MAX_ROWS 6
#endif

// How a word of `a` and a vector of words of `b` are multiplied and added to the sums.
typedef enum {
  FLOAT_PRODUCT,
  BFLOAT16_DOT, // AVX-512 BF16.
  BYTE_DOT,     // VNNI: unsigned bytes times signed ones.
  BYTE_PAIRS,   // The same in three instructions of AVX2, by way of 16-bit sums of pairs.
  SIGNED_DOT,   // NEON's takes signed bytes on both sides, so those of `a` are shifted by 128.
} instruction;

// The newer instructions are in assembly, so that they need no builds of their own.
FLOE_INLINE floe_floats add_products(instruction kind, floe_floats sums, floe_floats a,
                                     floe_floats b) {
  if (kind == FLOAT_PRODUCT) {
    return floe_multiply_add(a, b, sums);
  }
#if defined(FLOE_TUNED_AVX512)
  if (kind == BFLOAT16_DOT) {
    __asm__("vdpbf16ps %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
  } else if (kind == BYTE_DOT) {
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
  } else {
    __m512i pairs = _mm512_maddubs_epi16((__m512i)a, (__m512i)b);
    __asm__("vpaddd %1, %0, %0" : "+v"(sums) : "v"(_mm512_madd_epi16(pairs, _mm512_set1_epi16(1))));
  }
#elif defined(FLOE_TUNED_AVX2)
  if (kind == BYTE_DOT) {
    __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(a), "x"(b));
  } else {
    __m256i pairs = _mm256_maddubs_epi16((__m256i)a, (__m256i)b);
    __asm__("vpaddd %1, %0, %0" : "+x"(sums) : "x"(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1))));
  }
#elif defined(__aarch64__)
  __asm__(".arch armv8.2-a+dotprod\n\tsdot %0.4s, %1.16b, %2.16b"
          : "+w"(sums)
          : "w"((floe_uints)a ^ 0x80808080), "w"(b));
#endif
  return sums;
}

// The epilogue of a narrow microkernel.
typedef struct panel_epilogue panel_epilogue;

// The microkernel's progress down the rows of a product.
typedef struct {
  int64_t row; // The first of the current tile.
  // While it multiplies by one panel, it prefetches the next. At each step of the depth it touches
  // the address `ahead`, and moves that on by `step` bytes. Each tile starts `tile_step` bytes
  // further on than the tile before, so that between them they touch the whole panel.
  uintptr_t ahead;
  int64_t step;
  int64_t tile_step;
  const panel_epilogue *epilogue;
} cursor;

typedef floe_floats tile[MAX_ROWS][MAX_VECTORS];

FLOE_INLINE void load_weights(int vectors, const void *b, floe_floats weights[MAX_VECTORS]) {
  FLOE_UNROLL
  for (int j = 0; j < vectors; j++) {
    weights[j] = floe_in_register(floe_load(floe_skip_floats(b, j * FLOE_LANES)));
  }
}

FLOE_INLINE void add_step(instruction kind, int rows, int vectors, const float *a[], int64_t k,
                          const void *b, tile sums) {
  floe_floats weights[MAX_VECTORS];
  load_weights(vectors, b, weights);
  FLOE_UNROLL
  for (int i = 0; i < rows; i++) {
    uint32_t word;
    memcpy(&word, &a[i][k], sizeof word);
    floe_floats value =
        kind == FLOAT_PRODUCT ? floe_splat(a[i][k]) : (floe_floats)(word + (floe_uints){0});
    FLOE_UNROLL
    for (int j = 0; j < vectors; j++) {
      sums[i][j] = add_products(kind, sums[i][j], value, weights[j]);
    }
  }
}

FLOE_INLINE void accumulate(instruction kind, int rows, int vectors,
                            const floe_panel_product *product, const cursor *at, tile sums) {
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
      add_step(kind, rows, vectors, a, k, b, sums);
      b = floe_skip_floats(b, b_stride);
      ahead += step;
    }
  }
}

// Fetches the memory of the tile's results or residuals while its sums are being computed. A
// shallow product would otherwise spend longer waiting for that than multiplying.
FLOE_INLINE void fetch_tile(int rows, int vectors, const floe_panel_product *product,
                            const cursor *at, const void *matrix, int64_t element_size) {
  int64_t stride = product->c_stride * element_size;
  uintptr_t row = (uintptr_t)matrix + at->row * stride;
  for (int i = 0; i < rows; i++, row += stride) {
    for (int64_t offset = 0; offset < vectors * FLOE_LANES * element_size;
         offset += FLOE_ALIGNMENT) {
      __builtin_prefetch((const void *)(row + offset));
    }
  }
}

typedef void tile_loop(const floe_panel_product *product, cursor *at, int64_t count);

typedef tile_loop *tile_loops[MAX_VECTORS + 1][MAX_ROWS + 1];

// Calls X(kind, rows, vectors) for every size of tile.
#define UP_TO_6(X, kind, vectors)                                                                  \
  X(kind, 1, vectors)                                                                              \
  X(kind, 2, vectors)                                                                              \
  X(kind, 3, vectors) X(kind, 4, vectors) X(kind, 5, vectors) X(kind, 6, vectors)
#define UP_TO_8(X, kind, vectors) UP_TO_6(X, kind, vectors) X(kind, 7, vectors) X(kind, 8, vectors)
#if FLOE_REGISTERS == 32
#define EACH_TILE(X, kind)                                                                         \
  UP_TO_8(X, kind, 1) UP_TO_8(X, kind, 2) UP_TO_8(X, kind, 3) UP_TO_6(X, kind, 4)
static const uint8_t most_rows[MAX_VECTORS + 1] = {0, 8, 8, 8, 6};
#else
#define EACH_TILE(X, kind) UP_TO_6(X, kind, 1) UP_TO_6(X, kind, 2)
static const uint8_t most_rows[MAX_VECTORS + 1] = {0, 6, 6};
#endif

#define DEFINE_TILE(kind, rows, vectors)                                                           \
  static void kind##_##rows##x##vectors(const floe_panel_product *product, cursor *at,             \
                                        int64_t count) {                                           \
    multiply_tiles(kind, rows, vectors, product, at, count);                                       \
  }
#define LIST_TILE(kind, rows, vectors) [vectors][rows] = kind##_##rows##x##vectors,

// Spreads the fetching of the next panel evenly over the steps of this one.
static inline cursor plan_fetches(const floe_panel_product *product, uint32_t tiles) {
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

FLOE_INLINE void multiply_panel(instruction kind, const tile_loops loops,
                                const floe_panel_product *product, const panel_epilogue *epilogue) {
  int64_t vectors = (product->columns + FLOE_LANES - 1) / FLOE_LANES;
  uint32_t rows = (uint32_t)product->rows;
  // Three instructions need two more registers than one does.
  uint32_t most = most_rows[vectors] - (kind == BYTE_PAIRS && FLOE_REGISTERS == 16);
  // Tiles differ by one row at most, since a low one cannot keep the multipliers busy.
  uint32_t tiles = (rows - 1) / most + 1;
  uint32_t height = rows / tiles;
  uint32_t higher = rows % tiles;
  cursor at = plan_fetches(product, tiles);
  at.epilogue = epilogue;
  if (higher) {
    loops[vectors][height + 1](product, &at, higher);
  }
  loops[vectors][height](product, &at, tiles - higher);
}
