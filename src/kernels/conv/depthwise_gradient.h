// The gradients of a float32 convolution that has one filter for each channel. As products of
// matrices, these would have one column.

#pragma once

#include "kernels/conv/window.h"

// The three tensors of such a convolution, with the channels last.
typedef struct floe_depthwise_gradient {
  const floe_window *window;
  const float *output; // The gradient of the convolved images.
  const float *other;  // The filter, or else the images.
  float *result;       // The gradient of the images, or else of the filter.
  bool is_of_filter;
} floe_depthwise_gradient;

// Adds to the result what the output's pixels from `begin` to `end` give.
typedef void floe_depthwise_gradient_adder(const floe_depthwise_gradient *gradient, int64_t begin,
                                           int64_t end);
FLOE_DECLARE_TUNED(floe_depthwise_gradient_adder, floe_add_depthwise_gradient);
