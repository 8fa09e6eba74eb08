// What a product or a convolution does to its results while they are still in registers:
//
//   output = activation(sum * scale[channel] + bias[channel] + residual)

#pragma once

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
  const float *scale;    // One per channel, or NULL.
  const float *bias;     // One per channel, or NULL.
  const float *residual; // Laid out as the output, which it may be; or NULL.
  floe_activation activation;
  float low;
  float high;
  float slope;
} floe_epilogue;
