// Makes one op of a layer norm or a root-mean-square norm over the last axis.
//
//   m = Mean(x); y = (x - m) * Rsqrt(Mean(SquaredDifference(x, m)) + e) * g + b
//   =>   y = _FloeLayerNorm(x, g, b)
//
// Libraries multiply this out in many ways, so each value that follows from x is brought into a
// normal form (see floe_region). Keras 2 also spells it as a batch norm in training mode, between
// two reshapes. tf.nn.moments takes the variance as Maximum(Mean(d * d) - Mean(d)^2, 0) for d = x -
// m, where Mean(d) is nothing but the rounding error of m.

#include "ops/nn/window.h"
#include "passes/pass.h"
#include "rewrite/fusion/fusion.h"

typedef enum {
  LINEAR,       // (x * of_input + mean * of_mean + of_one) * inverse deviation * gain + offset
  SQUARE,       // Of x * of_input + mean * of_mean.
  VARIANCE,     // Plus epsilon. Around 0 unless it is centered.
  DEVIATION,    // The root of that.
  ERROR,        // The mean of x - mean.
  ERROR_SQUARE, // Its square.
  RESHAPED,     // x as [1, rows, length, 1].
  NORMALIZED,   // That, after a batch norm.
} kind;

typedef struct {
  kind kind;
  int of_input;
  int of_mean;
  int of_one;
  int deviation; // The value that the inverse deviation comes from, or 0 for no such factor.
  floe_value *gain;
  floe_value *offset;
  bool is_centered;
  float epsilon;
} form;

typedef struct {
  floe_value *input;
  const floe_shape *shape;
  form forms[FLOE_REGION_VALUES];
} formulas;

static bool is_sum(const form *value, kind wanted, int of_input, int of_mean) {
  return value->kind == wanted && value->of_input == of_input && value->of_mean == of_mean &&
         !value->of_one && !value->deviation && !value->gain && !value->offset;
}

static bool has_terms(const form *value) {
  return value->of_input || value->of_mean || value->of_one;
}

static bool negate(form value, form *result) {
  *result = value;
  result->of_input *= -1;
  result->of_mean *= -1;
  result->of_one *= -1;
  return value.kind == LINEAR && !value.offset;
}

static bool add(form a, form b, form *sum) {
  *sum = has_terms(&a) ? a : b;
  sum->of_input = a.of_input + b.of_input;
  sum->of_mean = a.of_mean + b.of_mean;
  sum->of_one = a.of_one + b.of_one;
  sum->offset = a.offset ? a.offset : b.offset;
  // Like terms either cancel, which the ops do only roughly, or lead to no norm.
  bool has_like_terms = (a.of_input && b.of_input) || (a.of_mean && b.of_mean) ||
                        (a.of_one && b.of_one) || (a.offset && b.offset);
  return a.kind == LINEAR && b.kind == LINEAR && !has_like_terms &&
         (!has_terms(&a) || !has_terms(&b) || (a.deviation == b.deviation && a.gain == b.gain));
}

// A constant comes as an offset, and may serve as a gain.
static form as_factor(form value) {
  bool is_constant = value.kind == LINEAR && !has_terms(&value) && value.offset;
  return is_constant ? (form){LINEAR, .of_one = 1, .gain = value.offset} : value;
}

static bool multiply(form a, form b, form *product) {
  bool swaps = b.of_input || b.of_mean;
  form factor = as_factor(swaps ? a : b);
  *product = as_factor(swaps ? b : a);
  bool fits = a.kind == LINEAR && b.kind == LINEAR && !factor.of_input && !factor.of_mean &&
              factor.of_one == 1 && !factor.offset && !product->offset &&
              !(factor.gain && product->gain) && !(factor.deviation && product->deviation);
  product->gain = factor.gain ? factor.gain : product->gain;
  product->deviation += factor.deviation;
  return fits;
}

static bool square(form value, form *result) {
  if (value.kind == ERROR) {
    *result = (form){ERROR_SQUARE};
    return true;
  }
  int sign = value.of_input < 0 ? -1 : 1;
  *result = (form){SQUARE, sign * value.of_input, sign * value.of_mean};
  return is_sum(&value, LINEAR, value.of_input, value.of_mean);
}

static bool reduces_last_axis(const formulas *self, const floe_node *node) {
  floe_indices axes;
  return floe_node_flag(node, "keep_dims", false) &&
         floe_value_indices(floe_node_input(node, 1), &axes) && axes.count == 1 &&
         (axes.items[0] == -1 || axes.items[0] == self->shape->rank - 1);
}

