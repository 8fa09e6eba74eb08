// The constant weights of a plan. They are read where they lie at first, and packed once that pays,
// so a single run touches no memory for them.

#pragma once

#include "kernels/conv.h"
#include "ops/call.h"

// A floe_object, which any number of threads and nodes may use, all in the same layout.
typedef struct floe_weights floe_weights;

// A handle to new weights, which retain the float32 `tensor`.
FLOE_MUST_USE floe_status floe_weights_new(floe_tensor *tensor, floe_tensor **handle);

static inline floe_weights *floe_weights_of(const floe_tensor *handle) {
  return (floe_weights *)handle->object;
}

const floe_shape *floe_weights_shape(const floe_weights *weights);

// As floe_gemm_run and floe_conv_run, whose weights these fill in.
FLOE_MUST_USE floe_status floe_weights_multiply(floe_weights *weights, const floe_machine *machine,
                                                floe_gemm *gemm);
FLOE_MUST_USE floe_status floe_weights_convolve(floe_weights *weights, const floe_machine *machine,
                                                floe_conv *conv);
