#include "kernels/multiply.h"

// The multiplications that make it worth waking a thread.
#define GRAIN 65536

typedef struct {
  const floe_gemm *gemm;
  const floe_gemm_offsets *offsets;
} products;

// An item is a row of a product.
#define DEFINE_LOOPS(dtype, type, name)                                                            \
  static void multiply_##name(void *argument, int64_t begin, int64_t end, int worker) {            \
    (void)worker;                                                                                  \
    const products *all = argument;                                                                \
    const floe_gemm gemm = *all->gemm;                                                             \
    for (int64_t item = begin; item < end; item++) {                                               \
      const floe_gemm_offsets *at = &all->offsets[item / gemm.rows];                               \
      int64_t row = item % gemm.rows;                                                              \
      const type *a = (const type *)gemm.a + at->a + row * (gemm.transpose_a ? 1 : gemm.a_stride); \
      type *restrict c = (type *)gemm.c + at->c + row * gemm.c_stride;                             \
      memset(c, 0, (size_t)gemm.columns * sizeof *c);                                              \
      for (int64_t k = 0; k < gemm.depth; k++) {                                                   \
        type factor = a[k * (gemm.transpose_a ? gemm.a_stride : 1)];                               \
        const type *b = (const type *)gemm.b + at->b + k * (gemm.transpose_b ? 1 : gemm.b_stride); \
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
  floe_task *multiply;
  floe_accumulator *accumulate;
} loops[FLOE_DTYPE_COUNT] = {FLOE_NUMBER_TYPES(LIST_LOOPS)};

floe_status floe_multiply(const floe_machine *machine, floe_dtype dtype, const floe_gemm *gemm,
                          const floe_gemm_offsets *offsets, int64_t count) {
  if (dtype == FLOE_FLOAT32) {
    return floe_gemm_run_batch(machine, gemm, offsets, count);
  }
  if (!loops[dtype].multiply) {
    return floe_fail(FLOE_UNSUPPORTED, "floe cannot multiply matrices of %s",
                     floe_dtype_name(dtype));
  }
  floe_parallel(machine->threads, count * gemm->rows, 1 + GRAIN / (1 + gemm->columns * gemm->depth),
                loops[dtype].multiply, &(products){gemm, offsets});
  return FLOE_OK;
}

floe_accumulator *floe_accumulator_of(floe_dtype dtype) {
  return loops[dtype].accumulate;
}
