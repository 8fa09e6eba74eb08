// Uses what is known of shapes. Values that follow from them become constants, a Reshape gets a
// constant target, ops that change nothing become an Identity, and nothing is computed only for
// ZerosLike or OnesLike to look at.
//
//   x: [?,4,3]; y = Reshape(x, Pack(Shape(x)[0], 12))   =>   y = Reshape(x, Const([-1, 12]))
//
// A target has a -1 only beside dimensions that are not 0, where it is right for empty tensors too.
// Keeps: each new constant in the branch and the frame of what it replaces.

#include "analysis/dimensions.h"
#include "ops/op.h"
#include "passes/pass.h"
#include "rewrite/algebra/identities.h"
#include "rewrite/peephole.h"
#include "tensor/convert.h"

// How many nodes are counted behind a value that is needed only for its shape.
#define MAX_COUNTED 32

static floe_status fold_result(floe_node *node, int index) {
  const floe_tensor *known = floe_value_known(&node->outputs[index]);
  FLOE_SCOPED_TENSOR(tensor);
  floe_node *constant;
  if (!known || known->dtype != node->outputs[index].dtype) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_tensor_from(known->dtype, &known->shape, known->data, &tensor));
  if (node->output_count == 1) {
    return floe_node_remake_constant(node, tensor);
  }
  FLOE_TRY(floe_build_constant_beside(node, "value", tensor, &constant));
  floe_value_replace(&node->outputs[index], constant->outputs);
  return floe_node_add_control(constant, node);
}

// In the target [batch, -1], the -1 is known where the batch is all that is not known of the input.
static void resolve_rest(const floe_node *node, floe_shape *result) {
  floe_value *input = floe_node_input(node, 0);
  const floe_tensor *target = floe_value_partial(floe_node_input(node, 1));
  if (!target || target->count != result->rank) {
    return;
  }
  floe_shape have = *floe_value_shape(input);
  floe_shape want = *result;
  int rest = FLOE_UNKNOWN;
  for (int i = 0; i < want.rank; i++) {
    if (floe_tensor_integer(target, i) == -1) {
      rest = i;
      want.dims[i] = 1;
    }
  }
  for (int i = 0; rest >= 0 && i < want.rank; i++) {
    for (int axis = 0; want.dims[i] < 0 && axis < have.rank; axis++) {
      if (have.dims[axis] < 0 &&
          floe_dimension_equal(floe_element_origin(floe_node_input(node, 1), i),
                               floe_dimension_origin(input, axis))) {
        have.dims[axis] = want.dims[i] = 1;
      }
    }
  }
  int64_t total = floe_shape_count(&have);
  int64_t others = floe_shape_count(&want);
  if (rest >= 0 && total > 0 && others > 0 && total % others == 0) {
    result->dims[rest] = total / others;
  }
}

static floe_status fold_target(floe_node *node) {
  floe_value *target = floe_node_input(node, 1);
  floe_shape shape = *floe_value_shape(node->outputs);
  if (floe_value_constant(target)) {
    return FLOE_OK;
  }
  resolve_rest(node, &shape);
  if (!floe_shape_can_be_spelled(&shape)) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_build_indices(node, "shape", target->dtype, shape.dims, shape.rank, &target));
  return floe_node_replace_input(node, 1, target);
}

// How many ops would go with the one user of `value`, at least, if the origins stay.
static int count_private(const floe_value *value, const floe_dimension origins[FLOE_MAX_RANK],
                         int limit) {
  const floe_node *node = value->node;
  bool goes = node->input_count && floe_node_is_private(node) && floe_node_is_pure(node);
  for (int axis = 0; axis < FLOE_MAX_RANK; axis++) {
    goes &= origins[axis].value != value;
  }
  int count = goes;
  for (int i = 0; goes && count < limit && i < node->input_count; i++) {
    count += count_private(floe_node_input(node, i), origins, limit - count);
  }
  return count;
}

