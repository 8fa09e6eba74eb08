// One step of an optimizer: the Apply ops. Their first operands are variables: the weights, and
// then the optimizer's slots, which have the weights' shape. A gradient and scalar settings follow.
// The sparse forms have a gradient for only some rows, which an operand "indices" lists.
//
// A step copies the rows that it touches out of each variable, updates the copies, and stores them.
// So it never holds two locks.

#include <math.h>

#include "ops/array/region.h"
#include "ops/math/numbers.h"
#include "ops/state/update.h"
#include "tensor/convert.h"

#define MAX_OPERANDS 12

typedef struct {
  bool use_nesterov;
  bool update_slots;
  bool multiply_linear_by_lr;
  // Worked out by `prepare`.
  int variable_count;
  int gradient;                 // The operand.
  int indices;                  // Likewise, or 0 for a dense step.
  size_t members[MAX_OPERANDS]; // For each operand, its offset in an `element`.
} optimizer_attrs;

static const floe_attr_field fields[] = {
    FLOE_FIELD(optimizer_attrs, use_nesterov),
    FLOE_FIELD(optimizer_attrs, update_slots),
    FLOE_FIELD(optimizer_attrs, multiply_linear_by_lr),
    {0},
};

// The operands of all optimizers, by the names in TensorFlow's signatures.
// clang-format off
#define OPERANDS(X)                                                                                \
  X(var) X(grad) X(delta) X(accum) X(accum_update) X(linear) X(m) X(v) X(vhat) X(mg) X(ms)         \
  X(mom) X(gradient_accumulator) X(gradient_squared_accumulator) X(lr) X(alpha) X(momentum)        \
  X(rho) X(beta) X(beta1) X(beta2) X(beta1_power) X(beta2_power) X(epsilon) X(l1) X(l2)            \
  X(l2_shrinkage) X(lr_power) X(logbase) X(sign_decay) X(global_step) X(indices)
// clang-format on

// One weight with its slots and its gradient, and the settings. What an op lacks is 0.
typedef struct {
#define DECLARE(name) double name;
  OPERANDS(DECLARE)
} element;

static const struct {
  const char *name;
  size_t offset;
} element_members[] = {
#define DESCRIBE(name) {#name, offsetof(element, name)},
    OPERANDS(DESCRIBE)};

// The `variant` of these ops.
typedef struct {
  void (*step)(element *x, const optimizer_attrs *attrs);
} optimizer;

static double sign(double x) {
  return x == 0 ? 0 : copysign(1, x);
}

// Moves `x` toward 0 by `amount`, and no further: what an L1 penalty does.
static double shrink(double x, double amount) {
  return sign(x) * fmax(fabs(x) - amount, 0);
}

static void proximal_step(element *x, double rate, double gradient) {
  x->var = shrink(x->var - rate * gradient, rate * x->l1) / (1 + rate * x->l2);
}

static void gradient_descent(element *x, const optimizer_attrs *attrs) {
  (void)attrs;
  x->var -= x->alpha * x->delta;
}

static void proximal_gradient_descent(element *x, const optimizer_attrs *attrs) {
  proximal_step(x, x->alpha, attrs->indices ? x->grad : x->delta);
}

static void momentum(element *x, const optimizer_attrs *attrs) {
  x->accum = x->accum * x->momentum + x->grad;
  x->var -= x->lr * (attrs->use_nesterov ? x->grad + x->accum * x->momentum : x->accum);
}

static void keras_momentum(element *x, const optimizer_attrs *attrs) {
  x->accum = x->accum * x->momentum - x->grad * x->lr;
  x->var += attrs->use_nesterov ? x->accum * x->momentum - x->grad * x->lr : x->accum;
}

// Updates Adam's two averages, and returns its learning rate for this step.
static double update_moments(element *x) {
  x->m += (x->grad - x->m) * (1 - x->beta1);
  x->v += (x->grad * x->grad - x->v) * (1 - x->beta2);
  return x->lr * sqrt(1 - x->beta2_power) / (1 - x->beta1_power);
}

