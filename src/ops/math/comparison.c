// Comparisons, and the choices that are made by them.

#include <tgmath.h>

#include "ops/math/elementwise.h"

FLOE_LOOP(equal, DOUBLES(RELATION, x == y) WRAPPING(RELATION, x == y) COMPLEXES(RELATION, x == y)
                     BOOLS(RELATION, x == y) STRINGS(RELATION, floe_bytes_equal(x, y)))
FLOE_LOOP(not_equal,
          DOUBLES(RELATION, x != y) WRAPPING(RELATION, x != y) COMPLEXES(RELATION, x != y)
              BOOLS(RELATION, x != y) STRINGS(RELATION, !floe_bytes_equal(x, y)))
FLOE_LOOP(less, DOUBLES(RELATION, x < y) INTEGERS(RELATION, x < y))
FLOE_LOOP(less_equal, DOUBLES(RELATION, x <= y) INTEGERS(RELATION, x <= y))
FLOE_LOOP(approximately_equal, FLOATS(RELATION, fabs(x - y) <= span.parameter))
FLOE_LOOP(is_nan, DOUBLES(PROPERTY, isnan(x)))
FLOE_LOOP(is_infinite, DOUBLES(PROPERTY, isinf(x)))
FLOE_LOOP(is_finite, DOUBLES(PROPERTY, isfinite(x)))

static floe_element_span swapped(floe_element_span span) {
  const void *first = span.in[0];
  span.in[0] = span.in[1];
  span.in[1] = first;
  return span;
}

static bool greater(floe_element_span span) {
  return less(swapped(span));
}

static bool greater_equal(floe_element_span span) {
  return less_equal(swapped(span));
}

static floe_status prepare_equality(floe_kernel *kernel) {
  floe_elementwise_attrs *attrs = kernel->attrs;
  attrs->is_irregular = !attrs->incompatible_shape_error;
  return floe_elementwise_prepare(kernel);
}

static bool operands_broadcast(const floe_call *call, floe_shape *shape) {
  floe_status status =
      floe_shape_broadcast(floe_call_shape(call, 0), floe_call_shape(call, 1), shape);
  bool broadcasts = status == FLOE_OK;
  floe_status_free(status);
  return broadcasts;
}

// Where that is no error, operands that do not broadcast are unequal as wholes.
static floe_status equality_shape(floe_call *call) {
  if (!((const floe_elementwise_attrs *)call->attrs)->is_irregular) {
    return floe_shape_broadcasts(call);
  }
  const floe_shape *x = floe_call_shape(call, 0);
  const floe_shape *y = floe_call_shape(call, 1);
  bool is_certain =
      x->rank == 0 || y->rank == 0 || (floe_shape_is_known(x) && floe_shape_is_known(y));
  if (is_certain && !operands_broadcast(call, &call->shapes[0])) {
    call->shapes[0].rank = 0;
  }
  return FLOE_OK;
}

static floe_status test_equality(floe_call *call) {
  floe_shape shape;
  if (((const floe_elementwise_attrs *)call->attrs)->is_irregular &&
      !operands_broadcast(call, &shape)) {
    const floe_elementwise_op *op = call->kernel->op->variant;
    *(bool *)call->out[0]->data = op->operation == FLOE_DO_NOT_EQUAL;
    return FLOE_OK;
  }
  return floe_elementwise_evaluate(call);
}

#define CHOICE_OPERANDS y = OPERAND(1), z = OPERAND(2)
#define CHOICE(dtype, type, e) EACH(dtype, type, type, CHOICE_OPERANDS, e)
#define CHOSEN (((const uint8_t *)span.in[0])[i] ? y : z)

FLOE_LOOP(choose, DOUBLES(CHOICE, CHOSEN) WRAPPING(CHOICE, CHOSEN) COMPLEXES(CHOICE, CHOSEN)
                      BOOLS(CHOICE, CHOSEN) STRINGS(CHOICE, CHOSEN))

