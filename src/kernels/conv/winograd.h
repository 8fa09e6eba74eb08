// Winograd's 3x3 convolution. An output tile of side 4 takes 36 multiplications per pair of
// channels instead of 144, and one of side 2 takes 16 instead of 36. The input tile and the filter
// are transformed into that many points, each point is a matrix product over the channels, and the
// results are transformed back.
//
// The transforms mix all the pixels of a tile, and all the taps of a filter. So the error of each
// output follows the size of the whole tile's terms, where that of a plain sum follows its own. The
// two differ at the edge of a mask, beside an outlier or a NaN, and under a filter with zero taps.
// Three more products over the channels tell, for each tile and output channel, whether they do.
// Take the sum of |x| over each of the tile's 3x3 windows, and |w| for each tap. Then:
//
//   typical = the sum over the channels of (mean window * mean tap)
//   squares = the sum over the channels of (mean window * mean tap)^2
//   least   = the sum over the channels of (least window * least tap)
//
// No output's terms add up to less than `least` in magnitude, and the error is some roundings of
// `typical`. It is most where one channel is all of that, since the others are then rounded to its
// precision, and `squares` shows this. A tile is transformed only if `typical` and the root of
// `squares` are within fixed multiples of `least`. Any other is convolved directly. The choice
// rests on the tile's own pixels, and so never on another image of the batch.
//
// Direct sums of integers are exact, and transformed ones are not. So taps that are integers or
// short binary fractions add nothing to `least`.

#pragma once

#include "kernels/conv/conv.h"
#include "kernels/gemm/packed.h"

#define FLOE_WINOGRAD_POINTS 36

// The operands of the three products above are stored as further points, before the transform's
// own.
enum {
  FLOE_WINOGRAD_TYPICAL,
  FLOE_WINOGRAD_SQUARES,
  FLOE_WINOGRAD_LEAST,
  FLOE_WINOGRAD_GUARDS
};

// Whether the filter is 3x3, with no stride or dilation, and the results need not be exact.
bool floe_winograd_fits(const floe_conv *conv);

// The side of the output tile that is fastest for these sizes: 4, 2, or 0 for a direct convolution.
// The transform is in float32, and yet may beat a direct convolution in the precision `rival`.
int floe_winograd_choose(floe_isa isa, const floe_conv *conv, floe_precision rival);

// Gives a packed 3x3 filter, which is not yet shared, its transformed copy; unless its taps are
// such that most tiles would be convolved directly anyway.
FLOE_MUST_USE floe_status floe_winograd_prepare(const floe_machine *machine, floe_packed *filter,
                                                int size);

// For a conv with no empty dimension, which fits, and whose `packed` has a transformed copy.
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
  // For one panel, of `width` columns. Returns whether its taps suit the transform.
  bool (*filter)(float *points, const float *taps, int64_t channels, int64_t width);
  // Only the first `rows` and `columns` of the tile's outputs are inside the image.
  void (*input)(float *points, int64_t stride, const float *const *pixels, int64_t channels,
                int64_t rows, int64_t columns);
  // From the results of the guarding products, which start at `guards`.
  bool (*is_accurate)(const float *guards, int64_t stride, int64_t channels);
  void (*output)(const float *points, int64_t stride, const floe_winograd_tile *tile);
} floe_winograd_loops;

FLOE_DECLARE_TUNED(const floe_winograd_loops, floe_winograd_2);
FLOE_DECLARE_TUNED(const floe_winograd_loops, floe_winograd_4);