static void adam(element *x, const optimizer_attrs *attrs) {
  double rate = update_moments(x);
  double direction = attrs->use_nesterov ? x->grad * (1 - x->beta1) + x->beta1 * x->m : x->m;
  x->var -= rate * direction / (sqrt(x->v) + x->epsilon);
}

static void amsgrad(element *x, const optimizer_attrs *attrs) {
  (void)attrs;
  double rate = update_moments(x);
  x->vhat = fmax(x->vhat, x->v);
  x->var -= rate * x->m / (sqrt(x->vhat) + x->epsilon);
}

static void adamax(element *x, const optimizer_attrs *attrs) {
  (void)attrs;
  x->m += (x->grad - x->m) * (1 - x->beta1);
  x->v = fmax(x->beta2 * x->v, fabs(x->grad));
  x->var -= x->lr / (1 - x->beta1_power) * x->m / (x->v + x->epsilon);
}

static void adagrad(element *x, const optimizer_attrs *attrs) {
  if (attrs->update_slots) {
    x->accum += x->grad * x->grad;
  }
  x->var -= x->lr * x->grad / (sqrt(x->accum) + x->epsilon);
}

static void proximal_adagrad(element *x, const optimizer_attrs *attrs) {
  (void)attrs;
  x->accum += x->grad * x->grad;
  proximal_step(x, x->lr / sqrt(x->accum), x->grad);
}

static void adagrad_dual_averaging(element *x, const optimizer_attrs *attrs) {
  (void)attrs;
  x->gradient_accumulator += x->grad;
  x->gradient_squared_accumulator += x->grad * x->grad;
  x->var = -x->lr * shrink(x->gradient_accumulator, x->l1 * x->global_step) /
           (x->l2 * x->global_step * x->lr + sqrt(x->gradient_squared_accumulator));
}

static void adadelta(element *x, const optimizer_attrs *attrs) {
  (void)attrs;
  x->accum = x->rho * x->accum + (1 - x->rho) * x->grad * x->grad;
  double update = sqrt(x->accum_update + x->epsilon) / sqrt(x->accum + x->epsilon) * x->grad;
  x->accum_update = x->rho * x->accum_update + (1 - x->rho) * update * update;
  x->var -= x->lr * update;
}

static void rms_prop(element *x, const optimizer_attrs *attrs) {
  (void)attrs;
  x->ms += (x->grad * x->grad - x->ms) * (1 - x->rho);
  x->mom = x->mom * x->momentum + x->lr * x->grad / sqrt(x->ms - x->mg * x->mg + x->epsilon);
  x->var -= x->mom;
}

static void centered_rms_prop(element *x, const optimizer_attrs *attrs) {
  x->mg += (x->grad - x->mg) * (1 - x->rho);
  rms_prop(x, attrs);
}

// "Follow the regularized leader". The slot `linear` may be kept multiplied by the learning rate.
static void ftrl(element *x, const optimizer_attrs *attrs) {
  double scale = attrs->multiply_linear_by_lr ? x->lr : 1;
  double divisor = attrs->multiply_linear_by_lr ? 1 : x->lr;
  double old_root = pow(x->accum, -x->lr_power);
  x->accum += x->grad * x->grad;
  double new_root = pow(x->accum, -x->lr_power);
  x->linear +=
      scale * (x->grad + 2 * x->l2_shrinkage * x->var) - (new_root - old_root) / divisor * x->var;
  double excess = shrink(x->linear, scale * x->l1);
  x->var = excess == 0 ? 0 : -excess / (new_root / divisor + 2 * scale * x->l2);
}

// Updates the average gradient, and returns how far its sign agrees with this gradient's.
static double sign_agreement(element *x) {
  x->m = x->m * x->beta + x->grad * (1 - x->beta);
  return x->sign_decay * sign(x->grad) * sign(x->m);
}

static void add_sign(element *x, const optimizer_attrs *attrs) {
  (void)attrs;
  x->var -= x->lr * (x->alpha + sign_agreement(x)) * x->grad;
}

static void power_sign(element *x, const optimizer_attrs *attrs) {
  (void)attrs;
  x->var -= x->lr * exp(x->logbase * sign_agreement(x)) * x->grad;
}

