#include "rewrite/algebra/linear.h"

#include "analysis/effects.h"
#include "ops/nn/einsum.h"
#include "ops/nn/window.h"

// The channels are axes [begin, end) of the weights.
static void take_axes(floe_linear *linear, int begin, int end) {
  const floe_shape *shape = &linear->weights->shape;
  linear->count = floe_shape_span(shape, begin, end);
  linear->run = floe_shape_span(shape, end, shape->rank);
  linear->channels = *FLOE_SHAPE(linear->count);
  linear->comes_first = false;
  linear->rank = shape->rank;
}

static bool describe_convolution(const floe_node *node, int rank, int begin, int end,
                                 floe_linear *linear) {
  FLOE_SCOPED_ARENA(scratch);
  const floe_window_attrs *window = floe_node_window(node, &scratch);
  if (!window || linear->weights->shape.rank != rank) {
    return false;
  }
  bool comes_first = window->is_channels_first;
  take_axes(linear, begin, end);
  linear->comes_first = comes_first;
  while (comes_first && linear->channels.rank < rank - 1) {
    linear->channels.dims[linear->channels.rank++] = 1;
  }
  return true;
}

static bool describe_product(const floe_node *node, const char *flag, floe_linear *linear) {
  int rank = linear->weights->shape.rank;
  int axis = rank - 1 - floe_node_flag(node, flag, false);
  if (rank >= 2) {
    take_axes(linear, axis, axis + 1);
  }
  return rank >= 2;
}

// The channels are the last labels of the result, as far as they come in that order from the
// weights alone: "de" in "abc,cde->abde".
static bool describe_einsum(const floe_node *node, floe_linear *linear) {
  floe_equation equation;
  if (!floe_node_product_equation(node, &equation)) {
    return false;
  }
  const floe_subscript *weights = &equation.inputs[1];
  const floe_subscript *result = &equation.result;
  if (weights->ellipsis != FLOE_NO_ELLIPSIS || weights->count != linear->weights->shape.rank ||
      result->count == 0) {
    return false;
  }
  int end = floe_subscript_find(weights, result->labels[result->count - 1]) + 1;
  int count = 0;
  while (count < FLOE_MIN(end, result->count)) {
    char label = weights->labels[end - 1 - count];
    if (label != result->labels[result->count - 1 - count] ||
        floe_subscript_find(&equation.inputs[0], label) >= 0) {
      break;
    }
    count++;
  }
  take_axes(linear, end - count, end);
  linear->channels.rank = count;
  floe_copy(linear->channels.dims, linear->weights->shape.dims + end - count,
            (size_t)count * sizeof(int64_t));
  linear->rank = result->count;
  return count > 0;
}

static bool describe(const floe_node *node, floe_linear *linear) {
  if (floe_node_is(node, "Conv2D")) {
    return describe_convolution(node, 4, 3, 4, linear);
  }
  if (floe_node_is(node, "DepthwiseConv2dNative")) {
    return describe_convolution(node, 4, 2, 4, linear);
  }
  if (floe_node_is(node, "Conv2DBackpropInput")) {
    return describe_convolution(node, 4, 2, 3, linear);
  }
  if (floe_node_is(node, "Conv3D")) {
    return describe_convolution(node, 5, 4, 5, linear);
  }
  if (floe_node_is(node, "Conv3DBackpropInputV2")) {
    return describe_convolution(node, 5, 3, 4, linear);
  }
  if (floe_node_is(node, "MatMul")) {
    return describe_product(node, "transpose_b", linear);
  }
  if (floe_node_is(node, "BatchMatMul") || floe_node_is(node, "BatchMatMulV2")) {
    return describe_product(node, "adj_y", linear);
  }
  return describe_einsum(node, linear);
}

bool floe_linear_describe(const floe_node *node, floe_linear *linear) {
  linear->weights = node->input_count >= 2 ? floe_value_constant(floe_node_input(node, 1)) : NULL;
  return linear->weights && linear->weights->dtype == FLOE_FLOAT32 && linear->weights->count &&
         describe(node, linear) && floe_node_is_pure(node);
}
