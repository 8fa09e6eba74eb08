// Rewrites a transposed convolution whose filter is as large as its stride, which is how a U-Net
// doubles its images. Each input pixel then makes a patch of its own, so that is a matrix product,
// which can be a layer with packed weights and any precision.
//
//   y = Conv2DBackpropInput(sizes, w, x)
//     =>   y = Reshape(Transpose(Einsum("bhwi,yxoi->bhwyxo", x, w)), sizes)
//
// A bias that follows moves up to the product, where the layer can take it.
//
// Safe where the result is known to be just `stride` times as high and as wide as x.

#include "passes/pass.h"
#include "rewrite/fusion/fusion.h"

enum {
  SIZES,
  FILTER,
  IMAGES
};

static bool all_are(const floe_attr_value *list, int64_t number) {
  bool are = true;
  for (size_t i = 0; list && i < list->list.count; i++) {
    are &= list->list.items[i].integer == number;
  }
  return are;
}

static bool makes_separate_patches(const floe_node *node, const floe_shape *filter) {
  const floe_shape *images = floe_value_shape(floe_node_input(node, IMAGES));
  const floe_shape *result = floe_value_shape(node->outputs);
  const floe_attr_value *strides = floe_node_attr_of(node, "strides", FLOE_ATTR_LIST);
  bool does = images->rank == 4 && result->rank == 4 && filter->rank == 4 && strides &&
              strides->list.count == 4 && result->dims[3] == filter->dims[2] &&
              floe_shape_equal(floe_value_shape(floe_node_input(node, SIZES)), FLOE_SHAPE(4)) &&
              all_are(floe_node_attr_of(node, "dilations", FLOE_ATTR_LIST), 1) &&
              all_are(floe_node_attr_of(node, "explicit_paddings", FLOE_ATTR_LIST), 0);
  for (int axis = 1; does && axis <= 2; axis++) {
    int64_t stride = strides->list.items[axis].integer;
    does = filter->dims[axis - 1] == stride && images->dims[axis] > 0 &&
           result->dims[axis] == floe_dim_multiply(images->dims[axis], stride);
  }
  return does;
}

// If a BiasAdd of a constant is all that reads `*last`, adds its bias to `*patches` instead, and
// makes it the last.
static floe_status move_bias(floe_node **last, const floe_shape *filter, floe_node **patches) {
  const floe_use *use = floe_node_sole_use(*last);
  if (!use || floe_use_index(use) != 0 || !floe_node_is(use->user, "BiasAdd") ||
      !floe_node_is_broadcast_addition(use->user)) {
    return FLOE_OK;
  }
  const floe_tensor *bias = floe_value_floats(floe_node_input(use->user, 1));
  if (!bias || !floe_shape_equal(&bias->shape, FLOE_SHAPE(filter->dims[2]))) {
    return FLOE_OK;
  }
  FLOE_SCOPED_TENSOR(tiled);
  FLOE_TRY(floe_tensor_new(FLOE_FLOAT32, FLOE_SHAPE(filter->dims[0], filter->dims[1], bias->count),
                           &tiled));
  for (int64_t at = 0; at < tiled->count; at += bias->count) {
    memcpy((float *)tiled->data + at, bias->data, floe_tensor_size(bias));
  }
  floe_value *biases;
  FLOE_TRY(floe_build_operand(*last, "bias", tiled, &biases));
  floe_node_spec sum = {"AddV2", FLOE_INPUTS((*patches)->outputs, biases),
                        FLOE_ATTRS({"T", floe_attr_type(FLOE_FLOAT32)})};
  FLOE_TRY(floe_build_beside(*last, "biased", &sum, patches));
  *last = use->user;
  return FLOE_OK;
}

static floe_status expand(floe_compilation *compilation, floe_node *node) {
  if (!floe_node_is(node, "Conv2DBackpropInput") || node->input_count != 3 ||
      node->outputs[0].dtype != FLOE_FLOAT32 ||
      !floe_text_equal(floe_node_text(node, "data_format", ""), "NHWC")) {
    return FLOE_OK;
  }
  const floe_tensor *filter = floe_value_constant(floe_node_input(node, FILTER));
  FLOE_TRY(floe_compilation_infer(compilation));
  if (!filter || !filter->count || !makes_separate_patches(node, &filter->shape)) {
    return FLOE_OK;
  }
  floe_attr_value floats = floe_attr_type(FLOE_FLOAT32);
  floe_attr_value indices = floe_attr_type(FLOE_INT32);
  floe_node *patches;
  floe_node *rows;
  floe_value *order;
  floe_node_spec product = {
      "Einsum", FLOE_INPUTS(floe_node_input(node, IMAGES), floe_node_input(node, FILTER)),
      FLOE_ATTRS({"N", floe_attr_int(2)}, {"T", floats},
                 {"equation", floe_attr_string("bhwi,yxoi->bhwyxo")})};
  FLOE_TRY(floe_build_beside(node, "patches", &product, &patches));
  floe_node *last = node;
  FLOE_TRY(move_bias(&last, &filter->shape, &patches));
  FLOE_TRY(floe_build_indices(node, "order", FLOE_INT32, (int64_t[]){0, 1, 3, 2, 4, 5}, 6, &order));
  floe_node_spec transpose = {"Transpose", FLOE_INPUTS(patches->outputs, order),
                              FLOE_ATTRS({"T", floats}, {"Tperm", indices})};
  FLOE_TRY(floe_build_beside(node, "rows", &transpose, &rows));
  floe_node_spec reshape = {"Reshape", FLOE_INPUTS(rows->outputs, floe_node_input(node, SIZES)),
                            FLOE_ATTRS({"T", floats}, {"Tshape", indices})};
  return floe_node_remake(last, &reshape);
}

floe_status floe_expand_upsampling(floe_compilation *compilation) {
  return floe_each_node(compilation, expand);
}
