// Rewrites that give the same result for every input: the same bits, but for those of a NaN.
//
//   y = Mul(Neg(Neg(x)), Const(1))   =>   y = Identity(x)
//
// Nothing is reassociated, and x * 0 is no zero. For floats x + 0.0 stays too, since it turns -0
// into +0; a zero bias is a shift, and goes in `fold-scales`. An operand is neutral only where it
// does not broadcast the other.
//
// The one exception is Log(Softmax(x)), which becomes LogSoftmax(x) as it does when TensorFlow runs
// it. Models rely on that to stay finite.

#include <math.h>

#include "passes/pass.h"
#include "rewrite/algebra/layout_algebra.h"
#include "rewrite/peephole.h"
#include "tensor/convert.h"
#include "tensor/deferred.h"

// No larger constant is read to see whether it is neutral.
#define MAX_READ ((size_t)256 << 10)

typedef struct rule {
  const char *op;
  floe_status (*apply)(floe_compilation *compilation, floe_node *node, const struct rule *rule);
  double neutral;
  bool commutes;
} rule;

static floe_status is_filled_with(const floe_value *value, double wanted, bool *is_filled) {
  floe_tensor *tensor = floe_value_constant(value);
  tensor = tensor && floe_tensor_repeated(tensor) ? floe_tensor_repeated(tensor) : tensor;
  *is_filled = tensor && floe_tensor_size(tensor) <= MAX_READ &&
               floe_dtype_converts(tensor->dtype) &&
               floe_dtype_is(tensor->dtype, FLOE_KIND_FLOAT | FLOE_KIND_INTEGER | FLOE_KIND_BOOL);
  if (*is_filled) {
    FLOE_TRY(floe_tensor_load(tensor));
  }
  for (int64_t i = 0; *is_filled && i < tensor->count; i++) {
    double number = floe_tensor_number(tensor, i);
    *is_filled = number == wanted && (!floe_dtype_is(tensor->dtype, FLOE_KIND_FLOAT) ||
                                      !signbit(number) == !signbit(wanted));
  }
  return FLOE_OK;
}

// Whether broadcasting with `other` leaves the shape of `value` as it is.
static floe_status covers(floe_compilation *compilation, const floe_value *value,
                          const floe_value *other, bool *is_covered) {
  *is_covered = floe_value_constant(other) && floe_value_constant(other)->shape.rank == 0;
  if (*is_covered) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_compilation_infer(compilation));
  const floe_shape *large = floe_value_shape(value);
  const floe_shape *small = floe_value_shape(other);
  *is_covered = small->rank == 0 || (small->rank > 0 && small->rank <= large->rank);
  for (int i = 1; *is_covered && i <= small->rank; i++) {
    *is_covered = small->dims[small->rank - i] == 1 || large->dims[large->rank - i] > 1;
  }
  return FLOE_OK;
}

static floe_status drop_neutral(floe_compilation *compilation, floe_node *node, const rule *self) {
  for (int side = 1; side >= !self->commutes; side--) {
    floe_value *other = floe_node_input(node, !side);
    bool goes;
    FLOE_TRY(is_filled_with(floe_node_input(node, side), self->neutral, &goes));
    if (goes && !floe_node_is(node, "BiasAdd")) {
      FLOE_TRY(covers(compilation, other, floe_node_input(node, side), &goes));
    }
    if (goes) {
      return floe_node_remake_identity(node, other);
    }
  }
  return FLOE_OK;
}

static floe_node *private_source(const floe_node *node, int side, const char *op) {
  floe_node *source = floe_value_made_by(floe_node_input(node, side), op);
  return source && floe_node_is_private(source) &&
                 floe_dtype_is(source->outputs[0].dtype, FLOE_KIND_FLOAT)
             ? source
             : NULL;
}

// Which factor of a product is a Neg that nothing else needs, or FLOE_UNKNOWN.
static int negated_side(const floe_node *product) {
  return !product                            ? FLOE_UNKNOWN
         : private_source(product, 0, "Neg") ? 0
         : private_source(product, 1, "Neg") ? 1
                                             : FLOE_UNKNOWN;
}

static floe_status skip_negation(floe_node *node, int side) {
  return floe_node_replace_input(node, side, floe_node_input(floe_node_input(node, side)->node, 0));
}

// TFLite has no Erfc, and takes one only as part of gelu, spelt just as TensorFlow spells it.
static bool is_spelt_for_converters(const floe_compilation *compilation, const floe_node *node) {
  const floe_use *use = node->outputs[0].uses;
  return compilation->target != FLOE_TARGET_RUNTIME && use && floe_node_is(use->user, "Erfc");
}

// -x * c is x * -c.
static floe_status simplify_product(floe_compilation *compilation, floe_node *node,
                                    const rule *self) {
  FLOE_TRY(drop_neutral(compilation, node, self));
  int side = floe_node_is(node, "Mul") ? negated_side(node) : FLOE_UNKNOWN;
  floe_tensor *factor = side >= 0 ? floe_value_constant(floe_node_input(node, !side)) : NULL;
  if (!factor || factor->count != 1 || !floe_dtype_converts(factor->dtype) ||
      is_spelt_for_converters(compilation, node)) {
    return FLOE_OK;
  }
  FLOE_SCOPED_TENSOR(negated);
  floe_value *operand;
  FLOE_TRY(floe_tensor_load(factor));
  FLOE_TRY(floe_tensor_new(factor->dtype, &factor->shape, &negated));
  floe_convert(factor->dtype, negated->data, FLOE_FLOAT64,
               &(double){-floe_tensor_number(factor, 0)}, 1);
  FLOE_TRY(floe_build_operand(node, "factor", negated, &operand));
  FLOE_TRY(floe_node_replace_input(node, !side, operand));
  return skip_negation(node, side);
}

