// A layer is a convolution or a product with constant weights, and its epilogue. Passes make and
// change layers, and give them to the ops of linear.h.

#pragma once

#include "ops/fused/weights.h"
#include "ops/nn/window.h"

// A floe_object, which releases the objects and the tensors that it points to.
typedef struct floe_layer {
  floe_object object;
  floe_layer_weights *weights;
  floe_tensor *scale; // Loaded, or NULL.
  floe_tensor *bias;
  floe_epilogue epilogue; // Without its pointers.
  int64_t depth;          // Multiplications for each result.
  int64_t channels;
  bool is_transposed; // The weights of a product are stored as [channels, depth].
  // Of a convolution in NHWC, with entries for each axis as its attributes have them.
  bool is_depthwise;
  bool is_same;
  bool is_exact; // As in floe_conv.
  int64_t strides[4];
  int64_t dilations[4];
  int64_t paddings[8];
} floe_layer;

// All zero. NULL if memory is short.
floe_layer *floe_layer_new(void);

// The dimensions of the weights.
static inline const int64_t *floe_layer_filter(const floe_layer *layer) {
  return layer->weights->tensor->shape.dims;
}

// Whether each result of a convolution comes from one input pixel, and none from padding.
bool floe_layer_reads_pixels(const floe_layer *layer);

// Whether it also has no stride.
bool floe_layer_is_pointwise(const floe_layer *layer);

// With its scale and its bias.
floe_epilogue floe_layer_epilogue(const floe_layer *layer);

// Sets the sizes and the epilogue of `conv`, and turns `shape` from that of the images into that of
// the result. Dimensions may be unknown.
FLOE_MUST_USE floe_status floe_layer_describe(const floe_layer *layer, floe_shape *shape,
                                              floe_conv *conv);

// Runs a product, or a pointwise convolution of one group, on dense rows.
FLOE_MUST_USE floe_status floe_layer_multiply(const floe_layer *layer, const floe_machine *machine,
                                              const floe_epilogue *epilogue, int64_t rows,
                                              const float *input, float *output);
