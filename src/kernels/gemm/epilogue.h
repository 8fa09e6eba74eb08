// The epilogue is what a product or a convolution does to its sums while they are still in
// registers. It saves the passes over memory that a batch norm, a bias, a residual connection and
// an activation would each take as ops of their own.
//
//   output = activation(sum * scale[channel] + bias[channel] + residual)

#pragma once

#include "kernels/gemm/format.h"

typedef enum floe_activation {
  FLOE_ACTIVATION_NONE,
  FLOE_ACTIVATION_RELU,
  FLOE_ACTIVATION_CLAMP,      // To [low, high].
  FLOE_ACTIVATION_LEAKY_RELU, // x > 0 ? x : slope * x
  FLOE_ACTIVATION_SWISH,      // x * sigmoid(x)
  FLOE_ACTIVATION_HARD_SWISH, // x * relu6(x + 3) / 6
  FLOE_ACTIVATION_GELU,       // With erf.
  FLOE_ACTIVATION_GELU_TANH,  // The approximation with tanh.
  FLOE_ACTIVATION_TANH,
  FLOE_ACTIVATION_SIGMOID,
} floe_activation;

// {0} does nothing. A channel is a column of a product.
typedef struct floe_epilogue {
  const float *scale; // One per channel, or NULL.
  const float *bias;  // One per channel, or NULL.
  const void
      *residual; // Laid out as the output, which it may be if their precisions agree; or NULL.
  floe_activation activation;
  float low;
  float high;
  float slope;
  floe_format residual_format;
  floe_format output_format;
} floe_epilogue;

// The epilogue of the part of an output that starts at `channel`, and `offset` elements in.
static inline floe_epilogue floe_epilogue_at(const floe_epilogue *whole, int64_t channel,
                                             int64_t offset) {
  floe_epilogue part = *whole;
  part.scale = part.scale ? part.scale + channel : NULL;
  part.bias = part.bias ? part.bias + channel : NULL;
  part.residual =
      part.residual ? (const char *)part.residual + offset * floe_format_size(part.residual_format)
                    : NULL;
  return part;
}

// target = epilogue(source), for one row of `count` channels, all in float32. The two may be the
// same.
typedef void floe_epilogue_loop(float *target, const float *source, int64_t count,
                                const floe_epilogue *epilogue);
FLOE_DECLARE_TUNED(floe_epilogue_loop, floe_apply_epilogue);
