#include "kernels/gemm/plain.h"

// The multiplications that make it worth waking a thread.
#define GRAIN 65536

// Computes rows [first, end) of one product.
typedef void row_loop(const floe_gemm *gemm, int64_t first, int64_t end);

#define DEFINE_LOOPS(dtype, type, name)                                                            \
  static void multiply_##name(const floe_gemm *whole, int64_t first, int64_t end) {                \
    const floe_gemm gemm = *whole;                                                                 \
    for (int64_t row = first; row < end; row++) {                                                  \
      const type *a = (const type *)gemm.a + row * (gemm.transpose_a ? 1 : gemm.a_stride);         \
      type *restrict c = (type *)gemm.c + row * gemm.c_stride;                                     \
      memset(c, 0, (size_t)gemm.columns * sizeof *c);                                              \
      for (int64_t k = 0; k < gemm.depth; k++) {                                                   \
        type factor = a[k * (gemm.transpose_a ? gemm.a_stride : 1)];                               \
        const type *b = (const type *)gemm.b + k * (gemm.transpose_b ? 1 : gemm.b_stride);         \
        for (int64_t j = 0; !gemm.transpose_b && j < gemm.columns; j++) {                          \
          c[j] += factor * b[j];                                                                   \
        }                                                                                          \
        for (int64_t j = 0; gemm.transpose_b && j < gemm.columns; j++) {                           \
          c[j] += factor * b[j * gemm.b_stride];                                                   \
        }                                                                                          \
      }                                                                                            \
    }                                                                                              \
  }                                                                                                \
  static void accumulate_##name(void *restrict sums, const void *restrict terms, int64_t count) {  \
    for (int64_t i = 0; i < count; i++) {                                                          \
      ((type *)sums)[i] += ((const type *)terms)[i];                                               \
    }                                                                                              \
  }
FLOE_NUMBER_TYPES(DEFINE_LOOPS)

#define LIST_LOOPS(dtype, type, name) [dtype] = {multiply_##name, accumulate_##name},
static const struct {
  row_loop *multiply;
  floe_accumulator *accumulate;
} loops[FLOE_DTYPE_COUNT] = {FLOE_NUMBER_TYPES(LIST_LOOPS)};

typedef struct {
  const floe_gemm *gemm;
  const floe_gemm_offsets *offsets;
  int64_t size; // Of an element.
  row_loop *multiply;
} products;

// An item is a row of a product.
static void multiply_rows(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const products *all = argument;
  floe_gemm one = *all->gemm;
  for (int64_t i = begin / one.rows; i * one.rows < end; i++) {
    one.a = (const char *)all->gemm->a + all->offsets[i].a * all->size;
    one.b = (const char *)all->gemm->b + all->offsets[i].b * all->size;
    one.c = (char *)all->gemm->c + all->offsets[i].c * all->size;
    all->multiply(&one, FLOE_MAX(begin - i * one.rows, 0), FLOE_MIN(end - i * one.rows, one.rows));
  }
}

floe_status floe_gemm_run_plainly(const floe_machine *machine, floe_dtype dtype,
                                  const floe_gemm *gemm, const floe_gemm_offsets *offsets,
                                  int64_t count) {
  if (!loops[dtype].multiply) {
    return floe_fail(FLOE_UNSUPPORTED, "floe cannot multiply matrices of %s",
                     floe_dtype_name(dtype));
  }
  products all = {gemm, offsets, (int64_t)floe_dtype_size(dtype), loops[dtype].multiply};
  int64_t grain = 1 + GRAIN / (1 + gemm->columns * gemm->depth);
  floe_parallel(machine->threads, count * gemm->rows, grain, multiply_rows, &all);
  return FLOE_OK;
}

floe_accumulator *floe_accumulator_of(floe_dtype dtype) {
  return loops[dtype].accumulate;
}
