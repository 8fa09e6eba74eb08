#include "rewrite/algebra/layout_algebra.h"

#include "rewrite/peephole.h"

// How many axes from the first on stay where they are.
static int count_unmoved(const floe_indices *order) {
  int count = 0;
  while (count < order->count && order->items[count] == count) {
    count++;
  }
  return count;
}

static floe_status join_transposes(floe_node *node) {
  floe_value *input = floe_node_input(node, 0);
  const floe_node *inner = floe_value_made_by(input, "Transpose");
  floe_indices order;
  floe_indices first;
  if (!floe_node_permutation(node, &order)) {
    return FLOE_OK;
  }
  bool joins = count_unmoved(&order) < order.count && floe_node_permutation(inner, &first) &&
               first.count == order.count;
  for (int i = 0; joins && i < order.count; i++) {
    order.items[i] = first.items[order.items[i]];
  }
  input = joins ? floe_node_input(inner, 0) : input;
  if (count_unmoved(&order) == order.count) {
    return floe_node_remake_identity(node, input);
  }
  if (!joins || !floe_node_is_private(inner)) {
    return FLOE_OK;
  }
  floe_value *joined;
  FLOE_TRY(floe_build_indices(node, "perm", floe_node_input(node, 1)->dtype, order.items,
                              order.count, &joined));
  return floe_node_remake(node,
                          &(floe_node_spec){"Transpose", FLOE_INPUTS(input, joined), node->attrs});
}

static floe_status absorb_transposes(floe_node *node, const char *const flags[2]) {
  for (int side = 0; side < 2; side++) {
    const floe_node *inner = floe_value_made_by(floe_node_input(node, side), "Transpose");
    floe_indices order;
    if (floe_node_permutation(inner, &order) && count_unmoved(&order) == order.count - 2 &&
        floe_node_is_private(inner)) {
      FLOE_TRY(floe_node_set_attr(node, flags[side],
                                  floe_attr_bool(!floe_node_flag(node, flags[side], false))));
      FLOE_TRY(floe_node_replace_input(node, side, floe_node_input(inner, 0)));
    }
  }
  return FLOE_OK;
}

static bool only_reshapes(const floe_node *node) {
  return (floe_node_is(node, "Reshape") || floe_node_is(node, "Squeeze") ||
          floe_node_is(node, "ExpandDims")) &&
         floe_node_is_pure(node);
}

// Both count their axis in the tensor of the higher rank.
static bool undo_each_other(const floe_node *squeeze, const floe_node *expand) {
  const floe_attr_value *axes = floe_node_attr_of(squeeze, "squeeze_dims", FLOE_ATTR_LIST);
  floe_indices axis;
  return floe_node_is(squeeze, "Squeeze") && floe_node_is(expand, "ExpandDims") && axes &&
         axes->list.count == 1 && axes->list.items[0].kind == FLOE_ATTR_INT &&
         floe_value_indices(floe_node_input(expand, 1), &axis) && axis.count == 1 &&
         axis.items[0] == axes->list.items[0].integer;
}

// A reshape that puts back the axes that a reduction took out is its `keep_dims`.
static floe_status keep_dimensions(floe_compilation *compilation, floe_node *node,
                                   floe_node *reduction) {
  floe_indices axes;
  if (reduction->input_count != 2 || !floe_node_attr(reduction, "keep_dims") ||
      floe_node_flag(reduction, "keep_dims", true) || !floe_node_is_private(reduction) ||
      !floe_node_is_pure(reduction) || !floe_value_indices(floe_node_input(reduction, 1), &axes)) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_compilation_infer(compilation));
  floe_shape kept = *floe_value_shape(floe_node_input(reduction, 0));
  for (int i = 0; i < axes.count; i++) {
    if (axes.items[i] < -kept.rank || axes.items[i] >= kept.rank) {
      return FLOE_OK;
    }
    kept.dims[(axes.items[i] + kept.rank) % kept.rank] = 1;
  }
  if (!floe_shape_can_be_spelled(&kept) ||
      !floe_shape_equal(&kept, floe_value_shape(node->outputs))) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_node_set_attr(reduction, "keep_dims", floe_attr_bool(true)));
  return floe_node_remake_identity(node, reduction->outputs);
}

static floe_status join_reshapes(floe_compilation *compilation, floe_node *node) {
  floe_node *inner = floe_node_input(node, 0)->node;
  if (!only_reshapes(inner)) {
    return keep_dimensions(compilation, node, inner);
  }
  floe_value *input = floe_node_input(inner, 0);
  if (floe_node_is(node, "Reshape")) {
    return floe_node_replace_input(node, 0, input);
  }
  if (undo_each_other(node, inner) || undo_each_other(inner, node)) {
    return floe_node_remake_identity(node, input);
  }
  FLOE_TRY(floe_compilation_infer(compilation));
  const floe_shape *shape = floe_value_shape(node->outputs);
  floe_value *target;
  if (!floe_node_is_private(inner) || !floe_shape_can_be_spelled(shape)) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_build_indices(node, "shape", FLOE_INT32, shape->dims, shape->rank, &target));
  floe_attrs attrs = FLOE_ATTRS({"T", floe_attr_type(node->outputs[0].dtype)},
                                {"Tshape", floe_attr_type(FLOE_INT32)});
  return floe_node_remake(node, &(floe_node_spec){"Reshape", FLOE_INPUTS(input, target), attrs});
}

floe_status floe_simplify_layout(floe_compilation *compilation, floe_node *node) {
  if (only_reshapes(node)) {
    return join_reshapes(compilation, node);
  }
  if (node->output_count != 1) {
    return FLOE_OK;
  }
  if (floe_value_made_by(node->outputs, "Transpose")) {
    return join_transposes(node);
  }
  if (floe_value_made_by(node->outputs, "MatMul")) {
    return absorb_transposes(node, (const char *[]){"transpose_a", "transpose_b"});
  }
  // The flags of these conjugate as well.
  bool is_batched = floe_value_made_by(node->outputs, "BatchMatMul") ||
                    floe_value_made_by(node->outputs, "BatchMatMulV2");
  return is_batched && !floe_dtype_is(node->outputs[0].dtype, FLOE_KIND_COMPLEX)
             ? absorb_transposes(node, (const char *[]){"adj_x", "adj_y"})
             : FLOE_OK;
}
