#include "kernels/math/reduce.h"

#include <math.h>

// The longest run that one task reduces: of a row, and of rows whose columns are kept.
#define ROW_PART 8192
#define COLUMN_PART 64
#define STRIP_WIDTH 1024
#define ELEMENTS_PER_THREAD 32768
// Independent running results, which hide the latency of an operation.
#define CHAINS 4

#define SUM(a, b) ((a) + (b))
#define PRODUCT(a, b) ((a) * (b))
#define LARGER(a, b) ((a) > (b) || (a) != (a) ? (a) : (b))
#define SMALLER(a, b) ((a) < (b) || (a) != (a) ? (a) : (b))

#define DEFINE_REDUCER(name, type, OPERATION, identity)                                            \
  static void clear_##name(void *out, int64_t count) {                                             \
    for (int64_t i = 0; i < count; i++) {                                                          \
      ((type *)out)[i] = (identity);                                                               \
    }                                                                                              \
  }                                                                                                \
  static void combine_##name(void *out, const void *a, const void *b, int64_t count) {             \
    for (int64_t i = 0; i < count; i++) {                                                          \
      ((type *)out)[i] = OPERATION(((const type *)a)[i], ((const type *)b)[i]);                    \
    }                                                                                              \
  }                                                                                                \
  static void fold_##name(void *out, const void *in, int64_t rows, int64_t length) {               \
    for (int64_t row = 0; row < rows; row++) {                                                     \
      const type *values = (const type *)in + row * length;                                        \
      type chains[CHAINS] = {identity, identity, identity, identity};                              \
      int64_t i = 0;                                                                               \
      for (; i + CHAINS <= length; i += CHAINS) {                                                  \
        _Pragma("GCC unroll 4") for (int k = 0; k < CHAINS; k++) {                                 \
          chains[k] = OPERATION(chains[k], values[i + k]);                                         \
        }                                                                                          \
      }                                                                                            \
      type result = OPERATION(chains[0], chains[1]);                                               \
      result = OPERATION(result, chains[2]);                                                       \
      result = OPERATION(result, chains[3]);                                                       \
      for (; i < length; i++) {                                                                    \
        result = OPERATION(result, values[i]);                                                     \
      }                                                                                            \
      ((type *)out)[row] = result;                                                                 \
    }                                                                                              \
  }                                                                                                \
  static void scan_##name(void *out, const void *in, int64_t count, int64_t step) {                \
    type result = (identity);                                                                      \
    for (int64_t i = 0; i != count * step; i += step) {                                            \
      ((type *)out)[i] = result = OPERATION(result, ((const type *)in)[i]);                        \
    }                                                                                              \
  }                                                                                                \
  static const floe_reducer reducer_##name = {sizeof(type), clear_##name, combine_##name,          \
                                              fold_##name,  NULL,         scan_##name};

