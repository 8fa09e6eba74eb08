// Layers: a convolution or a product with constant weights, and what follows it.
//
//   result = activation(reshape(linear(x, weights) * scale + bias) + residual)
//
// Operand 0 is x. Both ops have these attributes, of which all but the first may be missing:
//
//   weights            a handle from floe_weights_new
//   scale, bias        loaded float32 tensors, with an element for each channel
//   shape, residual    the numbers of those operands; the residual is broadcast as by AddV2
//   squeezed           a mask of the axes that go, as by Squeeze
//   activation, low, high, slope    as in a floe_epilogue

#pragma once

// Also has the strides, dilations, padding and explicit_paddings of a Conv2D in NHWC, and
// is_depthwise.
#define FLOE_CONVOLUTION_OP "_FloeConvolution"

// Sums over the last axes of x, which must be those of the shape `summed`, and puts those of
// `columns` in their place. The weights have the axes in that order, or with is_transposed in the
// other. The rank of x is between least_rank and most_rank.
#define FLOE_PRODUCT_OP "_FloeProduct"
