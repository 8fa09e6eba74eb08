// Lets weights that are stored in 16 or 8 bits pass for float32 constants, so that layers fuse with
// them. They are widened only as they are packed, so no float32 copy stays in memory.
//
//   w = Cast(Const of half)                        =>   w = Const
//   w = Mul(Cast(Const of int8), a scale for each channel)   =>   w = Const
//   y = Cast(BatchMatMulV3(x of int8, Const of int8))   =>   y = BatchMatMulV2(Cast(x), Const)
//
// The last is a layer that Keras has quantized. It gets a note, by which lower-precision has it
// multiplied in 8 bits whatever the options say.

#include "passes/pass.h"
#include "rewrite/algebra/scaled_weights.h"
#include "rewrite/calibration_notes.h"
#include "rewrite/fusion/fusion.h"
#include "tensor/deferred.h"
#include "tensor/widened.h"

// Smaller constants are left to constant-fold.
#define FEWEST_WEIGHTS 1024

static floe_tensor *narrow_weights(const floe_value *value) {
  floe_tensor *tensor = floe_value_constant(value);
  bool is_narrow = tensor && (tensor->dtype == FLOE_FLOAT16 || tensor->dtype == FLOE_BFLOAT16 ||
                              tensor->dtype == FLOE_INT8);
  return is_narrow && tensor->count >= FEWEST_WEIGHTS && !floe_tensor_repeated(tensor) ? tensor
                                                                                       : NULL;
}

static floe_status widen_cast(floe_node *cast, floe_tensor *narrow) {
  FLOE_SCOPED_TENSOR(wide);
  FLOE_TRY(floe_tensor_widen(narrow, &wide));
  return floe_node_remake_constant(cast, wide);
}

// Whether the scale varies along one run of the weights' axes, and is broadcast along all others.
// Then `run` weights in a row share a factor.
static bool scales_channels(const floe_shape *weights, const floe_shape *scale, int64_t *run) {
  int missing = weights->rank - scale->rank;
  int end = scale->rank;
  int begin = 0;
  while (end > 0 && scale->dims[end - 1] == 1) {
    end--;
  }
  while (begin < end && scale->dims[begin] == 1) {
    begin++;
  }
  bool fits = missing >= 0;
  for (int axis = begin; fits && axis < end; axis++) {
    fits = scale->dims[axis] == weights->dims[missing + axis];
  }
  *run = fits && begin < end ? floe_shape_span(weights, missing + end, weights->rank) : 1;
  return fits;
}

static floe_status scale_widened(floe_compilation *compilation, floe_node *product) {
  floe_tensor *weights = floe_value_constant(floe_node_input(product, 0));
  if (!weights || !floe_tensor_widened_from(weights)) {
    return FLOE_OK;
  }
  const floe_tensor *scale = floe_value_constant(floe_node_input(product, 1));
  int64_t run;
  if (!scale || scale->count == weights->count ||
      !scales_channels(&weights->shape, &scale->shape, &run) ||
      !floe_value_floats(floe_node_input(product, 1))) {
    return FLOE_OK;
  }
  double *factors;
  FLOE_TRY(FLOE_NEW(&compilation->scratch, factors, (size_t)scale->count));
  for (int64_t i = 0; i < scale->count; i++) {
    factors[i] = ((const float *)scale->data)[i];
  }
  FLOE_SCOPED_TENSOR(scaled);
  FLOE_TRY(
      floe_tensor_scale(weights, factors, scale->count, run, (floe_scaling_checks){0}, &scaled));
  return floe_node_remake_constant(product, scaled);
}

// The operand of Maximum(x, bound) or Minimum(x, bound), if the bound is a whole number that int8
// holds. Else NULL.
static floe_value *bounded_operand(const floe_value *value, const char *op) {
  const floe_node *node = value ? floe_value_made_by(value, op) : NULL;
  double bound;
  bool is_bounded = node && floe_value_number(floe_node_input(node, 1), 0, &bound) &&
                    bound >= INT8_MIN && bound <= INT8_MAX && bound == (int)bound;
  return is_bounded ? floe_node_input(node, 0) : NULL;
}

