// Ops that are linear in constant weights, and where their output channels lie.

#pragma once

#include "ir/node.h"

typedef struct floe_linear {
  floe_tensor *weights; // Operand 1, of float32.
  int64_t count;        // Channels. Weight i belongs to channel i / run % count.
  int64_t run;
  // The shape of a constant that broadcasts one number to each channel of the result: [C] where
  // they come last, [C,1,1] for NCHW.
  floe_shape channels;
  bool comes_first; // The channels are axis 1 of a convolution's result.
  int rank;         // The result has at least this one.
} floe_linear;

// False for any other node.
bool floe_linear_describe(const floe_node *node, floe_linear *linear);
