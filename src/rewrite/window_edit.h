// Giving a convolution or a pooling in two dimensions padding of its own.

#pragma once

#include "rewrite/compilation.h"

// Entries are for height and width.
typedef struct floe_sliding {
  int first_axis; // That of the height.
  int64_t filter[2];
  int64_t stride[2];
  int64_t dilation[2];
  int64_t size[2]; // Of the input without padding. May be FLOE_UNKNOWN.
  int64_t padding[2][2];
} floe_sliding;

// Sets all but `size` and `padding`. False unless the node is a pure Conv2D, DepthwiseConv2dNative
// or MaxPool with VALID padding, whose window is known. Needs inferred shapes.
bool floe_sliding_read(const floe_node *node, floe_sliding *sliding);

// Sets the node's attributes to pad so, if there is a way to say it that the compilation's target
// reads.
FLOE_MUST_USE floe_status floe_sliding_pad(const floe_compilation *compilation, floe_node *node,
                                           const floe_sliding *sliding, bool *is_done);

// Whether the graph may hold forms that TensorFlow runs and some converters misread.
static inline bool floe_target_is_lenient(floe_target target) {
  return target == FLOE_TARGET_RUNTIME || target == FLOE_TARGET_MODULE;
}
