// Makes each convolution and product with constant weights one op together with what follows it: a
// bias, a reshape, a residual and an activation. The kernel does those to its results while they
// are still in registers.
//
//   y = Relu(AddV2(BiasAdd(Conv2D(x, w), b), r))   =>   y = _FloeConvolution(x, w, b, r) {relu}
//
// Weights that fold-scales has scaled are taken apart again, into the original weights and a scale.
// Scaling results costs nothing, the weights can be read where they lie, and plans can share them.

#include <math.h>

#include "ops/fused/layer.h"
#include "ops/nn/einsum.h"
#include "passes/pass.h"
#include "rewrite/algebra/affine.h"
#include "rewrite/algebra/scaled_weights.h"
#include "rewrite/calibration_notes.h"
#include "rewrite/fusion/activation.h"

typedef struct {
  floe_compilation *compilation;
  floe_fusion fusion;
  floe_fused_op op; // Gets its attributes as they are found, and its operands in the end.
  int64_t channels;
  int64_t channel_run; // How many weights in a row belong to one channel.
  floe_value *weights;
  floe_value *scale; // These may be NULL.
  floe_value *bias;
  floe_value *shape;
  floe_value *residual;
  bool residual_broadcasts;
} match;

static const floe_shape *weights_shape(const match *self) {
  return &floe_value_constant(self->weights)->shape;
}

static bool start_convolution(match *self, const floe_node *node) {
  static const char *const window_attrs[] = {"strides", "dilations", "padding",
                                             "explicit_paddings"};
  bool is_depthwise = floe_node_is(node, "DepthwiseConv2dNative");
  if (!is_depthwise && !floe_node_is(node, "Conv2D")) {
    return false;
  }
  const floe_shape *filter = weights_shape(self);
  // Inference knows a result's rank only where the node passed all checks.
  bool is_valid = filter->rank == 4 && floe_value_shape(node->outputs)->rank == 4;
  if (!is_valid || floe_node_has_channels_first(node)) {
    return false;
  }
  self->op.name = FLOE_CONVOLUTION_OP;
  self->channels = floe_shape_span(filter, is_depthwise ? 2 : 3, 4);
  self->channel_run = 1;
  for (size_t i = 0; i < FLOE_COUNT(window_attrs); i++) {
    const floe_attr_value *value = floe_attrs_find(node->attrs, window_attrs[i]);
    if (value) {
      floe_fused_op_add_attr(&self->op, window_attrs[i], *value);
    }
  }
  floe_fused_op_add_attr(&self->op, "depthwise", floe_attr_bool(is_depthwise));
  floe_fused_op_add_attr(&self->op, "exact", floe_attr_bool(self->compilation->is_exact));
  return true;
}

// The attributes of a _FloeProduct; see ops/fused/linear.h.
typedef struct {
  int unit_axes;
  int summed_axes;
  int min_rank;
  int max_rank;
  bool is_transposed;
} product;

static bool read_matmul(const floe_node *node, const floe_shape *weights, product *form) {
  *form = (product){0, 1, 2, 2, floe_node_flag(node, "transpose_b", false)};
  return floe_node_is(node, "MatMul") && weights->rank == 2 &&
         !floe_node_flag(node, "transpose_a", false);
}

static bool read_batch_matmul(const floe_node *node, const floe_shape *weights, product *form) {
  *form = (product){weights->rank - 2, 1, weights->rank, FLOE_MAX_RANK,
                    floe_node_flag(node, "adj_y", false)};
  return (floe_node_is(node, "BatchMatMulV2") || floe_node_is(node, "BatchMatMulV3")) &&
         weights->rank >= 2 && floe_shape_span(weights, 0, form->unit_axes) == 1 &&
         floe_value_shape(floe_node_input(node, 0))->rank >= weights->rank &&
         !floe_node_flag(node, "adj_x", false);
}

static floe_bytes labels_of(const floe_subscript *term, int begin, int end) {
  return (floe_bytes){term->labels + begin, (size_t)(end - begin)};
}

static bool is_joined(const floe_subscript *whole, floe_bytes head, floe_bytes tail) {
  return (size_t)whole->count == head.size + tail.size &&
         floe_bytes_equal(labels_of(whole, 0, (int)head.size), head) &&
         floe_bytes_equal(labels_of(whole, (int)head.size, whole->count), tail);
}

// "LS,SC->LC" or "LS,CS->LC", for any runs of leading, summed and channel labels. L may start with
// an ellipsis.
static bool read_einsum(const floe_node *node, const floe_shape *weights, product *form) {
  floe_equation equation;
  if (!floe_node_product_equation(node, &equation)) {
    return false;
  }
  const floe_subscript *left = &equation.inputs[0];
  const floe_subscript *right = &equation.inputs[1];
  const floe_subscript *result = &equation.result;
  if (right->ellipsis != FLOE_NO_ELLIPSIS || right->count != weights->rank ||
      left->ellipsis != result->ellipsis) {
    return false;
  }
  for (int count = 1; count < right->count && count <= left->count; count++) {
    int cut = left->count - count;
    floe_bytes leading = labels_of(left, 0, cut);
    floe_bytes summed = labels_of(left, cut, left->count);
    floe_bytes channels = labels_of(result, FLOE_MIN(cut, result->count), result->count);
    bool is_plain = is_joined(right, summed, channels);
    if (is_joined(result, leading, channels) && (is_plain || is_joined(right, channels, summed))) {
      int max_rank = left->ellipsis == FLOE_NO_ELLIPSIS ? left->count : FLOE_MAX_RANK;
      *form = (product){0, count, left->count, max_rank, !is_plain};
      return true;
    }
  }
  return false;
}

