// Resampling of images stored as [batch, height, width, channels]. Pairs are (height, width).

#pragma once

#include "kernels/machine.h"
#include "tensor/dtype.h"

// No size is 0.
typedef struct floe_resize {
  floe_dtype dtype; // Of the source.
  int64_t batch;
  int64_t channels;
  int64_t input[2];
  int64_t output[2];
  const void *source;
  void *target;
  bool align_corners;
  bool half_pixel_centers;
} floe_resize;

// Input pixels per output pixel.
float floe_resize_scale(const floe_resize *resize, int axis);

// Where in the input an output position lies.
float floe_resize_locate(const floe_resize *resize, int axis, int64_t position);

// Copies pixels: `indices` has the input position for each output position. The target has the
// source's type.
void floe_resize_gather(const floe_machine *machine, const floe_resize *resize,
                        int64_t *const indices[2]);

// Exactly `from` where both ends are equal, which a weighted sum is not.
static inline float floe_interpolate(float from, float to, float fraction) {
  return from + (to - from) * fraction;
}

// The target of this and the next is float32.
FLOE_MUST_USE floe_status floe_resize_bilinear(const floe_machine *machine,
                                               const floe_resize *resize);

typedef struct floe_tap {
  int64_t position;
  float weight;
} floe_tap;

// Output position i is the weighted sum of taps [starts[i], starts[i + 1]).
typedef struct floe_taps {
  FLOE_VECTOR(floe_tap) all;
  size_t *starts;
} floe_taps;

// Each sum is multiplied by `factor` at the end.
FLOE_MUST_USE floe_status floe_resize_weighted(const floe_machine *machine,
                                               const floe_resize *resize, const floe_taps taps[2],
                                               float factor);

// For the loops in resize_tuned.c, of which an item is a row of the output.

typedef struct floe_neighbours {
  int64_t low;
  int64_t high;
  float fraction;
} floe_neighbours;

// The two input positions that bilinear resizing blends into an output position.
floe_neighbours floe_resize_neighbours(const floe_resize *resize, int axis, int64_t position);

typedef struct floe_resize_job {
  const floe_resize *resize;
  int64_t *const *indices;
  floe_neighbours *between[2];
  const floe_taps *taps;
  float factor;
  int64_t input_row; // Elements.
  int64_t output_row;
  float *buffers; // For each worker: a converted input row, and two more of either length.
  int64_t buffer_size;
} floe_resize_job;

FLOE_DECLARE_TUNED(floe_task, floe_bilinear_rows);
FLOE_DECLARE_TUNED(floe_task, floe_weighted_rows);