static floe_status prepare_optimizer(floe_kernel *kernel) {
  optimizer_attrs *attrs = kernel->attrs;
  floe_arg_defs inputs = kernel->node->opcode->def->inputs;
  for (int i = 0; i < (int)inputs.count; i++) {
    const floe_arg_def *input = &inputs.items[i];
    for (size_t k = 0; k < FLOE_COUNT(element_members); k++) {
      if (floe_text_equal(input->name, element_members[k].name)) {
        attrs->members[i] = element_members[k].offset;
      }
    }
    if (input->is_ref || input->type == FLOE_RESOURCE) {
      attrs->variable_count++;
    } else if (floe_text_equal(input->name, "grad") || floe_text_equal(input->name, "delta")) {
      attrs->gradient = i;
    } else if (floe_text_equal(input->name, "indices")) {
      attrs->indices = i;
    }
  }
  floe_dtype dtype = kernel->in_types[attrs->gradient];
  return floe_dtype_is(dtype, FLOE_KIND_FLOAT) ? FLOE_OK : floe_fail_type(dtype);
}

static double *member_for(element *x, const optimizer_attrs *attrs, int operand) {
  return (double *)((char *)x + attrs->members[operand]);
}

// The part of one variable that a step touches. A dense step takes all of it as a single row.
typedef struct {
  floe_ints rows; // In rising order, and none twice.
  int64_t width;
  double *numbers;
} touched_rows;

static floe_status check_variable(const floe_call *call, const floe_tensor *value, floe_ints rows) {
  const optimizer_attrs *attrs = call->attrs;
  floe_shape expected = *floe_call_shape(call, attrs->gradient);
  if (attrs->indices) {
    expected.dims[0] = FLOE_UNKNOWN;
  }
  FLOE_REQUIRE(floe_shape_compatible(&value->shape, &expected),
               "a variable has shape %s, its gradient %s", floe_shape_show(&value->shape).text,
               floe_shape_show(floe_call_shape(call, attrs->gradient)).text);
  return attrs->indices ? floe_check_indices(rows, value->shape.dims[0]) : FLOE_OK;
}

static floe_status load_rows(floe_call *call, floe_tensor *value, void *argument) {
  const touched_rows *part = argument;
  FLOE_TRY(check_variable(call, value, part->rows));
  for (int64_t i = 0; i < part->rows.count; i++) {
    floe_convert(FLOE_FLOAT64, part->numbers + i * part->width, value->dtype,
                 floe_element(value, part->rows.items[i] * part->width), part->width);
  }
  return FLOE_OK;
}

static floe_status store_rows(floe_call *call, floe_tensor *value, void *argument) {
  const touched_rows *part = argument;
  FLOE_TRY(check_variable(call, value, part->rows)); // Another thread may have assigned to it.
  for (int64_t i = 0; i < part->rows.count; i++) {
    floe_convert(value->dtype, floe_element(value, part->rows.items[i] * part->width), FLOE_FLOAT64,
                 part->numbers + i * part->width, part->width);
  }
  return FLOE_OK;
}

// The row of the variables that each row of the gradient is for.
static floe_status read_indices(const floe_call *call, floe_ints *indices) {
  static const int64_t only_row = 0;
  const optimizer_attrs *attrs = call->attrs;
  if (!attrs->indices) {
    *indices = (floe_ints){&only_row, 1};
    return FLOE_OK;
  }
  FLOE_TRY(floe_call_require_rank(call, attrs->indices, 1));
  FLOE_TRY(floe_call_ints(call, attrs->indices, indices));
  FLOE_REQUIRE(floe_operand_dim(call, attrs->gradient, 0) == indices->count,
               "the gradient must have a row for each of the %" PRId64 " indices", indices->count);
  return FLOE_OK;
}

static floe_status read_settings(const floe_call *call, element *x) {
  const optimizer_attrs *attrs = call->attrs;
  for (int i = attrs->variable_count; i < call->in_count; i++) {
    if (i != attrs->gradient && i != attrs->indices) {
      FLOE_TRY(floe_call_require_rank(call, i, 0));
      *member_for(x, attrs, i) = floe_tensor_number(call->in[i], 0);
    }
  }
  return FLOE_OK;
}