static bool start_product(match *self, const floe_node *node) {
  const floe_shape *weights = weights_shape(self);
  product form;
  if (!read_matmul(node, weights, &form) && !read_batch_matmul(node, weights, &form) &&
      !read_einsum(node, weights, &form)) {
    return false;
  }
  self->op.name = FLOE_PRODUCT_OP;
  if (form.is_transposed) {
    int first_summed = weights->rank - form.summed_axes;
    self->channels = floe_shape_span(weights, 0, first_summed);
    self->channel_run = floe_shape_span(weights, first_summed, weights->rank);
  } else {
    self->channels = floe_shape_span(weights, form.unit_axes + form.summed_axes, weights->rank);
    self->channel_run = 1;
  }
  floe_fused_op_add_attr(&self->op, "transpose_weights", floe_attr_bool(form.is_transposed));
  floe_fused_op_add_attr(&self->op, "unit_axes", floe_attr_int(form.unit_axes));
  floe_fused_op_add_attr(&self->op, "summed_axes", floe_attr_int(form.summed_axes));
  floe_fused_op_add_attr(&self->op, "min_rank", floe_attr_int(form.min_rank));
  floe_fused_op_add_attr(&self->op, "max_rank", floe_attr_int(form.max_rank));
  return true;
}

static floe_status separate_scale(match *self, floe_node *node) {
  floe_scaling scaling;
  if (!floe_tensor_scaling(floe_value_constant(self->weights), &scaling) ||
      scaling.count != self->channels || scaling.run != self->channel_run ||
      !floe_shape_equal(&scaling.weights->shape, weights_shape(self))) {
    return FLOE_OK;
  }
  FLOE_SCOPED_TENSOR(scale);
  FLOE_TRY(floe_tensor_from(FLOE_FLOAT32, FLOE_SHAPE(self->channels), scaling.factors, &scale));
  FLOE_TRY(floe_build_operand(node, "scale", scale, &self->scale));
  return floe_build_operand(node, "weights", scaling.weights, &self->weights);
}

static const floe_shape *shape_so_far(const match *self) {
  return floe_value_shape(floe_fusion_last(&self->fusion)->outputs);
}

// The use of the layer so far, if it is the only one and is by `op`; else NULL.
static const floe_use *sole_use_by(const match *self, const char *op) {
  const floe_use *use = floe_node_sole_use(floe_fusion_last(&self->fusion));
  return use && floe_node_is(use->user, op) ? use : NULL;
}

static bool take_reshape(match *self) {
  const floe_use *use = sole_use_by(self, "Reshape");
  self->shape = use ? floe_node_input(use->user, 1) : NULL;
  if (use) {
    floe_fusion_take(&self->fusion, use->user);
  }
  return use != NULL;
}

static floe_status take_squeeze(match *self, bool *is_taken) {
  const floe_use *use = sole_use_by(self, "Squeeze");
  const floe_attr_value *listed =
      use ? floe_node_attr_of(use->user, "squeeze_dims", FLOE_ATTR_LIST) : NULL;
  int rank = shape_so_far(self)->rank;
  *is_taken =
      listed && listed->list.count && rank > 0 && floe_value_shape(use->user->outputs)->rank >= 0;
  if (!*is_taken) {
    return FLOE_OK;
  }
  int64_t axes[FLOE_MAX_RANK];
  size_t count = 0;
  for (int axis = 0; axis < rank; axis++) {
    bool is_listed = false;
    for (size_t i = 0; i < listed->list.count; i++) {
      int64_t item = listed->list.items[i].integer;
      is_listed |= item == axis || item == axis - rank;
    }
    if (is_listed) {
      axes[count++] = axis;
    }
  }
  floe_attr_value list;
  FLOE_TRY(floe_attr_ints(&self->compilation->module->arena, axes, count, &list));
  floe_fused_op_add_attr(&self->op, "squeeze_dims", list);
  floe_fusion_take(&self->fusion, use->user);
  return FLOE_OK;
}

static floe_value *other_operand(const floe_use *use) {
  return floe_node_input(use->user, !floe_use_index(use));
}

// The use of the layer so far, if it is the only one and is by a valid addition; else NULL.
static const floe_use *sole_use_by_addition(const match *self) {
  const floe_use *use = floe_node_sole_use(floe_fusion_last(&self->fusion));
  bool adds = use && floe_node_is_broadcast_addition(use->user) &&
              floe_value_shape(use->user->outputs)->rank >= 0;
  return adds ? use : NULL;
}

