// Lets a convolution or a MaxPool do the padding that a Pad before it did.
//
//   y = Conv2D(Pad(x, 1, 1), w[3,3]) {VALID}   =>   y = Conv2D(x, w) {SAME}
//
// Safe for zeros around height and width. A MaxPool ignores its padding, which is the same where no
// element is negative and each window holds one. A frozen file gets only SAME, since not every
// converter reads EXPLICIT.

#include "passes/pass.h"
#include "rewrite/peephole.h"
#include "rewrite/window_edit.h"

static bool can_pool(const floe_value *input, const floe_sliding *sliding) {
  bool can = floe_value_made_by(input, "Relu") || floe_value_made_by(input, "Relu6");
  for (int i = 0; i < 4; i++) {
    can &= sliding->padding[i / 2][i % 2] < sliding->filter[i / 2];
  }
  return can;
}

static floe_status fold_into(floe_compilation *compilation, floe_node *node) {
  const floe_node *pad =
      node->input_count ? floe_value_made_by(floe_node_input(node, 0), "Pad") : NULL;
  floe_indices amounts;
  floe_sliding sliding;
  if (!pad || !floe_node_attr(node, "strides") ||
      !floe_value_indices(floe_node_input(pad, 1), &amounts) || amounts.count != 8) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_compilation_infer(compilation));
  floe_value *input = floe_node_input(pad, 0);
  const floe_shape *shape = floe_value_shape(input);
  bool fits = floe_sliding_read(node, &sliding);
  for (int i = 0; fits && i < amounts.count; i++) {
    int axis = i / 2 - sliding.first_axis;
    if (axis == 0 || axis == 1) {
      sliding.padding[axis][i % 2] = amounts.items[i];
      sliding.size[axis] = shape->rank == 4 ? shape->dims[i / 2] : FLOE_UNKNOWN;
    } else {
      fits = amounts.items[i] == 0;
    }
  }
  fits = fits && (!floe_node_is(node, "MaxPool") || can_pool(input, &sliding));
  if (fits) {
    FLOE_TRY(floe_sliding_pad(compilation, node, &sliding, &fits));
  }
  return fits ? floe_node_replace_input(node, 0, input) : FLOE_OK;
}

floe_status floe_fold_padding(floe_compilation *compilation) {
  return floe_each_node(compilation, fold_into);
}
