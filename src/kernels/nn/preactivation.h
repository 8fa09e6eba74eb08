// Joins images along their channels and, in the same pass over memory, applies a batch norm and a
// ReLU and converts to the format that the next convolution multiplies in.

#pragma once

#include "kernels/gemm/format.h"

// A dense float32 matrix with a row for each pixel.
typedef struct floe_channel_piece {
  const float *data;
  int64_t channels;
} floe_channel_piece;

// output = (pieces - mean) * factor + offset, and no less than 0 if it `rectifies`.
typedef struct floe_preactivation {
  floe_isa isa;
  const floe_channel_piece *pieces;
  int piece_count;
  int64_t channels;  // Of all pieces together.
  const float *mean; // NULL if there is no norm. Then the next two are not read.
  const float *factor;
  const float *offset;
  bool rectifies;
  void *output;
  floe_format format;
} floe_preactivation;

// Takes a floe_preactivation. An item is a pixel.
FLOE_DECLARE_TUNED(floe_task, floe_preactivate_pixels);
