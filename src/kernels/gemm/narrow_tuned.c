// Rounding and quantizing the right operand of a product.

#include "kernels/gemm/narrow.h"

#include <float.h>

#include "kernels/gemm/format_tuned.h"

// The scale of each of a vector of columns. It is 1 for integers that fit, which so stay exact, and
// NaN for a column that is not finite.
static floe_floats choose_scales(const float *weights, int64_t segments, int64_t length,
                                 int64_t stride, bool adds_pairs) {
  floe_floats largest = floe_splat(0);
  floe_ints are_integers = ~(floe_ints){0};
  for (int64_t segment = 0; segment < segments; segment++) {
    for (int64_t k = 0; k < length; k++, weights += stride) {
      floe_floats weight = floe_load(weights);
      largest = floe_maximum(largest, floe_abs(weight));
      if (adds_pairs && k % 2) {
        // Rounding can take the sum to 128, and 255 times that still fits 16 bits.
        largest = floe_maximum(largest, floe_abs(weight + floe_load(weights - stride)));
      }
      are_integers &= floe_rint(weight) == weight;
    }
  }
  floe_floats scales = floe_larger(floe_splat(FLT_MIN), largest / INT8_MAX);
  scales = floe_select(are_integers & (largest <= INT8_MAX), floe_splat(1), scales);
  return floe_select(largest < INFINITY, scales, floe_splat(NAN));
}

FLOE_INLINE void narrow_columns(floe_precision precision, floe_packed *narrow,
                                const floe_packed *wide, int64_t segments, int64_t index,
                                int64_t column) {
  const int per_word = 1 << precision;
  floe_panel panel = floe_panel_at(&wide->layout, index);
  const float *source = wide->data + panel.offset + column;
  float *target = narrow->data + floe_panel_at(&narrow->layout, index).offset + column;
  int64_t length = wide->layout.depth / segments;
  floe_floats scales = floe_splat(1);
  if (precision == FLOE_PRECISION_INT8) {
    scales =
        choose_scales(source, segments, length, panel.stride, narrow->layout.kernels->adds_pairs);
  }
  floe_floats inverse_scales = 1 / scales;
  floe_ints sums = {0};
  for (int64_t segment = 0; segment < segments; segment++) {
    for (int64_t k = 0; k < length; k += per_word, target += panel.stride) {
      floe_uints word = {0};
      for (int i = 0; i < per_word && k + i < length; i++, source += panel.stride) {
        floe_floats weight = floe_load(source);
        if (precision == FLOE_PRECISION_BFLOAT16) {
          word |= floe_round_to_bfloat16(weight) >> (i ? 0 : 16);
          continue;
        }
        floe_floats scaled = floe_select(scales > 0, weight * inverse_scales, floe_splat(0));
        floe_ints quantized = __builtin_convertvector(floe_rint(scaled), floe_ints);
        sums += quantized;
        word |= ((floe_uints)quantized & 0xFF) << 8 * i;
      }
      floe_store(target, (floe_floats)word);
    }
  }
  floe_store(narrow->column_scales + panel.column + column, scales);
  floe_store(narrow->column_sums + panel.column + column, (floe_floats)sums);
}

void FLOE_TUNED(floe_narrow_panel)(floe_packed *narrow, const floe_packed *wide, int64_t segments,
                                   int64_t index) {
  for (int64_t column = 0; column < floe_panel_at(&wide->layout, index).stride;
       column += FLOE_LANES) {
    if (narrow->layout.kernels->precision == FLOE_PRECISION_BFLOAT16) {
      narrow_columns(FLOE_PRECISION_BFLOAT16, narrow, wide, segments, index, column);
    } else {
      narrow_columns(FLOE_PRECISION_INT8, narrow, wide, segments, index, column);
    }
  }
}

FLOE_INLINE floe_uints load_bfloat16(floe_precision precision, const char *row, int64_t at,
                                     int64_t count) {
  floe_floats x = floe_load_as(precision, row + at * (4 >> precision), count);
  return precision == FLOE_PRECISION_BFLOAT16 ? (floe_uints)x : floe_round_to_bfloat16(x);
}

FLOE_INLINE void pair_rows(floe_precision precision, float *target, int64_t target_stride,
                           const char *source, int64_t source_stride, int64_t rows,
                           int64_t columns) {
  int64_t step = source_stride * (4 >> precision);
  for (int64_t row = 0; row < rows; row += 2, target += target_stride) {
    for (int64_t i = 0; i < columns; i += FLOE_LANES) {
      int64_t count = FLOE_MIN(columns - i, FLOE_LANES);
      floe_uints words = load_bfloat16(precision, source + row * step, i, count) >> 16;
      if (row + 1 < rows) {
        words |= load_bfloat16(precision, source + (row + 1) * step, i, count);
      }
      floe_store(target + i, (floe_floats)words);
    }
  }
}

void FLOE_TUNED(floe_pair_rows)(float *target, int64_t target_stride, floe_format from,
                                const void *source, int64_t source_stride, int64_t rows,
                                int64_t columns) {
  if (from.precision == FLOE_PRECISION_BFLOAT16) {
    pair_rows(FLOE_PRECISION_BFLOAT16, target, target_stride, source, source_stride, rows, columns);
  } else {
    pair_rows(FLOE_PRECISION_FLOAT32, target, target_stride, source, source_stride, rows, columns);
  }
}
