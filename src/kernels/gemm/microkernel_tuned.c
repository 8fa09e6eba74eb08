// The float32 microkernel of products and convolutions.

#include "kernels/gemm/microkernel_tuned.h"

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
    const float *residual =
        product->adds_to_c ? c : (const float *)epilogue->residual + row * stride;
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

FLOE_INLINE void multiply_tiles(instruction kind, int rows, int vectors,
                                const floe_panel_product *product, cursor *at, int64_t count) {
  for (; count > 0; count--, at->row += rows, at->ahead += at->tile_step) {
    fetch_tile(rows, vectors, product, at, product->c, sizeof(float));
    if (product->epilogue.residual && product->epilogue.residual != product->c) {
      fetch_tile(rows, vectors, product, at, product->epilogue.residual, sizeof(float));
    }
    tile sums;
    FLOE_UNROLL
    for (int i = 0; i < rows; i++) {
      FLOE_UNROLL
      for (int j = 0; j < vectors; j++) {
        sums[i][j] = floe_splat(0);
      }
    }
    accumulate(kind, rows, vectors, product, at, sums);
    finish_tile(rows, vectors, product, at->row, sums);
    if (floe_activation_is_costly(&product->epilogue)) {
      FLOE_TUNED(floe_activate)
      ((float *)product->c + at->row * product->c_stride, product->c_stride, rows, product->columns,
       &product->epilogue);
    }
  }
}

EACH_TILE(DEFINE_TILE, FLOAT_PRODUCT)

static void multiply(const floe_panel_product *product) {
  static const tile_loops loops = {EACH_TILE(LIST_TILE, FLOAT_PRODUCT)};
  multiply_panel(FLOAT_PRODUCT, loops, product, NULL);
}

const floe_gemm_kernels FLOE_TUNED(floe_float32_kernels) = {
    .operand_size = sizeof(float),
    .result_size = sizeof(float),
    .lanes = FLOE_LANES,
    .panel_width = MAX_VECTORS * FLOE_LANES,
    .multiply = multiply,
    .fill = FLOE_TUNED(floe_panel_fill),
    .fill_transposed = FLOE_TUNED(floe_panel_fill_transposed),
};
