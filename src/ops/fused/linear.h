// The ops that run layers:
//
//   result = activation(reshape(linear(x, weights) * scale + bias) + residual)
//
// Operand 0 is x. All have these attributes, of which all but the first may be missing:
//
//   layer              a handle to a floe_layer
//   shape, residual    the numbers of those operands; the residual is broadcast as by AddV2
//   is_alike           1 if the residual must have the result's shape instead, as for AddN
//   squeezed           a mask of the axes that go, as by Squeeze

#pragma once

#include "ops/fused/layer.h"

#define FLOE_CONVOLUTION_OP "_FloeConvolution"

// Sums over the last axes of x, which must be those of the shape `summed`, and puts those of
// `columns` in their place. The rank of x is between least_rank and most_rank.
#define FLOE_PRODUCT_OP "_FloeProduct"

// Its layer is the last of `block`, a handle to a floe_block_layers.
#define FLOE_BLOCK_OP "_FloeBlock"

// The layer of a node whose op is `op`, else NULL.
static inline floe_layer *floe_node_layer(const floe_node *node, const char *op) {
  return floe_node_is(node, op) ? (floe_layer *)floe_node_attr(node, "layer")->tensor->object
                                : NULL;
}

// Whether the node gives its layer's result another shape.
static inline bool floe_node_reshapes(const floe_node *node) {
  return floe_node_attr(node, "shape") || floe_node_attr(node, "squeezed");
}
