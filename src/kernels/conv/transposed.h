// A transposed float32 convolution (Conv2DBackpropInput), computed as ordinary convolutions.
//
// With a stride of s, the result's pixels fall into s * s classes, by their row and their column
// modulo s. All pixels of a class are reached by the same taps of the filter. So each class, which
// is called a phase as in polyphase filtering, is a convolution of stride 1 with just those taps.
// Its result is then scattered to every s-th pixel.

#pragma once

#include "kernels/conv/conv.h"

// Whether this serves `conv`, and its images are large enough to make up for sorting the filter.
bool floe_transposed_conv_pays(const floe_conv *conv);

// From images shaped as the convolution's output to ones shaped as its input. Of the pointers in
// `conv`, only the filter is read.
FLOE_MUST_USE floe_status floe_transposed_conv_run(const floe_machine *machine,
                                                   const floe_conv *conv, const float *output,
                                                   float *input);
