// Removes dropout that keeps everything, as is left once its rate is set to 0.
//
//   y = Mul(x, Floor(Add(1, RandomUniform(Shape(x)))))              =>   y = Identity(x)
//   y = Mul(x, Cast(GreaterEqual(RandomUniform(Shape(x)), 0)))      =>   y = Identity(x)
//   y = SelectV2(GreaterEqual(RandomUniform(Shape(x)), 0), x, 0)    =>   y = Identity(x)
//
// It matches no spelling. It follows the range of the random numbers through arithmetic with
// scalars, rounding as the ops do, and replaces a mask that can have only one value by a Fill. The
// op that applies the mask then goes, unless the mask might broadcast `x`. So it is exact.

#include <math.h>

#include "analysis/dimensions.h"
#include "analysis/xla.h"
#include "ops/control/branch.h"
#include "ops/op.h"
#include "ops/xla_rules.h"
#include "passes/pass.h"
#include "rewrite/peephole.h"
#include "tensor/convert.h"
#include "tensor/deferred.h"

// How many nodes are looked at behind one value.
#define MAX_STEPS 32

// What is known of all elements of a tensor of floats or bools.
typedef struct {
  double low;
  double high;
  floe_value *shape; // The vector that gives its shape, or NULL for a scalar.
} range;

static const char *const uniform_ops[] = {"RandomUniform", "StatelessRandomUniform",
                                          "StatelessRandomUniformV2", NULL};

static bool find_range(const floe_value *value, int *steps, range *found);

static bool is_single(range of) {
  return of.low == of.high;
}

static double round_to(floe_dtype dtype, double number) {
  double stored; // Room for any float.
  floe_convert(dtype, &stored, FLOE_FLOAT64, &number, 1);
  floe_convert(FLOE_FLOAT64, &number, dtype, &stored, 1);
  return number;
}

// TensorFlow fills the mantissa of a number in [1, 2) with random bits, and subtracts 1. XLA
// cuts a bfloat16 from a float32, which leaves it one bit more.
static double largest_uniform(const floe_node *node) {
  floe_dtype dtype = node->outputs[0].dtype;
  bool follows_xla = floe_graph_is_compiled(node->graph) || floe_node_attr(node, FLOE_XLA_RULES);
  int mantissa_bits = dtype == FLOE_FLOAT64   ? 52
                      : dtype == FLOE_FLOAT32 ? 23
                      : dtype == FLOE_FLOAT16 ? 10
                      : follows_xla           ? 8
                                              : 7;
  return 1 - ldexp(1, -mantissa_bits);
}

// The operand whose elements a value has, or NULL. In TF1's control flow a rate arrives so.
static floe_value *passed_on(const floe_value *value) {
  const floe_node *node = value->node;
  floe_flow_role role = floe_node_flow_role(node);
  bool passes =
      role == FLOE_FLOW_ENTER || role == FLOE_FLOW_SWITCH || floe_node_is(node, "Identity");
  return passes && !node->is_fed ? floe_node_input(node, 0) : NULL;
}

static bool range_of_constant(floe_tensor *tensor, range *found) {
  if (tensor->shape.rank != 0) {
    return false;
  }
  // A damaged constant fails where it is used.
  floe_status_free(floe_tensor_load(tensor));
  if (!floe_tensor_is_loaded(tensor)) {
    return false;
  }
  double number = floe_tensor_number(tensor, 0);
  *found = (range){number, number};
  return isfinite(number);
}

// The ops here are monotonic in each operand, so their extremes lie at the operands' own.
static double apply(const floe_node *node, double x, double y) {
  if (floe_node_is(node, "Add") || floe_node_is(node, "AddV2")) {
    return x + y;
  }
  if (floe_node_is(node, "Sub")) {
    return x - y;
  }
  if (floe_node_is(node, "Mul")) {
    return x * y;
  }
  if (floe_node_is(node, "GreaterEqual")) {
    return x >= y;
  }
  if (floe_node_is(node, "Greater")) {
    return x > y;
  }
  if (floe_node_is(node, "LessEqual")) {
    return x <= y;
  }
  if (floe_node_is(node, "Less")) {
    return x < y;
  }
  return NAN;
}

