// Swish, hard swish and both kinds of gelu are all p(x) + q(x) g(r(x)), for polynomials p, q and r
// and a curve g. Each value is brought into that form, so the order of the ops does not matter.
//
// Like terms are never merged, so Sigmoid(x) + 1e-9 and Relu((x + c) - c) are no activations.

#include "rewrite/fusion/activation.h"

#include <math.h>

#define TERMS 4
// Constants that no float holds, such as 1/6 or the root of 2, may be spelled with six digits.
#define TOLERANCE 4e-6

typedef struct {
  double terms[TERMS]; // The constant one is first.
} polynomial;

typedef enum {
  NO_CURVE,
  ERF,
  TANH,
  CLAMP,
  LEAK,
} curve;

// offset(x) + factor(x) * curve(argument(x))
typedef struct {
  polynomial offset;
  polynomial factor;
  polynomial argument;
  curve curve;
  double low; // Or the slope of a leak.
  double high;
} form;

typedef struct {
  form forms[FLOE_REGION_VALUES];
  int rank;
} formulas;

static const polynomial one = {{1}};
static const polynomial identity = {{0, 1}};

static form constant(double number) {
  return (form){{{number}}};
}

static bool is_near(polynomial a, polynomial b, double tolerance) {
  bool is = true;
  for (int i = 0; i < TERMS; i++) {
    is &= fabs(a.terms[i] - b.terms[i]) <= tolerance * fabs(b.terms[i]);
  }
  return is;
}

static bool is_constant(const form *value) {
  return !value->curve && is_near(value->offset, constant(value->offset.terms[0]).offset, 0);
}

static bool is_zero(const form *value) {
  return is_constant(value) && value->offset.terms[0] == 0;
}

static polynomial times(polynomial a, double number) {
  for (int i = 0; i < TERMS; i++) {
    a.terms[i] *= number;
  }
  return a;
}

static bool multiply_polynomials(polynomial a, polynomial b, polynomial *product) {
  *product = (polynomial){0};
  for (int i = 0; i < TERMS; i++) {
    for (int k = 0; k < TERMS; k++) {
      if (i + k < TERMS) {
        product->terms[i + k] += a.terms[i] * b.terms[k];
      } else if (a.terms[i] != 0 && b.terms[k] != 0) {
        return false;
      }
    }
  }
  return true;
}

static form scaled(form value, double number) {
  value.offset = times(value.offset, number);
  value.factor = times(value.factor, number);
  return value;
}

static bool add(form a, form b, form *sum) {
  bool has_like_terms = false;
  *sum = a.curve ? a : b;
  for (int i = 0; i < TERMS; i++) {
    sum->offset.terms[i] = a.offset.terms[i] + b.offset.terms[i];
    has_like_terms |= a.offset.terms[i] != 0 && b.offset.terms[i] != 0;
  }
  return !has_like_terms && (!a.curve || !b.curve);
}

static bool multiply(form a, form b, form *product) {
  *product = a.curve ? a : b;
  polynomial other = a.curve ? b.offset : a.offset;
  return (!a.curve || !b.curve) && multiply_polynomials(product->offset, other, &product->offset) &&
         multiply_polynomials(product->factor, other, &product->factor);
}

// offset + factor * curve(scale * x)
static bool bend(form x, double offset, double factor, curve kind, double scale, form *result) {
  *result = (form){{{offset}}, {{factor}}, times(x.offset, scale), kind};
  return !x.curve;
}

static bool clamp(form x, double low, double high, form *result) {
  if (x.curve == CLAMP && is_near(x.offset, (polynomial){0}, 0) && is_near(x.factor, one, 0)) {
    *result = x;
    low = fmax(low, x.low);
    high = fmin(high, x.high);
  } else if (!bend(x, 0, 1, CLAMP, 1, result)) {
    return false;
  }
  result->low = low;
  result->high = high;
  return low < high;
}

static bool derive_unary(const floe_node *node, form x, form *result) {
  if (floe_node_is(node, "Relu") || floe_node_is(node, "Relu6")) {
    return clamp(x, 0, floe_node_is(node, "Relu") ? INFINITY : 6, result);
  }
  if (floe_node_is(node, "Neg") || floe_node_is(node, "Square")) {
    return multiply(x, floe_node_is(node, "Neg") ? constant(-1) : x, result);
  }
  if (floe_node_is(node, "Erf") || floe_node_is(node, "Tanh")) {
    return bend(x, 0, 1, floe_node_is(node, "Erf") ? ERF : TANH, 1, result);
  }
  if (floe_node_is(node, "Erfc")) {
    return bend(x, 1, 1, ERF, -1, result);
  }
  if (floe_node_is(node, "Sigmoid")) {
    return bend(x, 0.5, 0.5, TANH, 0.5, result);
  }
  const floe_attr_value *slope = floe_node_attr_of(node, "alpha", FLOE_ATTR_FLOAT);
  if (!floe_node_is(node, "LeakyRelu") || !slope || !bend(x, 0, 1, LEAK, 1, result)) {
    return false;
  }
  result->low = slope->real;
  return true;
}

