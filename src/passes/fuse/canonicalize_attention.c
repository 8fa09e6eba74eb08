// Brings the scores of an attention into the form that fuse-attention looks for, in which nothing
// but the masks and the softmax reads them.
//
//   Transpose(BatchMatMul(a, b)) of the last two axes   =>   BatchMatMul(b, a), both adjoint
//   SelectV2(LogicalAnd(Fill(Shape(s), true), m), s, c)   =>   SelectV2(m, s, c)
//   Shape(Einsum(q, k) * c)   =>   GatherV2(ConcatV2(Shape(q), Shape(k)), the result's labels)
//
// Keras 3 writes all three. Nodes with control inputs are left as they are.

#include "ops/nn/einsum.h"
#include "passes/pass.h"
#include "rewrite/fusion/fusion.h"
#include "tensor/deferred.h"

static bool swaps_last_two_axes(const floe_node *transpose) {
  floe_indices order;
  if (!floe_node_permutation(transpose, &order) || order.count < 2) {
    return false;
  }
  bool swaps = order.items[order.count - 1] == order.count - 2;
  for (int axis = 0; axis < order.count - 2; axis++) {
    swaps &= order.items[axis] == axis;
  }
  return swaps;
}

static floe_status transpose_product(floe_node *transpose) {
  const floe_node *product = floe_node_input(transpose, 0)->node;
  bool is_product = floe_node_is(product, "BatchMatMul") || floe_node_is(product, "BatchMatMulV2");
  // Constant weights stay on the right, where fuse-layers expects them.
  if (!is_product || product->outputs[0].dtype != FLOE_FLOAT32 || !floe_node_sole_use(product) ||
      floe_value_constant(floe_node_input(product, 1)) || !swaps_last_two_axes(transpose)) {
    return FLOE_OK;
  }
  floe_node_spec spec = {
      floe_node_op(product), FLOE_INPUTS(floe_node_input(product, 1), floe_node_input(product, 0)),
      FLOE_ATTRS({"T", floe_attr_type(FLOE_FLOAT32)},
                 {"adj_x", floe_attr_bool(!floe_node_flag(product, "adj_y", false))},
                 {"adj_y", floe_attr_bool(!floe_node_flag(product, "adj_x", false))})};
  return floe_node_remake(transpose, &spec);
}

// Whether neither the node nor a constant that it reads has a control input.
static bool waits_for_nothing(const floe_node *node) {
  bool waits = node->control_count > 0;
  for (int i = 0; i < node->input_count; i++) {
    const floe_value *input = floe_node_input(node, i);
    waits |= floe_value_constant(input) && input->node->control_count > 0;
  }
  return !waits;
}

// As floe_value_made_by, for a node that waits for nothing.
static floe_node *freely_made_by(const floe_value *value, const char *op) {
  floe_node *node = floe_value_made_by(value, op);
  return node && waits_for_nothing(node) ? node : NULL;
}

// The s of Fill(Shape(s), true), or NULL.
static const floe_value *all_true_like(const floe_value *value) {
  const floe_node *fill = freely_made_by(value, "Fill");
  const floe_node *shape = fill ? freely_made_by(floe_node_input(fill, 0), "Shape") : NULL;
  floe_tensor *filler = shape ? floe_value_constant(floe_node_input(fill, 1)) : NULL;
  if (!filler || filler->dtype != FLOE_BOOL || filler->shape.rank != 0) {
    return NULL;
  }
  // A damaged constant fails where it is used.
  floe_status_free(floe_tensor_load(filler));
  bool is_true = floe_tensor_is_loaded(filler) && *(const bool *)filler->data;
  return is_true ? floe_node_input(shape, 0) : NULL;
}

// Whether `mask`, perhaps joined with other masks, does nothing but select from `scores`. It is
// then broadcast to their shape in any case.
static bool only_selects_from(const floe_node *mask, const floe_value *scores) {
  const floe_use *use = floe_node_sole_use(mask);
  for (int joined = 0; use && floe_node_is(use->user, "LogicalAnd") && joined < 4; joined++) {
    use = floe_node_sole_use(use->user);
  }
  return use && floe_node_is(use->user, "SelectV2") && floe_use_index(use) == 0 &&
         floe_node_input(use->user, 1) == scores;
}

static void drop_all_true_mask(floe_node *conjunction) {
  for (int side = 0; side < 2; side++) {
    const floe_value *scores = all_true_like(floe_node_input(conjunction, side));
    if (scores && !conjunction->control_count && only_selects_from(conjunction, scores)) {
      floe_value_replace(conjunction->outputs, floe_node_input(conjunction, !side));
      floe_node_sweep(conjunction);
      return;
    }
  }
}

