// Layers that make one tensor of several.

#include "convert/keras/layer.h"

// Keras 2 keeps a step that all masks keep. Keras 3 keeps one that any input keeps.
static floe_term *merge_masks(keras_layer *self) {
  floe_terms inputs = self->call->inputs;
  floe_term *merged = NULL;
  for (size_t i = 0; i < inputs.count; i++) {
    floe_term *mask = inputs.items[i]->mask;
    if (!mask && floe_keras_is_3(self)) {
      return NULL;
    }
    if (mask && merged) {
      merged = OP(floe_keras_is_3(self) ? "LogicalOr" : "LogicalAnd", merged, mask);
    } else if (mask) {
      merged = mask;
    }
  }
  return merged;
}

// A type that holds the values of all inputs.
static floe_dtype common_type(keras_layer *self) {
  floe_terms inputs = self->call->inputs;
  floe_dtype dtype = inputs.items[0]->dtype;
  for (size_t i = 1; i < inputs.count; i++) {
    dtype = floe_keras_promote(dtype, inputs.items[i]->dtype);
  }
  return dtype;
}

static floe_term *lower_elementwise(keras_layer *self, floe_term *x) {
  floe_terms inputs = self->call->inputs;
  floe_dtype dtype = common_type(self);
  // In Keras 3, a masked factor counts as 1.
  bool skips_masked = floe_keras_is_3(self) && floe_text_equal(self->kind->op, "Mul");
  int rank = 0;
  for (size_t i = 0; i < inputs.count; i++) {
    rank = FLOE_MAX(rank, inputs.items[i]->shape.rank);
  }
  for (size_t i = 0; i < inputs.count; i++) {
    floe_term *input = floe_term_cast(inputs.items[i], dtype);
    if (skips_masked && input->mask) {
      input = floe_term_keep(floe_term_expand(input->mask, -1), input, 1);
    }
    for (int own = inputs.items[i]->shape.rank; own < rank; own++) {
      input = floe_term_expand(input, 1);
    }
    x = i ? OP(self->kind->op, x, input) : input;
  }
  floe_term *mask = merge_masks(self);
  if (skips_masked && mask) {
    x = floe_term_keep(floe_term_expand(mask, -1), x, 0);
  }
  return floe_term_masked(x, mask);
}

static floe_term *lower_average(keras_layer *self, floe_term *x) {
  floe_term *sum = lower_elementwise(self, x);
  double count = (double)self->call->inputs.count;
  return floe_term_masked(WITH_NUMBER("RealDiv", floe_term_cast(sum, self->dtype), count),
                          sum->mask);
}

// In Keras 3, a masked element gives way to the other input's.
static floe_term *lower_extreme(keras_layer *self, floe_term *x) {
  floe_terms inputs = self->call->inputs;
  bool has_mask = false;
  for (size_t i = 0; i < inputs.count; i++) {
    has_mask |= inputs.items[i]->mask != NULL;
  }
  if (!has_mask || !floe_keras_is_3(self)) {
    return lower_elementwise(self, x);
  }
  for (size_t i = 1; i < inputs.count; i++) {
    floe_term *next = inputs.items[i];
    floe_term *mask = x->mask && next->mask ? OP("LogicalOr", x->mask, next->mask) : NULL;
    if (next->mask) {
      next = OP("SelectV2", floe_term_expand(next->mask, -1), next, x);
    }
    if (x->mask) {
      x = OP("SelectV2", floe_term_expand(x->mask, -1), x, next);
    }
    x = floe_term_masked(OP(self->kind->op, x, next), mask);
  }
  return x;
}