static bool derive_mean(form value, form *result) {
  if (is_sum(&value, LINEAR, 1, 0)) {
    *result = (form){LINEAR, .of_mean = 1};
  } else if (is_sum(&value, LINEAR, 1, -1)) {
    *result = (form){ERROR};
  } else if (is_sum(&value, SQUARE, 1, 0) || is_sum(&value, SQUARE, 1, -1)) {
    *result = (form){VARIANCE, .is_centered = value.of_mean != 0};
  } else {
    return false;
  }
  return true;
}

static bool derive_reshape(const formulas *self, const floe_node *node, const int *operands,
                           form *result) {
  const floe_shape *shape = floe_value_shape(node->outputs);
  int64_t length = self->shape->dims[self->shape->rank - 1];
  if (operands[0] == 0) {
    *result = (form){RESHAPED};
    return shape->rank == 4 && shape->dims[0] == 1 && shape->dims[3] == 1 && length > 0 &&
           shape->dims[2] == length;
  }
  const floe_node *measure = floe_value_made_by(floe_node_input(node, 1), "Shape");
  *result = (form){LINEAR, 1, -1, .deviation = operands[0]};
  return self->forms[operands[0]].kind == NORMALIZED &&
         ((measure && floe_node_input(measure, 0) == self->input) ||
          (floe_shape_equal(shape, self->shape) && floe_shape_can_be_spelled(shape)));
}

static bool is_uniform(const floe_value *value, float wanted) {
  const floe_node *fill = floe_value_made_by(value, "Fill");
  const floe_tensor *tensor = floe_value_floats(fill ? floe_node_input(fill, 1) : value);
  bool is = tensor != NULL;
  for (int64_t i = 0; is && i < tensor->count; i++) {
    is = ((const float *)tensor->data)[i] == wanted;
  }
  return is;
}

static bool is_batch_norm(const floe_node *node) {
  return floe_node_is(node, "FusedBatchNormV3") || floe_node_is(node, "FusedBatchNorm");
}

static bool derive_batch_norm(const floe_node *node, form value, form *result) {
  const floe_attr_value *epsilon = floe_node_attr_of(node, "epsilon", FLOE_ATTR_FLOAT);
  *result = (form){NORMALIZED, .is_centered = true, .epsilon = epsilon ? epsilon->real : 0};
  return value.kind == RESHAPED && floe_node_flag(node, "is_training", false) &&
         floe_node_has_channels_first(node) && is_uniform(floe_node_input(node, 1), 1) &&
         is_uniform(floe_node_input(node, 2), 0);
}

static bool derive_unary(const floe_node *node, form value, int index, form *result) {
  if (floe_node_is(node, "Rsqrt") || floe_node_is(node, "Sqrt")) {
    *result = floe_node_is(node, "Sqrt") ? (form){DEVIATION} : (form){LINEAR, .of_one = 1};
    result->deviation = index;
    return value.kind == VARIANCE;
  }
  return floe_node_is(node, "Neg") ? negate(value, result)
                                   : floe_node_is(node, "Square") && square(value, result);
}

// The other operand is outside the region.
static bool derive_with_number(const formulas *self, const floe_node *node, int side, form value,
                               form *result) {
  double number;
  if (!floe_value_number(floe_node_input(node, !side), self->shape->rank, &number)) {
    return false;
  }
  if (floe_node_is(node, "Pow")) {
    return side == 0 && number == 2 && square(value, result);
  }
  *result = value;
  if (floe_node_is(node, "Maximum")) {
    return value.kind == VARIANCE && number == 0 && value.epsilon >= 0;
  }
  result->epsilon = (float)number;
  return floe_node_is_addition(node) && value.kind == VARIANCE && value.epsilon == 0;
}

static bool read_operand(const formulas *self, const floe_node *node, const int *operands, int side,
                         form *value) {
  if (operands[side] >= 0) {
    *value = self->forms[operands[side]];
    return true;
  }
  floe_value *operand = floe_node_input(node, side);
  const floe_tensor *vector = floe_value_constant(operand);
  *value = (form){LINEAR, .offset = operand};
  return vector && vector->count == self->shape->dims[self->shape->rank - 1] &&
         floe_shape_ends_with(self->shape, &vector->shape) && floe_value_floats(operand);
}