// The x of x * c or x / c for a scalar c, else the value itself.
static const floe_value *without_scale(const floe_value *value) {
  const floe_node *node = freely_made_by(value, "Mul");
  node = node ? node : freely_made_by(value, "RealDiv");
  for (int side = 0; node && side < 2; side++) {
    if (floe_value_number(floe_node_input(node, side), 0, &(double){0})) {
      return floe_node_input(node, !side);
    }
  }
  return value;
}

static floe_status build_shape(floe_node *neighbour, floe_value *tensor, floe_value **shape) {
  floe_node_spec spec = {"Shape", FLOE_INPUTS(tensor),
                         FLOE_ATTRS({"T", floe_attr_type(floe_dtype_base(tensor->dtype))})};
  floe_node *node;
  FLOE_TRY(floe_build_beside(neighbour, "operand", &spec, &node));
  *shape = node->outputs;
  return FLOE_OK;
}

static floe_status become_gather(floe_node *shape, const floe_node *einsum, const int64_t *indices,
                                 int count) {
  floe_attr_value int32 = floe_attr_type(FLOE_INT32);
  floe_value *left;
  floe_value *right;
  floe_value *axis;
  floe_value *picks;
  floe_node *both;
  FLOE_SCOPED_TENSOR(zero);
  FLOE_TRY(floe_tensor_from(FLOE_INT32, FLOE_SCALAR, &(int32_t){0}, &zero));
  FLOE_TRY(build_shape(shape, floe_node_input(einsum, 0), &left));
  FLOE_TRY(build_shape(shape, floe_node_input(einsum, 1), &right));
  FLOE_TRY(floe_build_operand(left->node, "axis", zero, &axis));
  FLOE_TRY(floe_build_indices(left->node, "labels", FLOE_INT32, indices, count, &picks));
  floe_node_spec join = {"ConcatV2", FLOE_INPUTS(left, right, axis),
                         FLOE_ATTRS({"N", floe_attr_int(2)}, {"T", int32})};
  FLOE_TRY(floe_build_beside(shape, "operands", &join, &both));
  floe_node_spec gather = {"GatherV2", FLOE_INPUTS(both->outputs, picks, axis),
                           FLOE_ATTRS({"Tparams", int32}, {"Tindices", int32}, {"Taxis", int32})};
  return floe_node_become(shape, &gather);
}

static bool is_selected_from(const floe_value *scores) {
  const floe_use *use = scores->uses;
  for (int seen = 0; use && seen < 4; seen++, use = use->next) {
    if (floe_node_is(use->user, "SelectV2")) {
      return true;
    }
  }
  return false;
}

static floe_status measure_operands_instead(floe_node *shape) {
  const floe_value *scores = floe_node_input(shape, 0);
  const floe_node *einsum = freely_made_by(without_scale(scores), "Einsum");
  floe_equation equation;
  if (!einsum || shape->outputs[0].dtype != FLOE_INT32 || !is_selected_from(scores) ||
      !floe_node_product_equation(einsum, &equation) || floe_equation_has_ellipsis(&equation)) {
    return FLOE_OK;
  }
  int64_t indices[FLOE_MAX_RANK];
  for (int i = 0; i < equation.result.count; i++) {
    char label = equation.result.labels[i];
    indices[i] = floe_subscript_find(&equation.inputs[0], label);
    if (indices[i] < 0) {
      indices[i] = equation.inputs[0].count + floe_subscript_find(&equation.inputs[1], label);
    }
  }
  return become_gather(shape, einsum, indices, equation.result.count);
}

static floe_status simplify_scores(floe_compilation *compilation, floe_node *node) {
  (void)compilation;
  if (floe_node_is(node, "LogicalAnd") && floe_node_is_pure(node)) {
    drop_all_true_mask(node);
  } else if (floe_node_is(node, "Transpose") && floe_node_is_pure(node)) {
    return transpose_product(node);
  }
  return FLOE_OK;
}

static floe_status detach_shape(floe_compilation *compilation, floe_node *node) {
  (void)compilation;
  if (floe_node_is(node, "Shape") && floe_node_is_pure(node)) {
    return measure_operands_instead(node);
  }
  return FLOE_OK;
}

floe_status floe_canonicalize_attention(floe_compilation *compilation) {
  // Masks come first, since they are recognized by the Shape of the scores.
  FLOE_TRY(floe_each_node(compilation, simplify_scores));
  return floe_each_node(compilation, detach_shape);
}