// An int8 value as float32. Keras has just cast it from floats that it has rounded and clipped.
static floe_status as_floats(floe_node *user, floe_value *integers, floe_value **floats) {
  const floe_node *cast = floe_value_made_by(integers, "Cast");
  *floats = cast && !cast->control_count ? floe_node_input(cast, 0) : NULL;
  const floe_value *rounded = bounded_operand(bounded_operand(*floats, "Maximum"), "Minimum");
  if (rounded && floe_value_made_by(rounded, "Round")) {
    return FLOE_OK;
  }
  floe_node_spec spec = {
      "Cast", FLOE_INPUTS(integers),
      FLOE_ATTRS({"SrcT", floe_attr_type(FLOE_INT8)}, {"DstT", floe_attr_type(FLOE_FLOAT32)})};
  floe_node *widening;
  FLOE_TRY(floe_build_beside(user, "input", &spec, &widening));
  *floats = widening->outputs;
  return FLOE_OK;
}

// Kernels hold weights from -127 to 127.
static bool is_symmetric(floe_tensor *weights) {
  // A damaged constant fails where it is used.
  floe_status_free(floe_tensor_load(weights));
  return floe_tensor_is_loaded(weights) && !memchr(weights->data, 0x80, (size_t)weights->count);
}

static floe_status widen_integer_product(floe_node *cast) {
  floe_node *reshape = floe_value_made_by(floe_node_input(cast, 0), "Reshape");
  reshape = reshape && floe_node_is_private(reshape) ? reshape : NULL;
  floe_node *product =
      floe_value_made_by(floe_node_input(reshape ? reshape : cast, 0), "BatchMatMulV3");
  floe_tensor *weights = product ? narrow_weights(floe_node_input(product, 1)) : NULL;
  if (!weights || weights->dtype != FLOE_INT8 || floe_node_input(product, 0)->dtype != FLOE_INT8 ||
      product->outputs[0].dtype != FLOE_INT32 || !floe_node_is_private(product) ||
      !is_symmetric(weights)) {
    return FLOE_OK;
  }
  FLOE_SCOPED_TENSOR(wide);
  floe_value *left;
  floe_value *right;
  FLOE_TRY(floe_tensor_widen(weights, &wide));
  FLOE_TRY(floe_build_operand(product, "weights", wide, &right));
  FLOE_TRY(as_floats(product, floe_node_input(product, 0), &left));
  floe_node_spec spec = {
      "BatchMatMulV2", FLOE_INPUTS(left, right),
      FLOE_ATTRS({"T", floe_attr_type(FLOE_FLOAT32)},
                 {"adj_x", floe_attr_bool(floe_node_flag(product, "adj_x", false))},
                 {"adj_y", floe_attr_bool(floe_node_flag(product, "adj_y", false))},
                 {FLOE_MULTIPLIES_INT8, floe_attr_bool(true)})};
  FLOE_TRY(floe_node_remake(product, &spec));
  if (reshape) {
    FLOE_TRY(floe_node_set_attr(reshape, "T", floe_attr_type(FLOE_FLOAT32)));
    FLOE_TRY(floe_node_retype(reshape));
  }
  return floe_node_become_identity(cast, floe_node_input(cast, 0));
}

static floe_status widen_node(floe_compilation *compilation, floe_node *node) {
  bool is_cast = floe_node_is(node, "Cast");
  if (!(is_cast || floe_node_is(node, "Mul")) || node->outputs[0].dtype != FLOE_FLOAT32 ||
      !floe_node_is_pure(node)) {
    return FLOE_OK;
  }
  if (!is_cast) {
    return scale_widened(compilation, node);
  }
  floe_tensor *narrow = narrow_weights(floe_node_input(node, 0));
  return narrow ? widen_cast(node, narrow) : widen_integer_product(node);
}

floe_status floe_widen_weights(floe_compilation *compilation) {
  // A frozen file is to stay small.
  if (floe_target_is_frozen(compilation->target)) {
    return FLOE_OK;
  }
  return floe_each_node(compilation, widen_node);
}
