// The product of one row with packed weights, which is what each step of a recurrent layer does. It
// is as fast as the weights can be read, given enough sums in flight to hide the adders' latency.

#include "kernels/gemm/packed.h"
#include "kernels/simd.h"

#define MAX_VECTORS (FLOE_REGISTERS / 8)
#define SUMS 8

FLOE_INLINE void add_stretch(int vectors, const float *a, const float *b, int64_t depth,
                             floe_floats totals[SUMS]) {
  const int ways = SUMS / vectors;
  floe_floats sums[SUMS] = {0};
  int64_t k = 0;
  for (; k + ways <= depth; k += ways, b += ways * vectors * FLOE_LANES) {
    FLOE_UNROLL
    for (int i = 0; i < ways * vectors; i++) {
      sums[i] =
          floe_multiply_add(floe_splat(a[k + i / vectors]), floe_load(b + i * FLOE_LANES), sums[i]);
    }
  }
  for (; k < depth; k++, b += vectors * FLOE_LANES) {
    FLOE_UNROLL
    for (int j = 0; j < vectors; j++) {
      sums[j] = floe_multiply_add(floe_splat(a[k]), floe_load(b + j * FLOE_LANES), sums[j]);
    }
  }
  FLOE_UNROLL
  for (int i = ways * vectors - 1; i >= vectors; i--) {
    sums[i - vectors] += sums[i];
  }
  FLOE_UNROLL
  for (int j = 0; j < vectors; j++) {
    totals[j] += sums[j];
  }
}

FLOE_INLINE void multiply_panel(int vectors, const float *a, const float *b, int64_t depth,
                                float *c) {
  floe_floats totals[SUMS] = {0};
  for (int64_t k = 0; k < depth; k += FLOE_LONGEST_SUM) {
    add_stretch(vectors, a + k, b + k * vectors * FLOE_LANES, FLOE_MIN(depth - k, FLOE_LONGEST_SUM),
                totals);
  }
  FLOE_UNROLL
  for (int j = 0; j < vectors; j++) {
    floe_store(c + j * FLOE_LANES, totals[j]);
  }
}

void FLOE_TUNED(floe_gemv)(float *sums, const float *a, const floe_packed *packed, int64_t first,
                           int64_t count) {
  const int64_t width = MAX_VECTORS * FLOE_LANES;
  int64_t depth = packed->layout.depth;
  for (int64_t column = 0; column < count; column += width) {
    const float *b = packed->data + (first + column) * depth;
    int64_t vectors = (FLOE_MIN(count - column, width) + FLOE_LANES - 1) / FLOE_LANES;
    if (vectors == MAX_VECTORS) {
      multiply_panel(MAX_VECTORS, a, b, depth, sums + column);
    } else if (vectors == 3) {
      multiply_panel(3, a, b, depth, sums + column);
    } else if (vectors == 2) {
      multiply_panel(2, a, b, depth, sums + column);
    } else {
      multiply_panel(1, a, b, depth, sums + column);
    }
  }
}
