#include "kernels/nn/batch_norm.h"

#include "kernels/simd.h"

// The parameters of channels from `channel` on, or that of `channel` in every lane.
FLOE_INLINE floe_floats parameter(const float *values, int64_t channel, int64_t lanes,
                                  bool is_shared) {
  return is_shared ? floe_splat(values[channel]) : floe_load_part(values + channel, lanes);
}

FLOE_INLINE void normalize_vector(const floe_batch_norm *norm, int64_t at, int64_t channel,
                                  int64_t lanes, bool is_shared) {
  floe_floats centred =
      floe_load_part(norm->x + at, lanes) - parameter(norm->mean, channel, lanes, is_shared);
  floe_floats result =
      floe_multiply_add(centred, parameter(norm->factor, channel, lanes, is_shared),
                        parameter(norm->offset, channel, lanes, is_shared));
  floe_store_part(norm->y + at, result, lanes);
}

FLOE_INLINE void normalize_run(const floe_batch_norm *norm, int64_t at, int64_t count,
                               int64_t channel, bool is_shared) {
  int64_t i = 0;
  for (; i + FLOE_LANES <= count; i += FLOE_LANES) {
    normalize_vector(norm, at + i, is_shared ? channel : i, FLOE_LANES, is_shared);
  }
  if (i < count) {
    normalize_vector(norm, at + i, is_shared ? channel : i, count - i, is_shared);
  }
}

void FLOE_TUNED(floe_batch_norm_rows)(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const floe_batch_norm norm = *(const floe_batch_norm *)argument;
  for (int64_t row = begin; row < end; row++) {
    if (norm.inner == 1) {
      normalize_run(&norm, row * norm.channels, norm.channels, 0, false);
      continue;
    }
    for (int64_t i = 0; i < norm.channels; i++) {
      normalize_run(&norm, (row * norm.channels + i) * norm.inner, norm.inner, i, true);
    }
  }
}

void FLOE_TUNED(floe_batch_norm_moments)(const floe_batch_norm *given, double *restrict sums,
                                         double *restrict squares) {
  const floe_batch_norm norm = *given;
  for (int64_t row = 0; row < norm.outer; row++) {
    const float *x = norm.x + row * norm.channels * norm.inner;
    for (int64_t i = 0; norm.inner == 1 && i < norm.channels; i++) {
      double distance = (double)x[i] - norm.x[i];
      sums[i] += distance;
      squares[i] += distance * distance;
    }
    for (int64_t i = 0; norm.inner > 1 && i < norm.channels; i++) {
      for (int64_t j = 0; j < norm.inner; j++) {
        double distance = (double)x[i * norm.inner + j] - norm.x[i * norm.inner];
        sums[i] += distance;
        squares[i] += distance * distance;
      }
    }
  }
}
