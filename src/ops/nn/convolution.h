// Convolutions, for the ops that do one among other things. Their attrs are floe_window_attrs.

#pragma once

#include "kernels/conv/im2col.h"
#include "ops/nn/window.h"

// The `prepare` of a convolution whose `variant` is one of these.
typedef struct floe_convolution_kind {
  int rank; // Of the images; or 0 if `strides` tells.
  bool is_depthwise;
  bool is_fused;
} floe_convolution_kind;

FLOE_MUST_USE floe_status floe_convolution_prepare(floe_kernel *kernel);

// Sets the window, the channels and the groups of `conv` from two shapes of the window's rank,
// whose dimensions may be unknown.
FLOE_MUST_USE floe_status floe_convolution_measure(const floe_window_attrs *attrs,
                                                   bool is_depthwise, const floe_shape *images,
                                                   const floe_shape *filter,
                                                   floe_im2col_conv *conv);

// A convolution that leaves the depth alone, as one of two dimensions over more images.
floe_conv floe_convolution_planar(const floe_im2col_conv *conv);

// Describes the convolution of images of the op's rank with operand `filter`. Sizes may be unknown.
FLOE_MUST_USE floe_status floe_convolution_describe(const floe_call *call, const floe_shape *images,
                                                    int filter, floe_im2col_conv *conv);

// Picks the fastest kernel. Only two-dimensional float32 convolutions may have an epilogue.
FLOE_MUST_USE floe_status floe_convolution_run(const floe_call *call, const floe_im2col_conv *conv,
                                               const floe_epilogue *epilogue, const void *input,
                                               void *output);
