// The microkernels of doubles and integers. They are simpler than that of float32: tiles have one
// height, and there is no epilogue and no prefetching.

#include "kernels/gemm/panel.h"
#include "kernels/simd.h"

#define ROWS 4
#define VECTORS (FLOE_REGISTERS / 8)
#define LANES(type) ((int64_t)(sizeof(floe_floats) / sizeof(type)))

// Copying does not look into elements, so those of 8 bytes are moved as pairs of floats.
static void fill_wide(void *target, int64_t target_stride, const void *source,
                      int64_t source_stride, int64_t rows, int64_t columns) {
  FLOE_TUNED(floe_panel_fill)
  (target, 2 * target_stride, source, 2 * source_stride, rows, 2 * columns);
}

static void fill_wide_transposed(void *target, int64_t target_stride, const void *source,
                                 int64_t source_stride, int64_t rows, int64_t columns) {
  int64_t padded = floe_divide_up(columns, LANES(uint64_t)) * LANES(uint64_t);
  for (int64_t row = 0; row < rows; row++) {
    char *to = (char *)target + row * target_stride * 8;
    for (int64_t column = 0; column < columns; column++) {
      memcpy(to + column * 8, (const char *)source + (column * source_stride + row) * 8, 8);
    }
    memset(to + columns * 8, 0, (size_t)(padded - columns) * 8);
  }
}

// A tile that reaches past the last row computes that row again, and does not store it.
#define DEFINE_KERNELS(type, name)                                                                 \
  typedef type name##_vector __attribute__((vector_size(sizeof(floe_floats))));                    \
                                                                                                   \
  FLOE_INLINE void multiply_tile_##name(int vectors, const floe_panel_product *product,            \
                                        int64_t row, int64_t column) {                             \
    int64_t rows = FLOE_MIN(ROWS, product->rows - row);                                            \
    const type *b = (const type *)product->b + column;                                             \
    name##_vector sums[ROWS][VECTORS] = {0};                                                       \
    for (int64_t segment = 0; segment < product->segments; segment++) {                            \
      const void *const *a = product->a + segment * product->rows + row;                           \
      for (int64_t k = 0; k < product->length; k++, b += product->b_stride) {                      \
        FLOE_UNROLL                                                                                \
        for (int i = 0; i < ROWS; i++) {                                                           \
          type factor = ((const type *)a[FLOE_MIN(i, rows - 1)])[product->a_offset + k];           \
          FLOE_UNROLL                                                                              \
          for (int j = 0; j < vectors; j++) {                                                      \
            sums[i][j] += factor * (name##_vector)floe_load(b + j * LANES(type));                  \
          }                                                                                        \
        }                                                                                          \
      }                                                                                            \
    }                                                                                              \
    type tile[ROWS][VECTORS * LANES(type)];                                                        \
    FLOE_UNROLL                                                                                    \
    for (int i = 0; i < ROWS * VECTORS; i++) {                                                     \
      floe_store(&tile[i / VECTORS][i % VECTORS * LANES(type)],                                    \
                 (floe_floats)sums[i / VECTORS][i % VECTORS]);                                     \
    }                                                                                              \
    int64_t columns = FLOE_MIN(vectors * LANES(type), product->columns - column);                  \
    for (int64_t i = 0; i < rows; i++) {                                                           \
      type *c = (type *)product->c + (row + i) * product->c_stride + column;                       \
      for (int64_t j = 0; j < columns; j++) {                                                      \
        c[j] = product->adds_to_c ? c[j] + tile[i][j] : tile[i][j];                                \
      }                                                                                            \
    }                                                                                              \
  }                                                                                                \
                                                                                                   \
  static void multiply_##name(const floe_panel_product *product) {                                 \
    for (int64_t row = 0; row < product->rows; row += ROWS) {                                      \
      if (product->columns > (VECTORS - 1) * LANES(type)) {                                        \
        multiply_tile_##name(VECTORS, product, row, 0);                                            \
        continue;                                                                                  \
      }                                                                                            \
      for (int64_t column = 0; column < product->columns; column += LANES(type)) {                 \
        multiply_tile_##name(1, product, row, column);                                             \
      }                                                                                            \
    }                                                                                              \
  }                                                                                                \
                                                                                                   \
  const floe_gemm_kernels FLOE_TUNED(floe_##name##_kernels) = {                                    \
      .operand_size = sizeof(type),                                                                \
      .result_size = sizeof(type),                                                                 \
      .lanes = LANES(type),                                                                        \
      .panel_width = VECTORS * LANES(type),                                                        \
      .multiply = multiply_##name,                                                                 \
      .fill = sizeof(type) == 8 ? fill_wide : FLOE_TUNED(floe_panel_fill),                         \
      .fill_transposed =                                                                           \
          sizeof(type) == 8 ? fill_wide_transposed : FLOE_TUNED(floe_panel_fill_transposed),       \
  };

DEFINE_KERNELS(double, float64)
DEFINE_KERNELS(int32_t, int32)
DEFINE_KERNELS(int64_t, int64)
