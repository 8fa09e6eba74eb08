// One step of an optimizer. Its operands are the weights, their slots, and then plain tensors.
//
// A step changes one variable at a time, so it never holds two locks.

#include <math.h>

#include "ops/math/numbers.h"
#include "ops/state/update.h"
#include "tensor/convert.h"

#define MAX_OPERANDS 10

typedef struct {
  bool use_nesterov;
} training_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(training_attrs, use_nesterov), {0}};

// Changes the variables' elements among `x`, which has one number for each operand.
typedef void element_step(double *x, bool is_nesterov);

typedef struct {
  element_step *step;
  int variables;
  int gradient; // The operand. The other plain ones are scalars.
} optimizer;

static void descend(double *x, bool is_nesterov) {
  enum {
    WEIGHT,
    RATE,
    GRADIENT
  };
  (void)is_nesterov;
  x[WEIGHT] -= x[RATE] * x[GRADIENT];
}

static void accelerate(double *x, bool is_nesterov) {
  enum {
    WEIGHT,
    SUM,
    RATE,
    GRADIENT,
    MOMENTUM
  };
  x[SUM] = x[SUM] * x[MOMENTUM] + x[GRADIENT];
  x[WEIGHT] -= x[RATE] * (is_nesterov ? x[GRADIENT] + x[SUM] * x[MOMENTUM] : x[SUM]);
}

static void accelerate_as_keras(double *x, bool is_nesterov) {
  enum {
    WEIGHT,
    SPEED,
    RATE,
    GRADIENT,
    MOMENTUM
  };
  x[SPEED] = x[SPEED] * x[MOMENTUM] - x[GRADIENT] * x[RATE];
  x[WEIGHT] += is_nesterov ? x[SPEED] * x[MOMENTUM] - x[GRADIENT] * x[RATE] : x[SPEED];
}

static void adapt(double *x, bool is_nesterov) {
  enum {
    WEIGHT,
    MEAN,
    SQUARE,
    POWER1,
    POWER2,
    RATE,
    BETA1,
    BETA2,
    EPSILON,
    GRADIENT
  };
  x[MEAN] += (x[GRADIENT] - x[MEAN]) * (1 - x[BETA1]);
  x[SQUARE] += (x[GRADIENT] * x[GRADIENT] - x[SQUARE]) * (1 - x[BETA2]);
  double direction = is_nesterov ? x[GRADIENT] * (1 - x[BETA1]) + x[BETA1] * x[MEAN] : x[MEAN];
  double rate = x[RATE] * sqrt(1 - x[POWER2]) / (1 - x[POWER1]);
  x[WEIGHT] -= rate * direction / (sqrt(x[SQUARE]) + x[EPSILON]);
}

static floe_status check_shape(const floe_call *call, const floe_tensor *value) {
  const optimizer *method = call->kernel->op->variant;
  const floe_shape *shape = floe_call_shape(call, method->gradient);
  FLOE_REQUIRE(floe_shape_equal(&value->shape, shape), "a variable has shape %s, its gradient %s",
               floe_shape_show(&value->shape).text, floe_shape_show(shape).text);
  return FLOE_OK;
}

static floe_status load(floe_call *call, floe_tensor *value, void *numbers) {
  FLOE_TRY(check_shape(call, value));
  floe_convert(FLOE_FLOAT64, numbers, value->dtype, value->data, value->count);
  return FLOE_OK;
}

static floe_status store(floe_call *call, floe_tensor *value, void *numbers) {
  FLOE_TRY(check_shape(call, value));
  floe_convert(value->dtype, value->data, FLOE_FLOAT64, numbers, value->count);
  return FLOE_OK;
}

static floe_status apply(floe_call *call) {
  const optimizer *method = call->kernel->op->variant;
  const floe_tensor *gradient = call->in[method->gradient];
  if (!floe_dtype_is(gradient->dtype, FLOE_KIND_FLOAT)) {
    return floe_fail_type(gradient->dtype);
  }
  double x[MAX_OPERANDS];
  for (int i = method->variables; i < call->in_count; i++) {
    if (i != method->gradient) {
      FLOE_TRY(floe_call_require_rank(call, i, 0));
      x[i] = floe_tensor_number(call->in[i], 0);
    }
  }
  int64_t count = gradient->count;
  const void *slopes;
  double *state;
  FLOE_TRY(floe_call_elements(call, gradient, FLOE_FLOAT64, &slopes));
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), state, (size_t)(count * method->variables)));
  for (int i = 0; i < method->variables; i++) {
    FLOE_TRY(floe_update_variable(call, i, load, state + i * count));
  }
  for (int64_t element = 0; element < count; element++) {
    for (int i = 0; i < method->variables; i++) {
      x[i] = state[i * count + element];
    }
    x[method->gradient] = ((const double *)slopes)[element];
    method->step(x, ((const training_attrs *)call->attrs)->use_nesterov);
    for (int i = 0; i < method->variables; i++) {
      state[i * count + element] = x[i];
    }
  }
  for (int i = 0; i < method->variables; i++) {
    FLOE_TRY(floe_update_variable(call, i, store, state + i * count));
  }
  return FLOE_OK;
}

static const optimizer descent = {descend, 1, 2};
static const optimizer momentum = {accelerate, 2, 3};
static const optimizer keras_momentum = {accelerate_as_keras, 2, 3};
static const optimizer adam = {adapt, 3, 9};

const floe_op floe_training_ops[] = {
    {"ApplyGradientDescent", NULL, apply, FLOE_OP_WRITES, fields, NULL, &descent},
    {"ApplyMomentum", NULL, apply, FLOE_OP_WRITES, fields, NULL, &momentum},
    {"ApplyAdam", NULL, apply, FLOE_OP_WRITES, fields, NULL, &adam},
    {"ResourceApplyGradientDescent", NULL, apply, FLOE_OP_WRITES, fields, NULL, &descent},
    {"ResourceApplyMomentum", NULL, apply, FLOE_OP_WRITES, fields, NULL, &momentum},
    {"ResourceApplyKerasMomentum", NULL, apply, FLOE_OP_WRITES, fields, NULL, &keras_momentum},
    {"ResourceApplyAdam", NULL, apply, FLOE_OP_WRITES, fields, NULL, &adam},
    {0},
};
