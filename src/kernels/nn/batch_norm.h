// The loops of a batch normalization: measuring each channel's mean and variance, and shifting and
// scaling the float32 values by channel.

#pragma once

#include "kernels/machine.h"

// y = (x - mean) * factor + offset, of elements stored as [outer, channels, inner].
typedef struct floe_batch_norm {
  const float *x;
  float *y; // May be x.
  int64_t outer;
  int64_t channels;
  int64_t inner;
  const float *mean;
  float *factor;
  const float *offset;
} floe_batch_norm;

// Its argument is a floe_batch_norm, and an item is an index along `outer`.
FLOE_DECLARE_TUNED(floe_task, floe_batch_norm_rows);

// Adds up, by channel, the distances of x from the channel's first element, and their squares. Sums
// around that element lose nothing to a large mean.
typedef void floe_moments_loop(const floe_batch_norm *norm, double *sums, double *squares);
FLOE_DECLARE_TUNED(floe_moments_loop, floe_batch_norm_moments);
