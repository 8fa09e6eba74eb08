#include "kernels/nn/batch_norm.h"

#include "kernels/simd.h"

// The parameters of channels from `channel` on, or that of `channel` in every lane.
FLOE_INLINE floe_floats parameter(const float *values, int64_t channel, int64_t lanes,
                                  bool is_shared) {
  return is_shared ? floe_splat(values[channel]) : floe_load_part(values + channel, lanes);
}

FLOE_INLINE void map_vector(const floe_batch_norm *map, int64_t at, int64_t channel, int64_t lanes,
                            bool is_shared) {
  floe_floats centred =
      floe_load_part(map->x + at, lanes) - parameter(map->mean, channel, lanes, is_shared);
  floe_floats result = floe_multiply_add(centred, parameter(map->factor, channel, lanes, is_shared),
                                         parameter(map->offset, channel, lanes, is_shared));
  floe_store_part(map->y + at, result, lanes);
}

FLOE_INLINE void map_run(const floe_batch_norm *map, int64_t at, int64_t count, int64_t channel,
                         bool is_shared) {
  int64_t i = 0;
  for (; i + FLOE_LANES <= count; i += FLOE_LANES) {
    map_vector(map, at + i, is_shared ? channel : i, FLOE_LANES, is_shared);
  }
  if (i < count) {
    map_vector(map, at + i, is_shared ? channel : i, count - i, is_shared);
  }
}

void FLOE_TUNED(floe_batch_norm_rows)(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const floe_batch_norm map = *(const floe_batch_norm *)argument;
  for (int64_t row = begin; row < end; row++) {
    if (map.inner == 1) {
      map_run(&map, row * map.channels, map.channels, 0, false);
      continue;
    }
    for (int64_t i = 0; i < map.channels; i++) {
      map_run(&map, (row * map.channels + i) * map.inner, map.inner, i, true);
    }
  }
}

void FLOE_TUNED(floe_batch_norm_moments)(const floe_batch_norm *given, double *restrict sums,
                                         double *restrict squares) {
  const floe_batch_norm map = *given;
  for (int64_t row = 0; row < map.outer; row++) {
    const float *x = map.x + row * map.channels * map.inner;
    for (int64_t i = 0; map.inner == 1 && i < map.channels; i++) {
      double distance = (double)x[i] - map.x[i];
      sums[i] += distance;
      squares[i] += distance * distance;
    }
    for (int64_t i = 0; map.inner > 1 && i < map.channels; i++) {
      for (int64_t j = 0; j < map.inner; j++) {
        double distance = (double)x[i * map.inner + j] - map.x[i * map.inner];
        sums[i] += distance;
        squares[i] += distance * distance;
      }
    }
  }
}