// a + -x is a - x, and a + -x * y is a - x * y.
static floe_status simplify_sum(floe_compilation *compilation, floe_node *node, const rule *self) {
  FLOE_TRY(drop_neutral(compilation, node, self));
  for (int side = 1; side >= 0 && floe_node_is(node, self->op); side--) {
    floe_node *product = private_source(node, side, "Mul");
    int factor = negated_side(product);
    if (factor >= 0 || private_source(node, side, "Neg")) {
      if (factor >= 0) {
        FLOE_TRY(skip_negation(product, factor));
      } else {
        FLOE_TRY(skip_negation(node, side));
      }
      floe_node_spec difference = {
          "Sub", FLOE_INPUTS(floe_node_input(node, !side), floe_node_input(node, side)),
          node->attrs};
      return floe_node_become(node, &difference);
    }
  }
  return FLOE_OK;
}

static floe_status cancel_twin(floe_compilation *compilation, floe_node *node, const rule *self) {
  (void)compilation;
  const floe_node *inner = floe_value_made_by(floe_node_input(node, 0), self->op);
  return inner ? floe_node_remake_identity(node, floe_node_input(inner, 0)) : FLOE_OK;
}

// Whether every value of `narrow` is one of `wide`.
static bool holds_all(floe_dtype wide, floe_dtype narrow) {
  size_t size = floe_dtype_size(narrow);
  if (narrow == FLOE_BOOL) {
    return floe_dtype_is(wide, FLOE_KIND_FLOAT | FLOE_KIND_INTEGER);
  }
  if (wide == FLOE_FLOAT32 || wide == FLOE_FLOAT64) {
    return floe_dtype_is(narrow, FLOE_KIND_FLOAT | FLOE_KIND_INTEGER) && size &&
           size < floe_dtype_size(wide);
  }
  return floe_dtype_is(wide, FLOE_KIND_INTEGER) && floe_dtype_is(narrow, FLOE_KIND_INTEGER) &&
         size && size < floe_dtype_size(wide);
}

static floe_status cancel_cast(floe_compilation *compilation, floe_node *node, const rule *self) {
  (void)compilation;
  floe_value *input = floe_node_input(node, 0);
  const floe_node *inner = floe_value_made_by(input, self->op);
  floe_dtype dtype = node->outputs[0].dtype;
  if (inner && floe_node_input(inner, 0)->dtype == dtype && holds_all(input->dtype, dtype)) {
    input = floe_node_input(inner, 0);
  }
  return input->dtype == dtype ? floe_node_remake_identity(node, input) : FLOE_OK;
}

static floe_status decide_select(floe_compilation *compilation, floe_node *node, const rule *self) {
  for (int side = 1; side <= 2; side++) {
    floe_value *chosen = floe_node_input(node, side);
    bool is_chosen;
    FLOE_TRY(is_filled_with(floe_node_input(node, 0), side == 1, &is_chosen));
    for (int i = 0; is_chosen && i < 3 && floe_text_equal(self->op, "SelectV2"); i++) {
      if (i != side) {
        FLOE_TRY(covers(compilation, chosen, floe_node_input(node, i), &is_chosen));
      }
    }
    if (is_chosen) {
      return floe_node_remake_identity(node, chosen);
    }
  }
  return FLOE_OK;
}

// Like TensorFlow, this leaves alone a Softmax that has other readers.
static floe_status join_log_softmax(floe_compilation *compilation, floe_node *node,
                                    const rule *self) {
  (void)compilation;
  (void)self;
  const floe_node *softmax = private_source(node, 0, "Softmax");
  if (!softmax) {
    return FLOE_OK;
  }
  floe_node_spec spec = {"LogSoftmax", FLOE_INPUTS(floe_node_input(softmax, 0)), node->attrs};
  return floe_node_remake(node, &spec);
}

static const rule rules[] = {
    {"Add", simplify_sum, -0.0, true},
    {"AddV2", simplify_sum, -0.0, true},
    {"BiasAdd", drop_neutral, -0.0},
    {"Sub", drop_neutral, 0},
    {"Mul", simplify_product, 1, true},
    {"Div", drop_neutral, 1},
    {"RealDiv", drop_neutral, 1},
    {"LogicalAnd", drop_neutral, 1, true},
    {"LogicalOr", drop_neutral, 0, true},
    {"Neg", cancel_twin},
    {"LogicalNot", cancel_twin},
    {"Cast", cancel_cast},
    {"Log", join_log_softmax},
    {"Select", decide_select},
    {"SelectV2", decide_select},
};

static floe_status simplify_node(floe_compilation *compilation, floe_node *node) {
  for (size_t i = 0; node->input_count && i < FLOE_COUNT(rules); i++) {
    if (floe_node_is(node, rules[i].op)) {
      return floe_node_is_pure(node) ? rules[i].apply(compilation, node, &rules[i]) : FLOE_OK;
    }
  }
  return node->input_count ? floe_simplify_layout(compilation, node) : FLOE_OK;
}

floe_status floe_simplify_algebra(floe_compilation *compilation) {
  return floe_each_node(compilation, simplify_node);
}