static floe_status prepare_select(floe_kernel *kernel) {
  ((floe_elementwise_attrs *)kernel->attrs)->is_irregular = true;
  return floe_elementwise_prepare(kernel);
}

// The condition is a scalar, or has an element per row, or has the operands' shape.
static floe_status select_shape(floe_call *call) {
  const floe_shape *condition = floe_call_shape(call, 0);
  floe_shape *result = &call->shapes[0];
  *result = *floe_call_shape(call, 1);
  FLOE_TRY(floe_shape_merge(result, floe_call_shape(call, 2)));
  if (condition->rank == 1 && result->rank != 0) {
    FLOE_REQUIRE(result->rank < 0 || floe_dim_compatible(condition->dims[0], result->dims[0]),
                 "there are %" PRId64 " conditions for %" PRId64 " rows", condition->dims[0],
                 result->dims[0]);
    return FLOE_OK;
  }
  return condition->rank > 0 ? floe_shape_merge(result, condition) : FLOE_OK;
}

static floe_status select_rows(floe_call *call) {
  return call->in[0]->shape.rank == 1 ? floe_elementwise_apply_along(call, 0, 0)
                                      : floe_elementwise_evaluate(call);
}

typedef struct {
  floe_bytes message;
} check_attrs;

static const floe_attr_field check_fields[] = {FLOE_FIELD(check_attrs, message), {0}};

static floe_status check_numerics(floe_call *call) {
  const floe_tensor *tensor = call->in[0];
  bool has_nan = false;
  bool has_infinity = false;
  for (int64_t i = 0; i < tensor->count; i++) {
    double value = tensor->dtype == FLOE_FLOAT32 ? ((const float *)tensor->data)[i]
                                                 : ((const double *)tensor->data)[i];
    has_nan |= isnan(value) != 0;
    has_infinity |= isinf(value) != 0;
  }
  FLOE_REQUIRE(!has_nan && !has_infinity, "%.*s: the tensor holds %s",
               FLOE_SHOW(((const check_attrs *)call->attrs)->message),
               has_nan ? "NaN" : "an infinity");
  floe_call_forward(call, 0, call->in[0]);
  return FLOE_OK;
}

#define CHECKS (FLOE_OP_CHECKS | FLOE_OP_OWN_RESULTS | FLOE_OP_WIDENS | FLOE_OP_ANY_RANK)

const floe_op floe_comparison_ops[] = {
    {"CheckNumerics", floe_shape_of_first, check_numerics, CHECKS, check_fields},
    {"CheckNumericsV2", floe_shape_of_first, check_numerics, CHECKS, check_fields},
    FLOE_ELEMENTWISE_WITH("Equal", equality_shape, test_equality, prepare_equality, FLOE_DO_EQUAL,
                          equal),
    FLOE_ELEMENTWISE_WITH("NotEqual", equality_shape, test_equality, prepare_equality,
                          FLOE_DO_NOT_EQUAL, not_equal),
    FLOE_BROADCASTING("Less", FLOE_DO_LESS, less),
    FLOE_BROADCASTING("LessEqual", FLOE_DO_LESS_EQUAL, less_equal),
    FLOE_BROADCASTING("Greater", FLOE_DO_GREATER, greater),
    FLOE_BROADCASTING("GreaterEqual", FLOE_DO_GREATER_EQUAL, greater_equal),
    FLOE_ELEMENTWISE("ApproximateEqual", floe_shape_same, FLOE_DO_NOTHING, approximately_equal),
    FLOE_UNARY("IsNan", FLOE_DO_IS_NAN, is_nan),
    FLOE_UNARY("IsInf", FLOE_DO_IS_INFINITE, is_infinite),
    FLOE_UNARY("IsFinite", FLOE_DO_IS_FINITE, is_finite),
    FLOE_ELEMENTWISE_WITH("Select", select_shape, select_rows, prepare_select, FLOE_DO_SELECT,
                          choose),
    FLOE_BROADCASTING("SelectV2", FLOE_DO_SELECT, choose),
    {0},
};
