// Convolutions of images stored as [batch, height, width, channels].
//
// floe_conv_run picks the method: a matrix product for a 1x1 filter, depthwise.h where each output
// channel reads one input channel, winograd.h for a packed 3x3 filter that suits it, and otherwise
// the direct convolution of conv.c.

#pragma once

#include "kernels/gemm/gemm.h"

// Output position `o` reads input positions o * stride - padding + tap * dilation, for each tap
// below `filter`. Those outside the input count as 0.
typedef struct floe_conv_axis {
  int64_t input;
  int64_t output;
  int64_t filter;
  int64_t stride;   // At least 1.
  int64_t dilation; // At least 1.
  int64_t padding;  // Before the first element. That after the last follows from `output`.
} floe_conv_axis;

// An axis that the images lack.
#define FLOE_UNIT_AXIS ((floe_conv_axis){1, 1, 1, 1, 1, 0})

// Any size but `groups` may be 0. The output overlaps neither the input nor the filter.
typedef struct floe_conv {
  int64_t batch;
  floe_conv_axis height;
  floe_conv_axis width;
  int64_t input_channels;
  int64_t output_channels;
  int64_t groups; // Divides both numbers of channels.
  const void *input;
  // Floats as [height, width, input_channels / groups, output_channels], which may be misaligned.
  const void *filter;
  const floe_packed *packed; // If set, stands for `filter`.
  void *output;
  floe_epilogue epilogue;
  bool is_exact; // Every output is a plain sum of its terms, with no Winograd transform.
  // As `a_format` and `operands` in floe_gemm. Only a convolution of one group multiplies in a
  // narrow format. Where its range is dynamic, a filter larger than 1x1 takes that of each whole
  // image.
  floe_format input_format;
  floe_format operands;
} floe_conv;

// The input and the output from element `offset` on.
static inline const void *floe_conv_input_at(const floe_conv *conv, const void *input,
                                             int64_t offset) {
  return (const char *)input + offset * floe_format_size(conv->input_format);
}

static inline void *floe_conv_output_at(const floe_conv *conv, void *output, int64_t offset) {
  return (char *)output + offset * floe_format_size(conv->epilogue.output_format);
}

// A depthwise convolution is one whose `groups` are its `input_channels`: its filter of
// [height, width, channels, multiplier] has just the layout above. Fails only for lack of scratch
// memory.
FLOE_MUST_USE floe_status floe_conv_run(const floe_machine *machine, const floe_conv *conv);

// The same with one more axis before the height, in the images and in the filter. No size is 0, and
// the filter is not packed.
FLOE_MUST_USE floe_status floe_conv_run_volumes(const floe_machine *machine, const floe_conv *conv,
                                                const floe_conv_axis *depth);

// Packs the float32 tensor `filter` in the way that is fastest for the sizes in `conv`, whose
// pointers are not read. The result also serves any other batch, image size, stride, dilation and
// padding. A deferred tensor is streamed, not loaded. The caller frees the result.
FLOE_MUST_USE floe_status floe_conv_pack(const floe_machine *machine, const floe_conv *conv,
                                         const floe_tensor *filter, floe_packed **packed);

// Whether no tap of `filter`, which has the sizes in `conv`, is infinite or NaN.
bool floe_conv_filter_is_finite(const floe_conv *conv, const void *filter);