// Shape(value)[axis].
static floe_status build_dimension(floe_node *user, floe_dimension dimension, floe_value **value) {
  floe_attr_value int32 = floe_attr_type(FLOE_INT32);
  floe_node_spec measure = {"Shape", FLOE_INPUTS(dimension.value),
                            FLOE_ATTRS({"T", floe_attr_type(dimension.value->dtype)})};
  floe_node *node;
  FLOE_TRY(floe_build_beside(user, "shape", &measure, &node));
  floe_value *operands[4] = {node->outputs};
  const int64_t bounds[] = {dimension.axis, dimension.axis + 1, 1};
  for (int i = 0; i < 3; i++) {
    FLOE_TRY(floe_build_indices(user, "bound", FLOE_INT32, &bounds[i], 1, &operands[i + 1]));
  }
  floe_node_spec pick = {
      "StridedSlice",
      {operands, 4},
      FLOE_ATTRS({"T", int32}, {"Index", int32}, {"shrink_axis_mask", floe_attr_int(1)})};
  FLOE_TRY(floe_build_beside(user, "dimension", &pick, &node));
  *value = node->outputs;
  return FLOE_OK;
}

// Keras runs a whole step of a recurrent layer just to learn the shape of its output.
static floe_status fill_directly(floe_node *node) {
  floe_value *like = floe_node_input(node, 0);
  const floe_shape *shape = floe_value_shape(like);
  floe_dimension origins[FLOE_MAX_RANK] = {0};
  int cost = 0;
  bool can = shape->rank > 0 && (floe_dtype_is(like->dtype, FLOE_KIND_FLOAT | FLOE_KIND_INTEGER) &&
                                 floe_dtype_converts(like->dtype));
  for (int axis = 0; can && axis < shape->rank; axis++) {
    origins[axis] = shape->dims[axis] < 0 ? floe_dimension_origin(like, axis) : (floe_dimension){0};
    const floe_value *origin = origins[axis].value;
    can = shape->dims[axis] <= INT32_MAX && (!origin || origin->dtype);
    cost += origin ? 3 : 0;
  }
  if (!can || count_private(like, origins, MAX_COUNTED) <= cost) {
    return FLOE_OK;
  }
  floe_value *dims[FLOE_MAX_RANK];
  floe_value *number;
  floe_node *pack;
  for (int axis = 0; axis < shape->rank; axis++) {
    if (origins[axis].value) {
      FLOE_TRY(build_dimension(node, origins[axis], &dims[axis]));
    } else {
      FLOE_TRY(floe_build_scalar(node, "dimension", FLOE_INT32, shape->dims[axis], &dims[axis]));
    }
  }
  floe_node_spec join = {
      "Pack",
      {dims, (size_t)shape->rank},
      FLOE_ATTRS({"T", floe_attr_type(FLOE_INT32)}, {"N", floe_attr_int(shape->rank)})};
  FLOE_TRY(floe_build_beside(node, "dims", &join, &pack));
  FLOE_TRY(floe_build_scalar(node, "value", like->dtype, floe_node_is(node, "OnesLike"), &number));
  return floe_node_remake(node, &(floe_node_spec){"Fill", FLOE_INPUTS(pack->outputs, number),
                                                  FLOE_ATTRS({"T", floe_attr_type(like->dtype)})});
}

// Inference is spared where no node has to do with shapes.
static bool is_worth_asking(const floe_node *node) {
  return floe_node_has_trait(node, FLOE_OP_READS_SHAPES) || floe_node_may_be_identity(node);
}

static floe_status fold_node(floe_compilation *compilation, floe_node *node) {
  (void)compilation;
  if (!node->input_count || floe_node_has_trait(node, FLOE_OP_FORWARDS) ||
      !floe_node_is_pure(node)) {
    return FLOE_OK;
  }
  for (int i = 0; i < node->output_count; i++) {
    if (node->output_count == 1 || node->outputs[i].uses) {
      FLOE_TRY(fold_result(node, i));
    }
  }
  floe_value *operand = floe_identity_operand(node);
  if (operand) {
    return floe_node_remake_identity(node, operand);
  }
  if (floe_node_is(node, "ZerosLike") || floe_node_is(node, "OnesLike")) {
    return fill_directly(node);
  }
  return floe_node_is(node, "Reshape") ? fold_target(node) : FLOE_OK;
}

floe_status floe_fold_shapes(floe_compilation *compilation) {
  floe_graphs graphs;
  bool has_work = false;
  FLOE_TRY(floe_compilation_graphs(compilation, &graphs));
  for (size_t i = 0; i < graphs.count; i++) {
    floe_graphs_prefetch_ahead(graphs, i);
    FLOE_EACH_NODE (node, graphs.items[i]) {
      has_work = has_work || (node->input_count && is_worth_asking(node));
    }
  }
  if (has_work) {
    FLOE_TRY(floe_compilation_infer(compilation));
  }
  return has_work ? floe_each_node(compilation, fold_node) : FLOE_OK;
}
