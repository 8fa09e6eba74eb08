// Local response normalization of float32 pixels.

#pragma once

#include "kernels/machine.h"

// y = x / (bias + alpha * s)^beta, where s sums the squares of the channels within `radius` of x.
typedef struct floe_response {
  const float *x;
  float *y;
  int64_t channels;
  int64_t radius; // Less than `channels`.
  float bias;
  float alpha;
  float beta;
  float *squares; // Zeros: floe_response_room of them for each worker.
} floe_response;

// The squares of a few pixels, each with zeros on both sides, and with room for a last vector.
#define FLOE_RESPONSE_PIXELS 16

static inline int64_t floe_response_pitch(const floe_response *norm) {
  return (norm->channels + 2 * norm->radius) / 16 * 16 + 32;
}

static inline int64_t floe_response_room(const floe_response *norm) {
  return FLOE_RESPONSE_PIXELS * floe_response_pitch(norm);
}

// Its argument is a floe_response, and an item is a pixel.
FLOE_DECLARE_TUNED(floe_task, floe_response_pixels);
