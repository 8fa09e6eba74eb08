// Winograd's 3x3 convolution. An output tile of side 4 takes 36 multiplications per pair of
// channels instead of 144, and one of side 2 takes 16 instead of 36. The input tile and the filter
// are transformed into that many points, each point is a matrix product over the channels, and the
// results are transformed back.

#pragma once

#include "kernels/conv.h"

#define FLOE_WINOGRAD_POINTS 36

// Whether the filter is 3x3, with no stride or dilation.
bool floe_winograd_fits(const floe_conv *conv);

// The side of the output tile that is fastest for these sizes: 4, 2, or 0 for a direct convolution.
int floe_winograd_choose(floe_isa isa, const floe_conv *conv);

// Transforms a filter that is packed for direct convolution. The caller frees the result.
FLOE_MUST_USE floe_status floe_winograd_pack(const floe_machine *machine, const floe_packed *plain,
                                             int size, floe_packed **packed);

// For a conv with no empty dimension, whose `packed` came from floe_winograd_pack.
FLOE_MUST_USE floe_status floe_winograd_run(const floe_machine *machine, const floe_conv *conv);

// Where an output tile goes.
typedef struct floe_winograd_tile {
  float *output;
  int64_t rows; // Those inside the image.
  int64_t columns;
  int64_t row_stride;
  int64_t column_stride;
  int64_t channels;
  floe_epilogue epilogue;
} floe_winograd_tile;

// The transforms for one size of tile. Points are `stride` floats apart, and in whole vectors.
typedef struct floe_winograd_loops {
  void (*filter)(float *points, const float *taps, int64_t stride);
  void (*input)(float *points, int64_t stride, const float *const *pixels, int64_t channels);
  void (*output)(const float *points, int64_t stride, const floe_winograd_tile *tile);
} floe_winograd_loops;

FLOE_DECLARE_TUNED(const floe_winograd_loops, floe_winograd_2);
FLOE_DECLARE_TUNED(const floe_winograd_loops, floe_winograd_4);
