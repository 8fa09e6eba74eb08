// The transpose of a float32 convolution, as ordinary ones. Pixels that lie a stride apart are in
// phase: they all meet the same taps of the filter, so each phase is a convolution of stride 1.

#pragma once

#include "kernels/conv/conv.h"

// Whether this serves `conv`, and its images are large enough to make up for sorting the filter.
bool floe_transposed_conv_pays(const floe_conv *conv);

// From images shaped as the convolution's output to ones shaped as its input. Of the pointers in
// `conv`, only the filter is read.
FLOE_MUST_USE floe_status floe_transposed_conv_run(const floe_machine *machine,
                                                   const floe_conv *conv, const float *output,
                                                   float *input);
