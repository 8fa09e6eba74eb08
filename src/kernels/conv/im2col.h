// Convolutions by "im2col": the patch of the image under each window is copied into a row of a
// matrix, which is then multiplied by the filter. The copy costs time, so this serves only what
// conv.h and transposed.h do not, such as types other than float32.

#pragma once

#include "kernels/conv/window.h"

// No size is 0, but for those of the images.
typedef struct floe_im2col_conv {
  floe_dtype dtype; // Of FLOE_NUMBER_TYPES.
  floe_window window;
  int64_t output_channels;
  int64_t groups;     // Divides both numbers of channels.
  const void *filter; // [depth, height, width, input channels / groups, output channels]
} floe_im2col_conv;

FLOE_MUST_USE floe_status floe_im2col_run(const floe_machine *machine, const floe_im2col_conv *conv,
                                          const void *input, void *output);

// From images shaped as the convolution's output to ones shaped as its input.
FLOE_MUST_USE floe_status floe_im2col_run_transposed(const floe_machine *machine,
                                                     const floe_im2col_conv *conv,
                                                     const void *output, void *input);

// The gradient of the filter, from the convolution's input and the gradient of its output. It does
// not read conv->filter.
FLOE_MUST_USE floe_status floe_im2col_filter_gradient(const floe_machine *machine,
                                                      const floe_im2col_conv *conv,
                                                      const void *input, const void *output,
                                                      void *filter);
