#include "kernels/nn/preactivation.h"

#include "kernels/gemm/format_tuned.h"

// So many pixels go through a vector of channels together, which loads its parameters once for
// them.
#define PIXELS 8

// `source` and `target` are at the first pixel, and at the vector's first channel.
FLOE_INLINE void join_vector(bool has_norm, floe_storage storage, const floe_preactivation *join,
                             floe_encoder encoder, const float *source, int64_t stride,
                             char *target, int64_t channel, int64_t pixels, int64_t count) {
  floe_floats mean = has_norm ? floe_load_part(join->mean + channel, count) : floe_splat(0);
  floe_floats factor = has_norm ? floe_load_part(join->factor + channel, count) : floe_splat(1);
  floe_floats offset = has_norm ? floe_load_part(join->offset + channel, count) : floe_splat(0);
  floe_floats lowest = floe_splat(join->rectifies ? 0 : -INFINITY);
  int64_t step = join->channels * floe_storage_size(storage);
  for (int64_t i = 0; i < pixels; i++, source += stride, target += step) {
    floe_floats x = floe_load_as(FLOE_PRECISION_FLOAT32, source, count);
    x = floe_larger(lowest, has_norm ? floe_multiply_add(x - mean, factor, offset) : x);
    floe_store_as(storage, target, floe_encode(storage, encoder, x), count);
  }
}

FLOE_INLINE void join_pixels(bool has_norm, floe_storage storage, const floe_preactivation *given,
                             int64_t begin, int64_t end) {
  const floe_preactivation join = *given;
  floe_encoder encoder = floe_encoder_for(storage, join.format);
  int64_t size = floe_storage_size(storage);
  for (int64_t pixel = begin; pixel < end; pixel += PIXELS) {
    int64_t pixels = FLOE_MIN(end - pixel, PIXELS);
    char *target = (char *)join.output + pixel * join.channels * size;
    int64_t first = 0;
    for (int k = 0; k < join.piece_count; k++) {
      int64_t channels = join.pieces[k].channels;
      const float *source = join.pieces[k].data + pixel * channels;
      int64_t i = 0;
      for (; i + FLOE_LANES <= channels; i += FLOE_LANES) {
        join_vector(has_norm, storage, &join, encoder, source + i, channels,
                    target + (first + i) * size, first + i, pixels, FLOE_LANES);
      }
      if (i < channels) {
        join_vector(has_norm, storage, &join, encoder, source + i, channels,
                    target + (first + i) * size, first + i, pixels, channels - i);
      }
      first += channels;
    }
  }
}

void FLOE_TUNED(floe_preactivate_pixels)(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const floe_preactivation *join = argument;
  floe_storage wanted = floe_storage_for(join->isa, join->format.precision);
#define JOIN(has_norm, storage) join_pixels(has_norm, storage, join, begin, end)
  if (join->mean) {
    FLOE_SWITCH_STORAGE(JOIN, true, wanted)
  } else {
    FLOE_SWITCH_STORAGE(JOIN, false, wanted)
  }
}
