#include "rewrite/peephole.h"

#include "tensor/convert.h"
#include "tensor/deferred.h"

// How many edges are followed behind an operand that goes. This bounds those that a node gains.
#define EDGES_FOLLOWED 24

floe_status floe_compilation_infer_trusting(floe_compilation *compilation, floe_trust trust) {
  floe_graphs graphs;
  if (compilation->has_shapes) {
    return FLOE_OK;
  }
  compilation->has_shapes = true;
  FLOE_TRY(floe_compilation_graphs(compilation, &graphs));
  return floe_shapes_infer(graphs, compilation->context, trust, &compilation->scratch);
}

floe_status floe_compilation_infer(floe_compilation *compilation) {
  return floe_compilation_infer_trusting(compilation, FLOE_TRUST_INPUTS);
}

floe_node *floe_value_made_by(const floe_value *value, const char *op) {
  return floe_node_is(value->node, op) && floe_node_is_pure(value->node) ? value->node : NULL;
}

bool floe_node_is_private(const floe_node *node) {
  bool is_private = !node->is_pinned && !node->is_fed && node->output_count &&
                    floe_value_has_one_use(node->outputs);
  for (int i = 1; is_private && i < node->output_count; i++) {
    is_private = !node->outputs[i].uses;
  }
  return is_private;
}

bool floe_value_indices(const floe_value *value, floe_indices *indices) {
  floe_tensor *tensor = floe_value_constant(value);
  if (!tensor || !floe_dtype_is(tensor->dtype, FLOE_KIND_SIGNED) ||
      tensor->count > (int64_t)FLOE_COUNT(indices->items)) {
    return false;
  }
  // A damaged constant fails where it is used.
  floe_status_free(floe_tensor_load(tensor));
  indices->count = floe_tensor_is_loaded(tensor) ? (int)tensor->count : 0;
  for (int i = 0; i < indices->count; i++) {
    indices->items[i] = floe_tensor_integer(tensor, i);
  }
  return floe_tensor_is_loaded(tensor);
}

bool floe_node_permutation(const floe_node *node, floe_indices *order) {
  uint32_t seen = 0;
  if (!node || !floe_value_indices(floe_node_input(node, 1), order)) {
    return false;
  }
  for (int i = 0; i < order->count; i++) {
    seen |= order->items[i] >= 0 && order->items[i] < order->count ? 1U << order->items[i] : 0;
  }
  return seen == (1U << order->count) - 1;
}

floe_status floe_build_indices(floe_node *user, const char *role, floe_dtype dtype,
                               const int64_t *items, int count, floe_value **value) {
  FLOE_SCOPED_TENSOR(tensor);
  FLOE_TRY(floe_tensor_new(dtype, FLOE_SHAPE(count), &tensor));
  floe_convert(dtype, tensor->data, FLOE_INT64, items, count);
  return floe_build_operand(user, role, tensor, value);
}

floe_status floe_build_scalar(floe_node *user, const char *role, floe_dtype dtype, int64_t number,
                              floe_value **value) {
  FLOE_SCOPED_TENSOR(tensor);
  FLOE_TRY(floe_tensor_new(dtype, FLOE_SCALAR, &tensor));
  floe_convert(dtype, tensor->data, FLOE_INT64, &number, 1);
  return floe_build_operand(user, role, tensor, value);
}

bool floe_shape_can_be_spelled(const floe_shape *shape) {
  int unknown = 0;
  bool is_empty = false;
  bool fits = shape->rank >= 0;
  for (int axis = 0; axis < shape->rank; axis++) {
    unknown += shape->dims[axis] < 0;
    is_empty |= shape->dims[axis] == 0;
    fits &= shape->dims[axis] <= INT32_MAX;
  }
  return fits && unknown <= (is_empty ? 0 : 1);
}

static bool reads(const floe_node *node, const floe_value *value) {
  bool is_read = false;
  for (int i = 0; !is_read && i < FLOE_MIN(node->input_count, EDGES_FOLLOWED); i++) {
    is_read = floe_node_input(node, i) == value;
  }
  return is_read;
}

// Looks behind constants, and behind nodes that are about to go, so that those are free to.
static floe_status wait_behind(floe_node *node, floe_value *value, bool goes, int *budget) {
  floe_node *source = value->node;
  int edges = floe_node_edge_count(source);
  if (reads(node, value) || (!edges && !floe_node_has_side_effect(source))) {
    return FLOE_OK;
  }
  if (edges > *budget || !floe_node_is_pure(source) || (!goes && source->input_count)) {
    return floe_node_wait_for_value(node, value);
  }
  *budget -= edges;
  FLOE_TRY(floe_node_inherit_controls(node, source));
  for (int i = 0; i < source->input_count; i++) {
    floe_value *input = floe_node_input(source, i);
    FLOE_TRY(wait_behind(node, input, floe_value_has_one_use(input), budget));
  }
  return FLOE_OK;
}

static floe_status let_go(floe_node *node, floe_value *const *operands, size_t count) {
  for (size_t i = 0; i < count; i++) {
    FLOE_TRY(wait_behind(node, operands[i], !operands[i]->uses, &(int){EDGES_FOLLOWED}));
  }
  for (size_t i = 0; i < count; i++) {
    floe_node_sweep(operands[i]->node);
  }
  return floe_node_unique_controls(node);
}

floe_status floe_node_remake(floe_node *node, const floe_node_spec *spec) {
  FLOE_SCOPED_ARENA(scratch);
  floe_value *few[8];
  floe_value **operands = few;
  size_t count = (size_t)node->input_count;
  if (count > FLOE_COUNT(few)) {
    FLOE_TRY(FLOE_NEW(&scratch, operands, count));
  }
  for (size_t i = 0; i < count; i++) {
    operands[i] = floe_node_input(node, (int)i);
  }
  FLOE_TRY(floe_node_become(node, spec));
  return let_go(node, operands, count);
}

floe_status floe_node_remake_constant(floe_node *node, floe_tensor *tensor) {
  FLOE_TRY(floe_node_remake(
      node,
      &(floe_node_spec){"Const", .attrs = FLOE_ATTRS({"dtype", floe_attr_type(tensor->dtype)})}));
  return floe_node_set_attr(node, "value", floe_attr_tensor(tensor));
}

floe_status floe_node_remake_identity(floe_node *node, floe_value *input) {
  floe_attrs attrs = FLOE_ATTRS({"T", floe_attr_type(node->outputs[0].dtype)});
  return floe_node_remake(node, &(floe_node_spec){"Identity", FLOE_INPUTS(input), attrs});
}

floe_status floe_node_replace_input(floe_node *node, int index, floe_value *input) {
  floe_value *old = floe_node_input(node, index);
  floe_use_set(&node->inputs[index], input);
  node->graph->module->edits++;
  return let_go(node, &old, 1);
}