static bool is_epsilon(const floe_tensor *bias) {
  float largest = 0;
  for (int64_t i = 0; i < bias->count; i++) {
    largest = fmaxf(largest, fabsf(((const float *)bias->data)[i]));
  }
  return largest > 0 && largest * FLOE_EPSILON_RATIO < 1;
}

static void take_bias(match *self) {
  const floe_use *use = self->bias ? NULL : sole_use_by_addition(self);
  const floe_tensor *bias = use ? floe_value_constant(other_operand(use)) : NULL;
  if (!bias || bias->count != self->channels ||
      !floe_shape_ends_with(shape_so_far(self), &bias->shape) ||
      !floe_value_floats(other_operand(use))) {
    return;
  }
  // The kernel adds the bias before the residual. That would lose the epsilon of (p + r) + 1e-9.
  if (self->residual && is_epsilon(bias)) {
    return;
  }
  self->bias = other_operand(use);
  floe_fusion_take(&self->fusion, use->user);
}

static void take_residual(match *self) {
  const floe_use *use = sole_use_by_addition(self);
  self->residual_broadcasts = use != NULL;
  if (!use) {
    use = sole_use_by(self, "AddN");
  }
  if (!use || use->user->input_count != 2 || floe_node_is(use->user, "BiasAdd")) {
    return;
  }
  const floe_shape *shape = floe_value_shape(other_operand(use));
  if (shape->rank >= 0 && floe_shape_compatible(shape_so_far(self), shape)) {
    self->residual = other_operand(use);
    floe_fusion_take(&self->fusion, use->user);
  }
}

static floe_status take_activation(match *self) {
  floe_epilogue epilogue = {0};
  if (!floe_fusion_take_activation(&self->fusion, shape_so_far(self)->rank, &epilogue)) {
    return FLOE_OK;
  }
  float args[2];
  size_t count;
  floe_attr_value *items;
  const char *name = floe_activation_spell(&epilogue, args, &count);
  FLOE_TRY(FLOE_NEW(&self->compilation->module->arena, items, count));
  for (size_t i = 0; i < count; i++) {
    items[i] = floe_attr_float(args[i]);
  }
  floe_fused_op_add_attr(&self->op, "activation", floe_attr_string(name));
  floe_fused_op_add_attr(&self->op, "activation_args", floe_attr_list(items, count));
  return FLOE_OK;
}

// The bias may come before the reshape, after it, or in a recurrent cell after the residual.
static floe_status take_tail(match *self) {
  take_bias(self);
  bool reshapes = take_reshape(self);
  if (!reshapes) {
    FLOE_TRY(take_squeeze(self, &reshapes));
  }
  take_bias(self);
  take_residual(self);
  if (!reshapes) {
    take_bias(self);
  }
  return take_activation(self);
}

static floe_status commit(match *self, const floe_node *node) {
  floe_fused_op *op = &self->op;
  for (size_t i = 0; i < node->attrs.count; i++) {
    if (floe_is_calibration_note(node->attrs.items[i].name)) {
      floe_fused_op_add_attr(op, node->attrs.items[i].name, node->attrs.items[i].value);
    }
  }
  floe_fused_op_add_operand(op, floe_node_input(node, 0));
  floe_fused_op_add_operand(op, self->weights);
  floe_fused_op_add_optional(op, "has_scale", self->scale);
  floe_fused_op_add_optional(op, "has_bias", self->bias);
  floe_fused_op_add_optional(op, "has_shape", self->shape);
  if (self->shape) {
    floe_fused_op_add_attr(op, "Tshape", floe_attr_type(floe_dtype_base(self->shape->dtype)));
  }
  if (self->residual) {
    floe_fused_op_add_residual(op, self->residual, self->residual_broadcasts);
  }
  return floe_fusion_commit(&self->fusion, op);
}

static bool is_linear_in_constant_floats(const floe_node *node) {
  static const char *const linear_ops[] = {"Conv2D",        "DepthwiseConv2dNative", "MatMul",
                                           "BatchMatMulV2", "BatchMatMulV3",         "Einsum"};
  if (!floe_node_is_one_of(node, linear_ops, FLOE_COUNT(linear_ops)) || node->input_count != 2) {
    return false;
  }
  const floe_tensor *weights = floe_value_constant(floe_node_input(node, 1));
  return weights && weights->dtype == FLOE_FLOAT32 && weights->count && floe_node_is_pure(node) &&
         node->outputs[0].dtype == FLOE_FLOAT32 && floe_node_input(node, 0)->dtype == FLOE_FLOAT32;
}

static floe_status fuse_layer(floe_compilation *compilation, floe_node *node) {
  if (!is_linear_in_constant_floats(node)) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_compilation_infer(compilation));
  match self = {compilation, {{node}, 1}, .weights = floe_node_input(node, 1)};
  if (!start_convolution(&self, node) && !start_product(&self, node)) {
    return FLOE_OK;
  }
  FLOE_TRY(separate_scale(&self, node));
  FLOE_TRY(take_tail(&self));
  return commit(&self, node);
}

floe_status floe_fuse_layers(floe_compilation *compilation) {
  return floe_each_node(compilation, fuse_layer);
}
