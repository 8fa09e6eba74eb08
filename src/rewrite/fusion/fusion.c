#include "rewrite/fusion/fusion.h"

#include <math.h>

#include "ops/nn/window.h"
#include "tensor/deferred.h"

// No more uses of a value are looked at, which keeps passes linear.
#define USES_FOLLOWED 32

bool floe_node_can_vanish(const floe_node *node) {
  bool can = floe_node_is_pure(node) && !node->is_pinned && !node->control.uses;
  for (int i = 1; can && i < node->output_count; i++) {
    can = !node->outputs[i].uses;
  }
  return can;
}

floe_use *floe_node_sole_use(const floe_node *node) {
  bool has_one = floe_node_can_vanish(node) && floe_node_is_private(node) &&
                 floe_use_has_pure_user(node->outputs[0].uses);
  return has_one ? node->outputs[0].uses : NULL;
}

static bool holds(floe_node *const *nodes, int count, const floe_node *node) {
  bool is_held = false;
  for (int i = 0; i < count; i++) {
    is_held |= nodes[i] == node;
  }
  return is_held;
}

void floe_fused_op_add_operand(floe_fused_op *op, floe_value *operand) {
  assert(op->operand_count < FLOE_COUNT(op->operands));
  op->operands[op->operand_count++] = operand;
}

void floe_fused_op_add_attr(floe_fused_op *op, const char *name, floe_attr_value value) {
  const floe_attr_def *def = floe_op_def_attr(floe_fused_op_def(op->name), name);
  assert((def || name[0] == '_') && op->attr_count < FLOE_COUNT(op->attrs));
  if (!def || !def->default_value || !floe_attr_equal(def->default_value, &value)) {
    op->attrs[op->attr_count++] = (floe_attr){name, value};
  }
}

void floe_fused_op_add_optional(floe_fused_op *op, const char *presence, floe_value *operand) {
  if (operand) {
    floe_fused_op_add_operand(op, operand);
    floe_fused_op_add_attr(op, presence, floe_attr_int(1));
  }
}

void floe_fused_op_add_residual(floe_fused_op *op, floe_value *residual, bool broadcasts) {
  floe_fused_op_add_optional(op, "has_residual", residual);
  floe_fused_op_add_attr(op, "residual_broadcasts", floe_attr_bool(broadcasts));
}

// An operand that the fused op does not read may still have placed it in a branch or a loop frame.
static floe_status wait_for_operand(const floe_fusion *fusion, const floe_fused_op *op,
                                    floe_value *operand) {
  bool is_kept = holds(fusion->nodes, fusion->count, operand->node);
  for (size_t i = 0; i < op->operand_count; i++) {
    is_kept |= op->operands[i] == operand;
  }
  if (is_kept) {
    return FLOE_OK;
  }
  return floe_value_constant(operand)
             ? floe_node_inherit_controls(floe_fusion_last(fusion), operand->node)
             : floe_node_wait_for_value(floe_fusion_last(fusion), operand);
}

static floe_status inherit_waits(const floe_fusion *fusion, const floe_fused_op *op) {
  floe_node *last = floe_fusion_last(fusion);
  for (int i = 0; i < fusion->count; i++) {
    const floe_node *node = fusion->nodes[i];
    if (node != last) {
      FLOE_TRY(floe_node_inherit_controls(last, node));
    }
    for (int k = 0; k < node->input_count; k++) {
      FLOE_TRY(wait_for_operand(fusion, op, floe_node_input(node, k)));
    }
  }
  return floe_node_unique_controls(last);
}

floe_status floe_fusion_commit(const floe_fusion *fusion, const floe_fused_op *op) {
  floe_node *last = floe_fusion_last(fusion);
  FLOE_TRY(inherit_waits(fusion, op));
  floe_node *sources[FLOE_COUNT(op->operands)];
  int source_count = last->input_count;
  assert(source_count <= (int)FLOE_COUNT(sources));
  for (int i = 0; i < source_count; i++) {
    sources[i] = floe_node_input(last, i)->node;
  }
  floe_node_spec spec = {
      op->name, {op->operands, op->operand_count}, {(floe_attr *)op->attrs, op->attr_count}};
  FLOE_TRY(floe_node_become(last, &spec));
  // All the other nodes led only to the last, so this erases them, and their constants.
  for (int i = 0; i < source_count; i++) {
    if (!sources[i]->is_erased) {
      floe_node_sweep(sources[i]);
    }
  }
  return FLOE_OK;
}