static bool is_division(const floe_node *node) {
  return floe_node_is(node, "RealDiv") || floe_node_is(node, "Div");
}

static bool range_of_binary(const floe_node *node, int *steps, range *found) {
  range x;
  range y;
  if ((!is_division(node) && isnan(apply(node, 0, 0))) ||
      !find_range(floe_node_input(node, 0), steps, &x) ||
      !find_range(floe_node_input(node, 1), steps, &y) || (x.shape && y.shape)) {
    return false;
  }
  *found = (range){INFINITY, -INFINITY, x.shape ? x.shape : y.shape};
  if (is_division(node)) {
    found->low = x.low;
    found->high = x.high;
    return is_single(y) && y.low == 1;
  }
  const double corners[] = {apply(node, x.low, y.low), apply(node, x.low, y.high),
                            apply(node, x.high, y.low), apply(node, x.high, y.high)};
  for (size_t i = 0; i < FLOE_COUNT(corners); i++) {
    found->low = fmin(found->low, corners[i]);
    found->high = fmax(found->high, corners[i]);
  }
  return true;
}

// Before the result is rounded to its type.
static bool range_of_op(const floe_node *node, int *steps, range *found) {
  if (floe_node_is(node, "Cast")) {
    return !floe_node_flag(node, "Truncate", false) &&
           find_range(floe_node_input(node, 0), steps, found);
  }
  if (floe_node_is(node, "Floor") && find_range(floe_node_input(node, 0), steps, found)) {
    *found = (range){floor(found->low), floor(found->high), found->shape};
    return true;
  }
  if (floe_node_is(node, "Fill")) {
    bool is_scalar = find_range(floe_node_input(node, 1), steps, found) && !found->shape;
    found->shape = floe_node_input(node, 0);
    return is_scalar;
  }
  return node->input_count == 2 && range_of_binary(node, steps, found);
}

// False if nothing is known.
static bool find_range(const floe_value *value, int *steps, range *found) {
  const floe_node *node = value->node;
  if (--*steps < 0 || node->is_fed || floe_dtype_is_reference(value->dtype) ||
      !floe_dtype_is(value->dtype, FLOE_KIND_FLOAT | FLOE_KIND_BOOL) ||
      !floe_dtype_converts(value->dtype)) {
    return false;
  }
  if (floe_value_constant(value)) {
    return range_of_constant(floe_value_constant(value), found);
  }
  if (passed_on(value)) {
    return find_range(passed_on(value), steps, found);
  }
  if (floe_node_is_among(node, uniform_ops)) {
    *found = (range){0, largest_uniform(node), floe_node_input(node, 0)};
    return true;
  }
  if (!range_of_op(node, steps, found)) {
    return false;
  }
  // A cast to bool is not monotonic.
  if (value->dtype == FLOE_BOOL && floe_node_is(node, "Cast") && !is_single(*found)) {
    return false;
  }
  found->low = round_to(value->dtype, found->low);
  found->high = round_to(value->dtype, found->high);
  return isfinite(found->low) && isfinite(found->high);
}

static bool is_all_ones(const floe_value *value, range *found) {
  return find_range(value, &(int){MAX_STEPS}, found) && is_single(*found) && found->low == 1;
}

static bool makes_mask(const floe_node *node) {
  return floe_node_is(node, "Floor") || floe_node_is_of_family(node, "Greater") ||
         floe_node_is_of_family(node, "Less");
}

