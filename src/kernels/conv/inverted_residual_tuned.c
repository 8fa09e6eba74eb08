#include "kernels/conv/inverted_residual.h"

#include "kernels/simd.h"

void FLOE_TUNED(floe_gate_rows)(float *values, const float *gates, int64_t rows, int64_t channels) {
  for (float *row = values; row < values + rows * channels; row += channels) {
    int64_t i = 0;
    for (; i + FLOE_LANES <= channels; i += FLOE_LANES) {
      floe_store(row + i, floe_load(row + i) * floe_load(gates + i));
    }
    if (i < channels) {
      int64_t count = channels - i;
      floe_store_part(row + i, floe_load_part(row + i, count) * floe_load_part(gates + i, count),
                      count);
    }
  }
}
