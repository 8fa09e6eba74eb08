// The epilogue, for tuned kernels. What is cheap happens in registers. A costly activation follows
// as a pass over the few results just stored, which keeps it out of every unrolled loop.

#pragma once

#include <math.h>

#include "kernels/gemm/format_tuned.h"
#include "kernels/gemm/panel.h"

// Applies the activation in place, to `rows` runs of `columns` floats.
void FLOE_TUNED(floe_activate)(float *values, int64_t stride, int64_t rows, int64_t columns,
                               const floe_epilogue *epilogue);

// For a layer of narrow precision: converts rows of floats, and on the way applies a costly
// activation, to about four digits. The conversion is not dynamic, has no padding, and may be in
// place.
void FLOE_TUNED(floe_activate_roughly)(const floe_conversion *rows, floe_isa isa,
                                       const floe_epilogue *epilogue);

FLOE_INLINE bool floe_activation_is_costly(const floe_epilogue *epilogue) {
  return epilogue->activation > FLOE_ACTIVATION_CLAMP;
}

// The bounds of an activation that only clamps. For others, they change nothing.
typedef struct floe_bounds {
  floe_floats low;
  floe_floats high;
} floe_bounds;

FLOE_INLINE floe_bounds floe_bounds_of(const floe_epilogue *epilogue) {
  bool clamps = epilogue->activation == FLOE_ACTIVATION_CLAMP;
  float low = epilogue->activation == FLOE_ACTIVATION_RELU ? 0 : -INFINITY;
  return (floe_bounds){floe_splat(clamps ? epilogue->low : low),
                       floe_splat(clamps ? epilogue->high : INFINITY)};
}

FLOE_INLINE floe_floats floe_bound(floe_bounds bounds, floe_floats value) {
  return floe_smaller(bounds.high, floe_larger(bounds.low, value));
}

// As floe_load_part and floe_store_part, and no slower than a plain move for a constant FLOE_LANES.
FLOE_INLINE floe_floats floe_load_lanes(const void *source, int64_t count) {
  return __builtin_constant_p(count) && count == FLOE_LANES ? floe_load(source)
                                                            : floe_load_part(source, count);
}

FLOE_INLINE void floe_store_lanes(void *target, floe_floats value, int64_t count) {
  if (__builtin_constant_p(count) && count == FLOE_LANES) {
    floe_store(target, value);
  } else {
    floe_store_part(target, value, count);
  }
}

// The cheap part of an epilogue, for one vector of channels.
typedef struct floe_finisher {
  floe_floats scale;
  floe_floats bias;
  floe_bounds bounds;
  const float *residual;
  float *output;
  int64_t count;
} floe_finisher;

FLOE_INLINE floe_finisher floe_finisher_of(const floe_epilogue *epilogue, floe_bounds bounds,
                                           float *output, int64_t channel, int64_t count) {
  return (floe_finisher){
      epilogue->scale ? floe_load_lanes(epilogue->scale + channel, count) : floe_splat(1),
      epilogue->bias ? floe_load_lanes(epilogue->bias + channel, count) : floe_splat(0),
      bounds,
      epilogue->residual ? (const float *)epilogue->residual + channel : NULL,
      output + channel,
      count};
}

// Finishes and stores the sums of the pixel or row that starts `offset` elements into the output.
FLOE_INLINE void floe_finish(const floe_finisher *finisher, floe_floats sums, int64_t offset) {
  sums = floe_multiply_add(sums, finisher->scale, finisher->bias);
  if (finisher->residual) {
    sums += floe_load_lanes(finisher->residual + offset, finisher->count);
  }
  floe_store_lanes(finisher->output + offset, floe_bound(finisher->bounds, sums), finisher->count);
}
