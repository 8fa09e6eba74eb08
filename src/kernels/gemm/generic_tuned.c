// Products of large matrices of doubles and integers, in tiles that stay in registers.

#include "kernels/gemm/generic.h"

#include "kernels/simd.h"

#define ROWS 4
#define VECTORS (FLOE_REGISTERS / 8)
// Rows of `b` that are copied side by side at a time.
#define DEPTH 96

// The elements of a type that are summed side by side.
#define WIDTH(type) ((int64_t)(VECTORS * sizeof(floe_floats) / sizeof(type)))

#define DEFINE_LOOPS(type, name)                                                                   \
  static void add_tile_##name(const floe_gemm *gemm, const type *a, const type *panel, type *c,    \
                              int64_t rows, int64_t depth, int64_t columns, bool is_first) {       \
    int64_t row_step = gemm->transpose_a ? 1 : gemm->a_stride;                                     \
    int64_t depth_step = gemm->transpose_a ? gemm->a_stride : 1;                                   \
    type sums[ROWS][WIDTH(type)] = {0};                                                            \
    for (int64_t k = 0; k < depth; k++) {                                                          \
      FLOE_UNROLL                                                                                  \
      for (int64_t i = 0; i < ROWS; i++) {                                                         \
        type factor = a[FLOE_MIN(i, rows - 1) * row_step + k * depth_step];                        \
        for (int64_t j = 0; j < WIDTH(type); j++) {                                                \
          sums[i][j] += factor * panel[k * WIDTH(type) + j];                                       \
        }                                                                                          \
      }                                                                                            \
    }                                                                                              \
    for (int64_t i = 0; i < rows; i++, c += gemm->c_stride) {                                      \
      for (int64_t j = 0; j < columns; j++) {                                                      \
        c[j] = is_first ? sums[i][j] : c[j] + sums[i][j];                                          \
      }                                                                                            \
    }                                                                                              \
  }                                                                                                \
  static void multiply_##name(const floe_gemm *gemm, int64_t first, int64_t end) {                 \
    type panel[DEPTH * WIDTH(type)];                                                               \
    int64_t depth_step = gemm->transpose_b ? 1 : gemm->b_stride;                                   \
    int64_t column_step = gemm->transpose_b ? gemm->b_stride : 1;                                  \
    for (int64_t column = 0; column < gemm->columns; column += WIDTH(type)) {                      \
      int64_t columns = FLOE_MIN(WIDTH(type), gemm->columns - column);                             \
      for (int64_t done = 0; !done || done < gemm->depth; done += DEPTH) {                         \
        int64_t depth = FLOE_MIN(DEPTH, gemm->depth - done);                                       \
        const type *b = (const type *)gemm->b + done * depth_step + column * column_step;          \
        memset(panel, 0, (size_t)(depth * WIDTH(type)) * sizeof *panel);                           \
        for (int64_t k = 0; k < depth; k++) {                                                      \
          for (int64_t j = 0; j < columns; j++) {                                                  \
            panel[k * WIDTH(type) + j] = b[k * depth_step + j * column_step];                      \
          }                                                                                        \
        }                                                                                          \
        for (int64_t row = first; row < end; row += ROWS) {                                        \
          int64_t start =                                                                          \
              gemm->transpose_a ? done * gemm->a_stride + row : row * gemm->a_stride + done;       \
          add_tile_##name(gemm, (const type *)gemm->a + start, panel,                              \
                          (type *)gemm->c + row * gemm->c_stride + column,                         \
                          FLOE_MIN(ROWS, end - row), depth, columns, !done);                       \
        }                                                                                          \
      }                                                                                            \
    }                                                                                              \
  }
DEFINE_LOOPS(double, double)
DEFINE_LOOPS(int32_t, int32)
DEFINE_LOOPS(int64_t, int64)

floe_rows_products FLOE_TUNED(floe_tiled_products) = {
    [FLOE_FLOAT64] = multiply_double, [FLOE_INT32] = multiply_int32, [FLOE_INT64] = multiply_int64};

typedef double doubles __attribute__((vector_size(sizeof(floe_floats))));
#define LANES (FLOE_LANES / 2)

// Does so for `vectors` at a time, while the row has that many left. Returns how far that got.
FLOE_INLINE int64_t subtract_vectors(double *row, int64_t done, int64_t length,
                                     const double *others, int64_t stride, const double *factors,
                                     int64_t count, int vectors) {
  for (; done + vectors * LANES <= length; done += vectors * LANES) {
    doubles rest[8];
    FLOE_UNROLL
    for (int i = 0; i < vectors; i++) {
      rest[i] = (doubles)floe_load(row + done + i * LANES);
    }
    for (int64_t k = 0; k < count; k++) {
      FLOE_UNROLL
      for (int i = 0; i < vectors; i++) {
        rest[i] -= factors[k] * (doubles)floe_load(others + k * stride + done + i * LANES);
      }
    }
    FLOE_UNROLL
    for (int i = 0; i < vectors; i++) {
      floe_store(row + done + i * LANES, (floe_floats)rest[i]);
    }
  }
  return done;
}

void FLOE_TUNED(floe_subtract_rows)(double *row, int64_t length, const double *others,
                                    int64_t stride, const double *factors, int64_t count) {
  int64_t done = subtract_vectors(row, 0, length, others, stride, factors, count, 8);
  done = subtract_vectors(row, done, length, others, stride, factors, count, 1);
  for (; done < length; done++) {
    for (int64_t k = 0; k < count; k++) {
      row[done] -= factors[k] * others[k * stride + done];
    }
  }
}
