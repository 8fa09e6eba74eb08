// Builds a float32 graph in the text form and, op by op, works out in float64 what each element
// should be and how far float32 arithmetic may stray from that.
//
// An element's bound comes from its own terms alone. It is 0 where those are all zero, and where
// they are integers that float32 adds exactly.

#pragma once

#include "base/buffer.h"
#include "support/trial.h"

typedef struct bounded_number {
  double value;
  double error; // Infinite where anything goes, as after an overflow in float32.
} bounded_number;

// A value of the graph.
typedef struct bounded {
  const char *name; // As an operand.
  floe_shape shape;
  int64_t count;
  bounded_number *items;
} bounded;

// Starts as {arena, text}. The arena owns all that these functions make.
typedef struct bounded_graph {
  floe_arena *arena;
  floe_buffer *text;
  int node_count;
  int input_count;
  const char *input_names[TRIAL_TENSORS + 1];
  floe_tensor *inputs[TRIAL_TENSORS];
} bounded_graph;

bounded bounded_input(bounded_graph *graph, floe_tensor *tensor);
bounded bounded_constant(bounded_graph *graph, const floe_tensor *tensor);
bounded bounded_scalar(bounded_graph *graph, float value);

// AddV2, Sub, Mul or SquaredDifference, which broadcast.
bounded bounded_binary(bounded_graph *graph, const char *op, bounded a, bounded b);

// Relu, Relu6, Sigmoid, Tanh, Erfc or Rsqrt.
bounded bounded_unary(bounded_graph *graph, const char *op, bounded x);

// Sum or Mean over the axes in [first, end), which stay with size 1.
bounded bounded_reduce(bounded_graph *graph, const char *op, bounded x, int first, int end);

bounded bounded_softmax(bounded_graph *graph, bounded x);

// Of matrices, or of batches of them with the same leading axes.
bounded bounded_product(bounded_graph *graph, bounded a, bounded b, bool transpose_b);

// Conv2D, DepthwiseConv2dNative with a multiplier of 1, or Conv2DBackpropInput, whose result is
// `stride` times as high and wide as `x`. The padding is SAME.
bounded bounded_convolution(bounded_graph *graph, const char *op, bounded x, bounded filter,
                            int stride);

// Adds a node, spelt as "Op(operands) {attributes}", that must compute the same as `equal` does.
__attribute__((format(printf, 3, 4))) bounded bounded_node(bounded_graph *graph, bounded equal,
                                                           const char *format, ...);

// Ends the graph, with `result` as the node "y", and gives its text.
const char *bounded_finish(bounded_graph *graph, bounded result);

// The index of the first element of `got` that is out of bounds, or -1.
int64_t bounded_find_stray(bounded wanted, const floe_tensor *got);
