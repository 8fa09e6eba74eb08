#include "analysis/dimensions.h"

#include "analysis/effects.h"
#include "analysis/shapes.h"
#include "ops/call.h"

// How many nodes one question may visit. This bounds the recursion, too.
#define STEPS 256

static floe_dimension trace(floe_dimension at, int *steps);

static int rank_of(const floe_value *value) {
  return floe_value_shape(value)->rank;
}

// None unless the operand is known to have that axis.
static floe_dimension of_operand(const floe_node *node, int operand, int64_t axis) {
  floe_value *value = floe_node_input(node, operand);
  return axis >= 0 && axis < rank_of(value) ? (floe_dimension){value, (int)axis}
                                            : (floe_dimension){0};
}

static int64_t known_integer(const floe_node *node, int operand, int index) {
  const floe_tensor *known = floe_value_known(floe_node_input(node, operand));
  bool is_known = known && floe_dtype_is(known->dtype, FLOE_KIND_INTEGER) && index < known->count;
  return is_known ? floe_tensor_integer(known, index) : FLOE_UNKNOWN_VALUE;
}

// Whether it is x[i], for one i.
static bool takes_one_row(const floe_node *node) {
  return floe_node_is(node, "StridedSlice") && floe_node_int(node, "shrink_axis_mask", 0) == 1 &&
         !floe_node_int(node, "ellipsis_mask", 0) && !floe_node_int(node, "new_axis_mask", 0) &&
         !floe_node_int(node, "begin_mask", 0) &&
         floe_shape_count(floe_value_shape(floe_node_input(node, 1))) == 1;
}

static floe_dimension behind_element(const floe_value *vector, int index) {
  const floe_node *node = vector->node;
  if (floe_node_is(node, "Pack") && floe_node_is_pure(node) && index < node->input_count &&
      rank_of(vector) == 1) {
    node = floe_node_input(node, index)->node;
    if (!takes_one_row(node) || !floe_node_is_pure(node)) {
      return (floe_dimension){0};
    }
    index = (int)FLOE_MAX(FLOE_MIN(known_integer(node, 1, 0), FLOE_MAX_RANK), -1);
    node = floe_node_input(node, 0)->node;
  }
  return floe_node_is(node, "Shape") && floe_node_is_pure(node) ? of_operand(node, 0, index)
                                                                : (floe_dimension){0};
}

// An unknown dimension may be 1, so all that are not 1 for sure must be the same.
static floe_dimension behind_broadcast(floe_dimension at, int *steps) {
  const floe_node *node = at.value->node;
  floe_dimension origin = {0};
  for (int i = 0; i < node->input_count; i++) {
    floe_value *operand = floe_node_input(node, i);
    const floe_shape *shape = floe_value_shape(operand);
    int axis = at.axis - rank_of(at.value) + shape->rank;
    if (shape->rank >= 0 && (axis < 0 || shape->dims[axis] == 1)) {
      continue;
    }
    floe_dimension other =
        shape->rank < 0 ? (floe_dimension){0} : trace((floe_dimension){operand, axis}, steps);
    if (!other.value || (origin.value && !floe_dimension_equal(origin, other))) {
      return at;
    }
    origin = other;
  }
  return origin.value ? origin : at;
}

static bool is_other_axis(floe_dimension at, int64_t axis) {
  return axis != FLOE_UNKNOWN_VALUE && axis != at.axis && axis + rank_of(at.value) != at.axis;
}

static floe_dimension step_back(floe_dimension at, const floe_op *op) {
  const floe_node *node = at.value->node;
  if ((op->shape == floe_shape_of_first && at.value->index == 0) || floe_node_is(node, "BiasAdd") ||
      floe_node_is(node, "ReverseV2") || floe_node_is(node, "Identity") ||
      (floe_node_is(node, "ConcatV2") &&
       is_other_axis(at, known_integer(node, node->input_count - 1, 0)))) {
    return of_operand(node, 0, at.axis);
  }
  if (floe_node_is(node, "Split") && is_other_axis(at, known_integer(node, 0, 0))) {
    return of_operand(node, 1, at.axis);
  }
  if (floe_node_is(node, "MatMul")) {
    return of_operand(node, at.axis,
                      at.axis ^
                          floe_node_flag(node, at.axis ? "transpose_b" : "transpose_a", false));
  }
  if (floe_node_is(node, "Transpose")) {
    return of_operand(node, 0, known_integer(node, 1, at.axis));
  }
  if (takes_one_row(node)) {
    return of_operand(node, 0, at.axis + 1);
  }
  return floe_node_is(node, "Fill") ? behind_element(floe_node_input(node, 0), at.axis)
                                    : (floe_dimension){0};
}

static floe_dimension trace(floe_dimension at, int *steps) {
  while (--*steps > 0 && floe_node_is_pure(at.value->node)) {
    const floe_op *op = floe_op_of(at.value->node);
    if (op && op->shape == floe_shape_broadcasts) {
      return behind_broadcast(at, steps);
    }
    floe_dimension before = op ? step_back(at, op) : (floe_dimension){0};
    if (!before.value) {
      break;
    }
    at = before;
  }
  return at;
}

floe_dimension floe_dimension_origin(floe_value *value, int axis) {
  return trace((floe_dimension){value, axis}, &(int){STEPS});
}

floe_dimension floe_element_origin(const floe_value *vector, int index) {
  floe_dimension copied = behind_element(vector, index);
  return copied.value ? floe_dimension_origin(copied.value, copied.axis) : copied;
}
