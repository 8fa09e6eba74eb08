// Local response normalization (LRN) of float32 pixels, as in AlexNet: each channel is divided by a
// power of the sum of its neighbours' squares.

#pragma once

#include "kernels/machine.h"

// y = x / (bias + alpha * s)^beta, where s sums the squares of the channels within `radius` of x.
typedef struct floe_lrn {
  const float *x;
  float *y;
  int64_t channels;
  int64_t radius; // Less than `channels`.
  float bias;
  float alpha;
  float beta;
  float *squares; // Zeros: floe_lrn_scratch_floats of them for each worker.
} floe_lrn;

// The squares of a few pixels, each with zeros on both sides, and with room for a last vector.
#define FLOE_LRN_PIXELS 16

static inline int64_t floe_lrn_pitch(const floe_lrn *norm) {
  return (norm->channels + 2 * norm->radius) / 16 * 16 + 32;
}

static inline int64_t floe_lrn_scratch_floats(const floe_lrn *norm) {
  return FLOE_LRN_PIXELS * floe_lrn_pitch(norm);
}

// Its argument is a floe_lrn, and an item is a pixel.
FLOE_DECLARE_TUNED(floe_task, floe_lrn_pixels);
