// The largest or the mean of what a window covers, channel by channel. Padding does not count.

#pragma once

#include "kernels/conv/window.h"

typedef enum floe_pooling_kind {
  FLOE_POOL_MAXIMUM, // Starts from the lowest finite value, and passes over NaN.
  FLOE_POOL_AVERAGE,
  FLOE_POOL_DILATION, // The maximum after a weight is added to each element.
} floe_pooling_kind;

// Only a dilation may have a dilated window.
typedef struct floe_pooling {
  floe_pooling_kind kind;
  floe_dtype dtype; // Of FLOE_REAL_TYPES.
  floe_window window;
  const void *input;
  const void *weights; // Of a dilation: [taps, channels].
  void *output;
  int64_t *indices; // For a maximum, or NULL: receives where in the input each first occurs.
  // For a float32 maximum or average: how the input and the output are stored. Bytes keep their
  // scale and zero point, and are rounded to the nearest.
  floe_precision precision;
} floe_pooling;

void floe_pooling_run(const floe_machine *machine, const floe_pooling *pooling);

// For float32 maxima and averages: rows [begin, end) of the output.
typedef void floe_pool_loop(const floe_pooling *pooling, floe_isa isa, int64_t begin, int64_t end);
FLOE_DECLARE_TUNED(floe_pool_loop, floe_pool_rows);