#define DEFINE_ARITHMETIC(dtype, type, name)                                                       \
  DEFINE_REDUCER(sum_##name, type, SUM, 0)                                                         \
  DEFINE_REDUCER(product_##name, type, PRODUCT, 1)
#define DEFINE_ORDER(name, type, lowest, highest)                                                  \
  DEFINE_REDUCER(maximum_##name, type, LARGER, lowest)                                             \
  DEFINE_REDUCER(minimum_##name, type, SMALLER, highest)
#define HIGHEST_SIGNED(type) ((type)(UINT64_MAX >> (65 - 8 * sizeof(type))))
#define DEFINE_FLOAT_ORDER(dtype, type, name) DEFINE_ORDER(name, type, -INFINITY, INFINITY)
#define DEFINE_UNSIGNED_ORDER(dtype, type, name) DEFINE_ORDER(name, type, 0, (type)UINT64_MAX)
#define DEFINE_SIGNED_ORDER(dtype, type, name)                                                     \
  DEFINE_ORDER(name, type, -HIGHEST_SIGNED(type) - 1, HIGHEST_SIGNED(type))

// NOLINTBEGIN(misc-redundant-expression): only NaN differs from itself.
FLOE_NUMBER_TYPES(DEFINE_ARITHMETIC)
FLOE_FLOAT_TYPES(DEFINE_FLOAT_ORDER)
FLOE_SIGNED_TYPES(DEFINE_SIGNED_ORDER)
FLOE_UNSIGNED_TYPES(DEFINE_UNSIGNED_ORDER)
DEFINE_ORDER(truth, uint8_t, 0, 1)
// NOLINTEND(misc-redundant-expression)

#define COMPLEX_ROW(dtype, type, name) [dtype] = {&reducer_sum_##name, &reducer_product_##name},
#define REAL_ROW(dtype, type, name)                                                                \
  [dtype] = {&reducer_sum_##name, &reducer_product_##name, &reducer_maximum_##name,                \
             &reducer_minimum_##name},

static const floe_reducer *const reducers[FLOE_DTYPE_COUNT][FLOE_REDUCTION_COUNT] = {
    [FLOE_BOOL] = {NULL, NULL, &reducer_maximum_truth, &reducer_minimum_truth},
    FLOE_REAL_TYPES(REAL_ROW) FLOE_COMPLEX_TYPES(COMPLEX_ROW)};

bool floe_reducer_for(floe_isa isa, floe_reduction reduction, floe_dtype dtype,
                      floe_reducer *reducer) {
  if (dtype >= FLOE_DTYPE_COUNT || !reducers[dtype][reduction]) {
    return false;
  }
  *reducer = *reducers[dtype][reduction];
  if (dtype == FLOE_FLOAT32) {
    FLOE_PICK_TUNED(isa, floe_tune_reducer)(reduction, reducer);
  }
  return true;
}

// From [outer, length, inner] to [outer, parts, inner].
typedef struct {
  const floe_reducer *reducer;
  char *out;
  const char *in;
  int64_t length;
  int64_t inner;
  int64_t part_length;
  int64_t parts;
  int64_t strips;
} pass;

static void fold_strip(const pass *p, char *out, const char *in, int64_t rows, int64_t width) {
  const floe_reducer *reducer = p->reducer;
  if (p->inner == 1) {
    reducer->fold_rows(out, in, 1, rows);
  } else if (reducer->fold_columns) {
    reducer->fold_columns(out, in, rows, width, p->inner);
  } else {
    memcpy(out, in, (size_t)width * reducer->size);
    for (int64_t row = 1; row < rows; row++) {
      reducer->combine(out, out, in + (size_t)(row * p->inner) * reducer->size, width);
    }
  }
}

static void run_pass(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const pass *p = argument;
  size_t size = p->reducer->size;
  if (p->inner == 1 && p->parts == 1) {
    p->reducer->fold_rows(p->out + (size_t)begin * size, p->in + (size_t)(begin * p->length) * size,
                          end - begin, p->length);
    return;
  }
  for (int64_t item = begin; item < end; item++) {
    int64_t column = item % p->strips * STRIP_WIDTH;
    int64_t part = item / p->strips;
    int64_t row = part % p->parts * p->part_length;
    int64_t start = (part / p->parts * p->length + row) * p->inner + column;
    fold_strip(p, p->out + (size_t)(part * p->inner + column) * size, p->in + (size_t)start * size,
               FLOE_MIN(p->part_length, p->length - row), FLOE_MIN(STRIP_WIDTH, p->inner - column));
  }
}

floe_status floe_reduce(const floe_machine *machine, const floe_reducer *reducer, void *out,
                        const void *in, int64_t outer, int64_t length, int64_t inner) {
  pass p = {reducer, NULL, in, length, inner, inner == 1 ? ROW_PART : COLUMN_PART};
  p.strips = floe_divide_up(inner, STRIP_WIDTH);
  do {
    p.parts = floe_divide_up(p.length, p.part_length);
    p.out = out;
    if (p.parts > 1) {
      size_t size = (size_t)(outer * p.parts * inner) * reducer->size;
      FLOE_TRY(FLOE_RESERVE(machine->scratch, p.out, size));
    }
    int64_t work = FLOE_MIN(p.length, p.part_length) * FLOE_MIN(inner, STRIP_WIDTH) + 32;
    floe_parallel(machine->threads, outer * p.parts * p.strips, ELEMENTS_PER_THREAD / work + 1,
                  run_pass, &p);
    p.in = p.out;
    p.length = p.parts;
  } while (p.parts > 1);
  return FLOE_OK;
}