static bool derive_binary(const floe_node *node, form a, form b, form *result) {
  if (floe_node_is_addition(node) || floe_node_is(node, "Sub")) {
    return add(a, scaled(b, floe_node_is(node, "Sub") ? -1 : 1), result);
  }
  if (floe_node_is(node, "Mul")) {
    // x * 0 is no zero, since x may be infinite.
    return !is_zero(&a) && !is_zero(&b) && multiply(a, b, result);
  }
  double number = (is_constant(&b) ? b : a).offset.terms[0];
  if (floe_node_is(node, "Maximum") || floe_node_is(node, "Minimum")) {
    bool raises = floe_node_is(node, "Maximum");
    return (is_constant(&a) || is_constant(&b)) &&
           clamp(is_constant(&b) ? a : b, raises ? number : -INFINITY, raises ? INFINITY : number,
                 result);
  }
  if (floe_node_is(node, "RealDiv") && is_constant(&b) && number != 0) {
    return multiply(a, constant(1 / number), result);
  }
  return floe_node_is(node, "Pow") && is_constant(&b) && number == 3 && multiply(a, a, result) &&
         multiply(*result, a, result);
}

static bool derive(void *state, const floe_node *node, const int *operands, int index) {
  formulas *self = state;
  form in[FLOE_REGION_OPERANDS];
  for (int i = 0; i < node->input_count; i++) {
    in[i] = operands[i] < 0 ? constant(0) : self->forms[operands[i]];
    if (operands[i] < 0 &&
        !floe_value_number(floe_node_input(node, i), self->rank, in[i].offset.terms)) {
      return false;
    }
  }
  form *result = &self->forms[index];
  if (node->input_count == 1) {
    return derive_unary(node, in[0], result);
  }
  if (node->input_count == 2) {
    return derive_binary(node, in[0], in[1], result);
  }
  return floe_node_is(node, "ClipByValue") && node->input_count == 3 && is_constant(&in[1]) &&
         is_constant(&in[2]) && clamp(in[0], in[1].offset.terms[0], in[2].offset.terms[0], result);
}

static bool is_like(const form *value, const form *model, double factor_tolerance,
                    double argument_tolerance) {
  return value->curve == model->curve && is_near(value->offset, model->offset, 0) &&
         is_near(value->factor, model->factor, factor_tolerance) &&
         is_near(value->argument, model->argument, argument_tolerance);
}

// x * clamp(x + 3, 0, 6) / 6, with the division before the clamp or after it.
static bool is_hard_swish(const form *value) {
  double high = value->high;
  form model = {{{0}}, times(identity, 1 / high), {{high / 2, high / 6}}, CLAMP};
  return value->curve == CLAMP && value->low == 0 && isfinite(high) &&
         is_like(value, &model, high == 1 ? 0 : TOLERANCE, high == 6 ? 0 : TOLERANCE);
}

static floe_activation identify(form value) {
  static const struct {
    floe_activation activation;
    form model;
    double argument_tolerance;
  } known[] = {
      {FLOE_ACTIVATION_TANH, {{{0}}, {{1}}, {{0, 1}}, TANH}},
      {FLOE_ACTIVATION_SIGMOID, {{{0.5}}, {{0.5}}, {{0, 0.5}}, TANH}},
      {FLOE_ACTIVATION_SWISH, {{{0, 0.5}}, {{0, 0.5}}, {{0, 0.5}}, TANH}},
      {FLOE_ACTIVATION_GELU, {{{0, 0.5}}, {{0, 0.5}}, {{0, M_SQRT1_2}}, ERF}, TOLERANCE},
      {FLOE_ACTIVATION_GELU_TANH,
       {{{0, 0.5}}, {{0, 0.5}}, {{0, 0.7978845608, 0, 0.7978845608 * 0.044715}}, TANH},
       TOLERANCE},
      {FLOE_ACTIVATION_LEAKY_RELU, {{{0}}, {{1}}, {{0, 1}}, LEAK}},
      {FLOE_ACTIVATION_CLAMP, {{{0}}, {{1}}, {{0, 1}}, CLAMP}},
  };
  for (size_t i = 0; i < FLOE_COUNT(known); i++) {
    if (is_like(&value, &known[i].model, 0, known[i].argument_tolerance)) {
      return known[i].activation;
    }
  }
  return is_hard_swish(&value) ? FLOE_ACTIVATION_HARD_SWISH : FLOE_ACTIVATION_NONE;
}

bool floe_fusion_take_activation(floe_fusion *fusion, int rank, floe_epilogue *epilogue) {
  formulas self;
  floe_region region;
  self.forms[0] = (form){identity};
  self.rank = rank;
  floe_region_grow(&region, floe_fusion_last(fusion)->outputs, derive, &self);
  for (int end = region.count - 1; end > 0; end--) {
    const form *value = &self.forms[end];
    floe_activation activation = identify(*value);
    if (activation && floe_region_close(&region, end, true, fusion)) {
      bool is_relu = activation == FLOE_ACTIVATION_CLAMP && value->low == 0 && isinf(value->high);
      epilogue->activation = is_relu ? FLOE_ACTIVATION_RELU : activation;
      epilogue->slope = epilogue->low = (float)value->low;
      epilogue->high = (float)value->high;
      return true;
    }
  }
  return false;
}