static bool derive_binary(const floe_node *node, form a, form b, form *result) {
  if (floe_node_is_broadcast_addition(node)) {
    return add(a, b, result);
  }
  if (floe_node_is(node, "Sub") && a.kind == VARIANCE) {
    *result = a;
    result->is_centered = true;
    return a.is_centered ? b.kind == ERROR_SQUARE : is_sum(&b, SQUARE, 0, 1);
  }
  if (floe_node_is(node, "Sub") || floe_node_is(node, "SquaredDifference")) {
    return negate(b, &b) && add(a, b, result) &&
           (floe_node_is(node, "Sub") || square(*result, result));
  }
  if (floe_node_is(node, "RealDiv") && b.kind == DEVIATION) {
    return multiply(a, (form){LINEAR, .of_one = 1, .deviation = b.deviation}, result);
  }
  return floe_node_is(node, "Mul") &&
         (floe_node_input(node, 0) == floe_node_input(node, 1) ? square(a, result)
                                                               : multiply(a, b, result));
}

static bool derive(void *state, const floe_node *node, const int *operands, int index) {
  formulas *self = state;
  form *result = &self->forms[index];
  if (node->input_count == 1) {
    return derive_unary(node, self->forms[operands[0]], operands[0], result);
  }
  if (is_batch_norm(node)) {
    return operands[0] >= 0 && derive_batch_norm(node, self->forms[operands[0]], result);
  }
  if (floe_node_is(node, "Mean")) {
    return operands[0] >= 0 && reduces_last_axis(self, node) &&
           derive_mean(self->forms[operands[0]], result);
  }
  if (floe_node_is(node, "Reshape")) {
    return operands[0] >= 0 && derive_reshape(self, node, operands, result);
  }
  if (node->input_count != 2) {
    return false;
  }
  int side = operands[0] < 0;
  form a;
  form b;
  return (operands[!side] < 0 &&
          derive_with_number(self, node, side, self->forms[operands[side]], result)) ||
         (read_operand(self, node, operands, 0, &a) && read_operand(self, node, operands, 1, &b) &&
          derive_binary(node, a, b, result));
}

static floe_status commit(const formulas *self, const floe_fusion *fusion, const form *norm) {
  const form *variance = &self->forms[norm->deviation];
  floe_fused_op op = {FLOE_LAYER_NORM_OP};
  floe_fused_op_add_operand(&op, self->input);
  floe_fused_op_add_optional(&op, "has_gain", norm->gain);
  floe_fused_op_add_optional(&op, "has_offset", norm->offset);
  floe_fused_op_add_attr(&op, "is_centered", floe_attr_bool(variance->is_centered));
  floe_fused_op_add_attr(&op, "epsilon", floe_attr_float(variance->epsilon));
  return floe_fusion_commit(fusion, &op);
}

// Whether the value is (x - mean) / deviation * gain + offset, or the same without any mean.
static bool is_norm(const formulas *self, const form *value) {
  return value->kind == LINEAR && value->deviation && value->of_input == 1 && !value->of_one &&
         value->of_mean == (self->forms[value->deviation].is_centered ? -1 : 0);
}

static floe_status fuse_around(floe_value *input, bool *is_done) {
  formulas self = {input, floe_value_shape(input), {{LINEAR, 1}}};
  floe_region region;
  if (self.shape->rank < 1 || input->dtype != FLOE_FLOAT32) {
    return FLOE_OK;
  }
  floe_region_grow(&region, input, derive, &self);
  for (int end = region.count - 1; end > 0; end--) {
    const form *norm = &self.forms[end];
    floe_fusion fusion = {0};
    if (is_norm(&self, norm) && floe_region_close(&region, end, false, &fusion)) {
      *is_done = true;
      return commit(&self, &fusion, norm);
    }
  }
  return FLOE_OK;
}

// What is normalized is what a mean reads, or what its square or reshaped form was made from.
static floe_status fuse_norm(floe_compilation *compilation, floe_node *node) {
  static const char *const steps[] = {"Square", "Mul", "Pow", "Reshape"};
  if (!floe_node_is(node, "Mean") && !is_batch_norm(node)) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_compilation_infer(compilation));
  floe_value *input = floe_node_input(node, 0);
  bool is_done = false;
  FLOE_TRY(fuse_around(input, &is_done));
  return is_done || !floe_node_is_one_of(input->node, steps, FLOE_COUNT(steps))
             ? FLOE_OK
             : fuse_around(floe_node_input(input->node, 0), &is_done);
}

floe_status floe_fuse_norms(floe_compilation *compilation) {
  return floe_each_node(compilation, fuse_norm);
}