// The masks are joined as the inputs are, and then reduced along the last axis.
static floe_term *concatenate_masks(keras_layer *self, int64_t axis) {
  floe_terms inputs = self->call->inputs;
  floe_terms masks = {0};
  bool has_mask = false;
  for (size_t i = 0; i < inputs.count; i++) {
    has_mask |= inputs.items[i]->mask != NULL;
  }
  for (size_t i = 0; has_mask && i < inputs.count; i++) {
    floe_term *input = inputs.items[i];
    floe_term *mask = input->mask ? floe_term_align(input->mask, input)
                                  : floe_term_cast(floe_term_int(input, 1), FLOE_BOOL);
    mask = floe_term_declare(OP("BroadcastTo", mask, OP("Shape", input)), &input->shape);
    FLOE_BUILDER_PUSH(self->builder, &masks, mask);
  }
  if (!masks.count) {
    return NULL;
  }
  floe_term *joined = floe_term_concat(axis, masks.items, masks.count);
  return floe_term_reduce(floe_keras_is_3(self) ? "Any" : "All", joined, INTEGERS(-1), false);
}

static floe_term *lower_concatenate(keras_layer *self, floe_term *x) {
  floe_terms inputs = self->call->inputs;
  int axis = floe_term_axis(x, floe_keras_int(self, "axis", -1));
  floe_dtype dtype = common_type(self);
  for (size_t i = 0; i < inputs.count; i++) {
    inputs.items[i] = floe_term_cast(inputs.items[i], dtype);
  }
  floe_term *y = floe_term_concat(axis, inputs.items, inputs.count);
  return floe_term_masked(y, concatenate_masks(self, axis));
}

static bool has_two_inputs(keras_layer *self) {
  if (self->call->inputs.count != 2) {
    KERAS_INVALID(self, "it is given %zu inputs, not 2", self->call->inputs.count);
  }
  return !self->builder->status;
}

// For each item of the batch, sums over one axis of each input. Their other axes stay, in order.
static floe_term *lower_dot(keras_layer *self, floe_term *x) {
  floe_integers axes = floe_keras_integers(self, "axes", INTEGERS(-1));
  if (!has_two_inputs(self)) {
    return x;
  }
  floe_term *operands[2];
  char labels[2][FLOE_MAX_RANK + 1] = {""};
  char result[2 * FLOE_MAX_RANK + 1] = "a";
  size_t kept = 1;
  for (int side = 0; side < 2; side++) {
    floe_term *operand = self->call->inputs.items[side];
    int summed = floe_term_axis(operand, axes.items[axes.count > 1 ? side : 0]);
    labels[side][0] = 'a';
    for (int axis = 1; axis < operand->shape.rank; axis++) {
      labels[side][axis] = (char)(axis == summed ? 'z' : 'a' + kept);
      if (axis != summed) {
        result[kept++] = labels[side][axis];
      }
    }
    bool normalizes = floe_keras_flag(self, "normalize", false);
    double least = floe_keras_is_3(self) ? 1e-14 : 1e-12;
    operands[side] = normalizes ? floe_term_normalize(operand, INTEGERS(summed), least) : operand;
  }
  const char *equation =
      floe_builder_printf(self->builder, "%s,%s->%s", labels[0], labels[1], result);
  floe_term *y = floe_term_einsum(equation, operands[0], operands[1]);
  return kept == 1 ? floe_term_expand(y, 1) : y;
}

// Of Inception-ResNet.
static floe_term *lower_scaled_sum(keras_layer *self, floe_term *x) {
  if (!has_two_inputs(self)) {
    return x;
  }
  double scale = floe_keras_number(self, "scale", 1);
  return OP("AddV2", x, WITH_NUMBER("Mul", self->call->inputs.items[1], scale));
}

#define MERGES (KERAS_MANY_INPUTS | KERAS_KEEPS_INTEGERS | KERAS_SETS_MASK)

const keras_kind floe_keras_merge_kinds[] = {
    {"Add", lower_elementwise, MERGES, .op = "AddV2"},
    {"Subtract", lower_elementwise, MERGES, .op = "Sub"},
    {"Multiply", lower_elementwise, MERGES, .op = "Mul"},
    {"Maximum", lower_extreme, MERGES, .op = "Maximum"},
    {"Minimum", lower_extreme, MERGES, .op = "Minimum"},
    {"Average", lower_average, MERGES, .op = "AddV2"},
    {"Concatenate", lower_concatenate, MERGES},
    {"Dot", lower_dot, KERAS_MANY_INPUTS},
    {"CustomScaleLayer", lower_scaled_sum, KERAS_MANY_INPUTS | KERAS_IS_CUSTOM},
    {0},
};