floe_tensor *floe_value_floats(const floe_value *value) {
  floe_tensor *tensor = floe_value_constant(value);
  if (!tensor || tensor->dtype != FLOE_FLOAT32 || value->node->is_fed) {
    return NULL;
  }
  // A damaged constant fails where it is used.
  floe_status_free(floe_tensor_load(tensor));
  return floe_tensor_is_loaded(tensor) ? tensor : NULL;
}

bool floe_value_number(const floe_value *value, int rank, double *number) {
  const floe_tensor *tensor = floe_value_constant(value);
  if (!tensor || tensor->count != 1 || tensor->shape.rank > FLOE_MAX(rank, 0) ||
      !floe_value_floats(value)) {
    return false;
  }
  *number = *(const float *)tensor->data;
  return isfinite(*number);
}

bool floe_shape_ends_with(const floe_shape *shape, const floe_shape *tail) {
  int first = 0;
  while (first < tail->rank && tail->dims[first] == 1) {
    first++;
  }
  bool ends = tail->rank <= shape->rank;
  for (int i = first; ends && i < tail->rank; i++) {
    ends = tail->dims[i] == shape->dims[shape->rank - tail->rank + i];
  }
  return ends;
}

bool floe_node_is_one_of(const floe_node *node, const char *const *ops, size_t count) {
  bool is = false;
  for (size_t i = 0; !is && i < count; i++) {
    is = floe_node_is(node, ops[i]);
  }
  return is;
}

bool floe_node_is_broadcast_addition(const floe_node *node) {
  return floe_node_is_addition(node) ||
         (floe_node_is(node, "BiasAdd") && !floe_node_has_channels_first(node));
}

static int index_of(const floe_region *region, const floe_value *value) {
  int index = region->count - 1;
  while (index >= 0 && region->values[index] != value) {
    index--;
  }
  return index;
}

static void offer(floe_region *region, floe_node *node, floe_region_rule *rule, void *state) {
  if (region->count == FLOE_REGION_VALUES || node->input_count > FLOE_REGION_OPERANDS ||
      !node->output_count || node->outputs[0].dtype != FLOE_FLOAT32 ||
      index_of(region, node->outputs) >= 0 || !floe_node_is_pure(node)) {
    return;
  }
  int operands[FLOE_REGION_OPERANDS];
  for (int i = 0; i < node->input_count; i++) {
    operands[i] = index_of(region, floe_node_input(node, i));
  }
  if (rule(state, node, operands, region->count)) {
    region->values[region->count++] = node->outputs;
  }
}

void floe_region_grow(floe_region *region, floe_value *root, floe_region_rule *rule, void *state) {
  region->values[0] = root;
  region->count = 1;
  for (int i = 0; i < region->count; i++) {
    const floe_use *use = region->values[i]->uses;
    for (int followed = 0; use && followed < USES_FOLLOWED; followed++, use = use->next) {
      offer(region, use->user, rule, state);
    }
  }
}

static bool is_read_only_by(const floe_value *value, floe_node *const *nodes, int count) {
  const floe_use *use = value->uses;
  while (use && holds(nodes, count, use->user)) {
    use = use->next;
  }
  return !use && floe_node_can_vanish(value->node);
}

bool floe_region_close(const floe_region *region, int end, bool takes_root, floe_fusion *fusion) {
  bool is_needed[FLOE_REGION_VALUES] = {0};
  floe_node *nodes[FLOE_REGION_VALUES] = {0};
  int count = 0;
  is_needed[end] = true;
  for (int i = end; i > 0; i--) {
    floe_node *node = region->values[i]->node;
    if (!is_needed[i]) {
      continue;
    }
    if (i < end && !is_read_only_by(region->values[i], nodes, count)) {
      return false;
    }
    nodes[count++] = node;
    for (int k = 0; k < node->input_count; k++) {
      is_needed[FLOE_MAX(index_of(region, floe_node_input(node, k)), 0)] = true;
    }
  }
  if (fusion->count + count > FLOE_FUSION_NODES ||
      (takes_root && !is_read_only_by(region->values[0], nodes, count))) {
    return false;
  }
  while (count) {
    floe_fusion_take(fusion, nodes[--count]);
  }
  return true;
}
