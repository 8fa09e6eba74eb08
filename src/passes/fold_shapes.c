// Uses what is known of shapes. Values that follow from them become constants, a Reshape gets a
// constant target, and ops that change nothing become an Identity.
//
//   x: [?,4,3]; y = Reshape(x, Pack(Shape(x)[0], 12))   =>   y = Reshape(x, Const([-1, 12]))
//
// A target has a -1 only beside dimensions that are not 0, where it is right for empty tensors too.
// Keeps: each new constant in the branch and the frame of what it replaces.

#include "ops/op.h"
#include "passes/idle.h"
#include "passes/peephole.h"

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

// The axis of `tensor` whose dimension the scalar `value` is, or FLOE_UNKNOWN.
static int axis_behind(const floe_value *value, const floe_value *tensor) {
  const floe_node *slice = floe_value_made_by(value, "StridedSlice");
  const floe_node *shape = slice ? floe_value_made_by(floe_node_input(slice, 0), "Shape") : NULL;
  floe_indices begin;
  bool is_dimension = shape && floe_node_input(shape, 0) == tensor &&
                      floe_node_int(slice, "shrink_axis_mask", 0) == 1 &&
                      !floe_node_int(slice, "ellipsis_mask", 0) &&
                      !floe_node_int(slice, "new_axis_mask", 0) &&
                      !floe_node_int(slice, "begin_mask", 0) &&
                      floe_value_indices(floe_node_input(slice, 1), &begin) && begin.count == 1 &&
                      begin.items[0] >= 0 && begin.items[0] < floe_value_shape(tensor)->rank;
  return is_dimension ? (int)begin.items[0] : FLOE_UNKNOWN;
}

// In the target [batch, -1], the -1 is known where the batch is all that is not known of the input.
static void resolve_rest(const floe_node *node, floe_shape *result) {
  const floe_value *input = floe_node_input(node, 0);
  const floe_node *pack = floe_value_made_by(floe_node_input(node, 1), "Pack");
  const floe_tensor *target = floe_value_partial(floe_node_input(node, 1));
  if (!pack || !target || pack->input_count != result->rank || target->count != result->rank) {
    return;
  }
  floe_shape have = *floe_value_shape(input);
  floe_shape want = *result;
  int rest = FLOE_UNKNOWN;
  for (int i = 0; i < want.rank; i++) {
    int axis = axis_behind(floe_node_input(pack, i), input);
    if (floe_tensor_integer(target, i) == -1) {
      rest = i;
      want.dims[i] = 1;
    } else if (axis >= 0 && want.dims[i] < 0 && have.dims[axis] < 0) {
      have.dims[axis] = want.dims[i] = 1;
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

// Elements come to be known only from shapes, or from constants by a way that `constant-fold` does
// not take.
static bool is_worth_asking(const floe_node *node) {
  return floe_node_has_trait(node, FLOE_OP_READS_SHAPES) || floe_node_may_idle(node);
}

static floe_status fold_node(floe_compilation *compilation, floe_node *node) {
  (void)compilation;
  if (!node->input_count || floe_node_has_trait(node, FLOE_OP_FORWARDS) ||
      !floe_node_is_pure(node)) {
    return FLOE_OK;
  }
  for (int i = 0; i < node->output_count; i++) {
    FLOE_TRY(node->output_count == 1 || node->outputs[i].uses ? fold_result(node, i) : FLOE_OK);
  }
  floe_value *operand = floe_idle_operand(node);
  if (operand) {
    return floe_node_remake_identity(node, operand);
  }
  return floe_node_is(node, "Reshape") ? fold_target(node) : FLOE_OK;
}

floe_status floe_fold_shapes(floe_compilation *compilation) {
  floe_graphs graphs;
  bool has_work = false;
  FLOE_TRY(floe_compilation_graphs(compilation, &graphs));
  for (size_t i = 0; i < graphs.count; i++) {
    FLOE_EACH_NODE (node, graphs.items[i]) {
      has_work = has_work || (node->input_count && is_worth_asking(node));
    }
  }
  FLOE_TRY(has_work ? floe_compilation_infer(compilation) : FLOE_OK);
  return has_work ? floe_each_node(compilation, fold_node) : FLOE_OK;
}