static floe_status fill_mask(floe_node *node) {
  range mask;
  if (!is_all_ones(node->outputs, &mask) || !mask.shape) {
    return FLOE_OK;
  }
  floe_dtype dtype = node->outputs[0].dtype;
  floe_value *one;
  FLOE_TRY(floe_build_scalar(node, "one", dtype, 1, &one));
  floe_attrs attrs =
      FLOE_ATTRS({"T", floe_attr_type(dtype)}, {"index_type", floe_attr_type(mask.shape->dtype)});
  return floe_node_remake(node, &(floe_node_spec){"Fill", FLOE_INPUTS(mask.shape, one), attrs});
}

// Whether a mask's size along one axis leaves the size of `x` along `axis` as it is.
static bool fits_axis(floe_value *x, int axis, const floe_value *shape, int index) {
  const floe_tensor *sizes = floe_value_partial(shape);
  int64_t size = sizes ? floe_tensor_integer(sizes, index) : FLOE_UNKNOWN_VALUE;
  int64_t own = floe_value_shape(x)->dims[axis];
  return size == 1 || (own >= 0 && size == own) ||
         floe_dimension_equal(floe_element_origin(shape, index), floe_dimension_origin(x, axis));
}

// Dropout first scales `x`, and this pass has left an Identity of that.
static const floe_value *behind_identities(const floe_value *x) {
  for (int i = 0; i < MAX_STEPS && floe_value_made_by(x, "Identity"); i++) {
    x = floe_node_input(x->node, 0);
  }
  return x;
}

// Whether a mask of this shape, which is NULL for a scalar, cannot broadcast `x`.
static floe_status fits(floe_compilation *compilation, floe_value *x, const floe_value *shape,
                        bool *does_fit) {
  const floe_node *measure = shape ? floe_value_made_by(shape, "Shape") : NULL;
  *does_fit =
      !shape || (measure && behind_identities(floe_node_input(measure, 0)) == behind_identities(x));
  if (*does_fit) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_compilation_infer(compilation));
  const floe_shape *vector = floe_value_shape(shape);
  int64_t mask_rank = vector->rank == 1 ? vector->dims[0] : FLOE_UNKNOWN;
  int rank = floe_value_shape(x)->rank;
  *does_fit = mask_rank >= 0 && mask_rank <= rank;
  for (int i = 0; *does_fit && i < mask_rank; i++) {
    *does_fit = fits_axis(x, rank - (int)mask_rank + i, shape, i);
  }
  return FLOE_OK;
}

// Leaves operand `kept` alone if operand `mask` is all ones.
static floe_status drop_mask(floe_compilation *compilation, floe_node *node, int kept, int mask) {
  floe_value *x = floe_node_input(node, kept);
  range ones;
  bool does_fit = false;
  if (is_all_ones(floe_node_input(node, mask), &ones)) {
    FLOE_TRY(fits(compilation, x, ones.shape, &does_fit));
  }
  return does_fit ? floe_node_remake_identity(node, x) : FLOE_OK;
}

static bool selects_against_scalar(const floe_node *node) {
  range other;
  return floe_node_is(node, "SelectV2") &&
         find_range(floe_node_input(node, 2), &(int){MAX_STEPS}, &other) && !other.shape;
}

static floe_status simplify_node(floe_compilation *compilation, floe_node *node) {
  if (!node->input_count || !floe_node_is_pure(node)) {
    return FLOE_OK;
  }
  if (makes_mask(node)) {
    return fill_mask(node);
  }
  if (selects_against_scalar(node)) {
    return drop_mask(compilation, node, 1, 0);
  }
  if (floe_node_is(node, "Mul") || is_division(node)) {
    FLOE_TRY(drop_mask(compilation, node, 0, 1));
  }
  if (floe_node_is(node, "Mul")) {
    FLOE_TRY(drop_mask(compilation, node, 1, 0));
  }
  return FLOE_OK;
}

floe_status floe_remove_dropout(floe_compilation *compilation) {
  return floe_each_node(compilation, simplify_node);
}
