// Convolutions as products with a matrix that has one row for the patch under each window. This
// serves what conv.h and phases.h do not, such as types other than float32.

#pragma once

#include "kernels/window.h"

// No size is 0, but for those of the images.
typedef struct floe_patch_conv {
  floe_dtype dtype; // Of FLOE_NUMBER_TYPES.
  floe_window window;
  int64_t output_channels;
  int64_t groups;     // Divides both numbers of channels.
  const void *filter; // [depth, height, width, input channels / groups, output channels]
} floe_patch_conv;

FLOE_MUST_USE floe_status floe_patch_convolve(const floe_machine *machine,
                                              const floe_patch_conv *conv, const void *input,
                                              void *output);

// From images shaped as the convolution's output to ones shaped as its input.
FLOE_MUST_USE floe_status floe_patch_convolve_transposed(const floe_machine *machine,
                                                         const floe_patch_conv *conv,
                                                         const void *output, void *input);