// Steps row `place` of the copies in `parts`.
static void step_row(const floe_call *call, element *x, const touched_rows *parts, int64_t place,
                     const double *gradient) {
  const optimizer_attrs *attrs = call->attrs;
  const optimizer *method = call->kernel->op->variant;
  for (int64_t i = 0, at = place * parts->width; i < parts->width; i++, at++) {
    for (int k = 0; k < attrs->variable_count; k++) {
      *member_for(x, attrs, k) = parts[k].numbers[at];
    }
    *member_for(x, attrs, attrs->gradient) = gradient[i];
    method->step(x, attrs);
    for (int k = 0; k < attrs->variable_count; k++) {
      parts[k].numbers[at] = *member_for(x, attrs, k);
    }
  }
}

static floe_status apply(floe_call *call) {
  const optimizer_attrs *attrs = call->attrs;
  const floe_tensor *gradient = call->in[attrs->gradient];
  element x = {0};
  floe_ints indices;
  floe_ints rows;
  const void *slopes;
  FLOE_TRY(read_settings(call, &x));
  FLOE_TRY(read_indices(call, &indices));
  FLOE_TRY(floe_call_distinct(call, indices, &rows));
  FLOE_TRY(floe_call_elements(call, gradient, FLOE_FLOAT64, &slopes));
  int64_t width = indices.count ? gradient->count / indices.count : 0;
  touched_rows parts[MAX_OPERANDS] = {0};
  for (int i = 0; i < attrs->variable_count; i++) {
    parts[i] = (touched_rows){rows, width};
    FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), parts[i].numbers, (size_t)(rows.count * width)));
    FLOE_TRY(floe_update_typed_variable(call, i, gradient->dtype, load_rows, &parts[i]));
  }
  // A row that is listed twice takes two steps.
  for (int64_t i = 0; i < indices.count; i++) {
    int64_t place = 0;
    FLOE_BISECT(place, rows.items, rows.count, item < indices.items[i])
    step_row(call, &x, parts, place, (const double *)slopes + i * width);
  }
  for (int i = 0; i < attrs->variable_count; i++) {
    FLOE_TRY(floe_update_typed_variable(call, i, gradient->dtype, store_rows, &parts[i]));
  }
  return FLOE_OK;
}

// clang-format off
#define STEP(name, step)                                                                           \
  {name, NULL, apply, FLOE_OP_WRITES, fields, prepare_optimizer, &(const optimizer){step}}
// For reference variables and for resources.
#define DENSE(name, step) STEP("Apply" name, step), STEP("ResourceApply" name, step)
#define DENSE_AND_SPARSE(name, step)                                                               \
  DENSE(name, step), STEP("SparseApply" name, step), STEP("ResourceSparseApply" name, step)
// clang-format on

const floe_op floe_training_ops[] = {
    DENSE("GradientDescent", gradient_descent),
    DENSE("Adam", adam),
    DENSE("AdaMax", adamax),
    DENSE("AddSign", add_sign),
    DENSE("PowerSign", power_sign),
    DENSE_AND_SPARSE("Momentum", momentum),
    DENSE_AND_SPARSE("Adadelta", adadelta),
    DENSE_AND_SPARSE("Adagrad", adagrad),
    DENSE_AND_SPARSE("AdagradV2", adagrad),
    DENSE_AND_SPARSE("AdagradDA", adagrad_dual_averaging),
    DENSE_AND_SPARSE("RMSProp", rms_prop),
    DENSE_AND_SPARSE("CenteredRMSProp", centered_rms_prop),
    DENSE_AND_SPARSE("Ftrl", ftrl),
    DENSE_AND_SPARSE("FtrlV2", ftrl),
    DENSE_AND_SPARSE("ProximalAdagrad", proximal_adagrad),
    DENSE_AND_SPARSE("ProximalGradientDescent", proximal_gradient_descent),
    STEP("ResourceApplyAdamWithAmsgrad", amsgrad),
    STEP("ResourceApplyKerasMomentum", keras_momentum),
    STEP("ResourceSparseApplyKerasMomentum", keras_momentum),
    {0},
};
