// Reading a _FloeProduct or a _FloeConvolution, for the passes that come after fuse-layers.

#pragma once

#include "ops/fused/linear.h"
#include "rewrite/compilation.h"

typedef struct floe_fused_layer {
  floe_node *node;
  const floe_linear_attrs *attrs; // In the compilation's scratch arena.
  const floe_shape *weights;
} floe_fused_layer;

// False unless the node is a pure and well-formed `op`, which is one of the two, with constant
// weights and float32 activations. The weights of a convolution have rank 4.
bool floe_fused_layer_read(floe_compilation *compilation, floe_node *node, const char *op,
                           floe_fused_layer *layer);

// Whether each result of a convolution comes from one input pixel, and none from padding.
bool floe_fused_layer_reads_single_pixels(const floe_fused_layer *layer);

bool floe_fused_layer_has_strides(const floe_fused_layer *layer);

// Whether a convolution maps each pixel to the pixel in the same place.
static inline bool floe_fused_layer_is_pointwise(const floe_fused_layer *layer) {
  return floe_fused_layer_reads_single_pixels(layer) && !floe_fused_layer_has_strides(layer);
}
