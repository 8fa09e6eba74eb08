#include "ops/fused/tail.h"

#include "kernels/gemm/panel.h"
#include "kernels/math/elementwise.h"
#include "ops/array/reshape.h"

// The target shape and the residual are the last operands.
static int residual_operand(const floe_call *call) {
  return call->in_count - 1;
}

static int shape_operand(const floe_call *call, const floe_layer_tail *tail) {
  return call->in_count - 1 - (int)tail->has_residual;
}

// The axes come in rising order, and none is negative.
static floe_status squeeze(floe_ints axes, floe_shape *shape) {
  for (int64_t i = axes.count - 1; i >= 0; i--) {
    int64_t axis = axes.items[i];
    FLOE_REQUIRE(axis >= 0 && axis < shape->rank && floe_dim_compatible(shape->dims[axis], 1),
                 "axis %" PRId64 " of shape %s cannot be squeezed", axis,
                 floe_shape_show(shape).text);
    floe_shape_remove(shape, (int)axis);
  }
  return FLOE_OK;
}

static floe_status reshape(const floe_call *call, const floe_layer_tail *tail, floe_shape *shape) {
  FLOE_TRY(squeeze(tail->squeeze_dims, shape));
  if (!tail->has_shape) {
    return FLOE_OK;
  }
  floe_shape before = *shape;
  return floe_reshape_shape(call, &before, shape_operand(call, tail), shape);
}

floe_status floe_tail_prepare(const floe_kernel *kernel, const floe_layer_tail *tail,
                              floe_range_attrs input) {
  FLOE_TRY(floe_range_check(input, kernel->in_types[0], "input"));
  if (tail->has_residual) {
    FLOE_TRY(floe_range_check(tail->residual, kernel->in_types[kernel->in_count - 1], "residual"));
  }
  return floe_range_check(tail->output, kernel->out_types[0], "output");
}

floe_status floe_tail_shape(floe_call *call, const floe_layer_tail *tail) {
  floe_shape *shape = &call->shapes[0];
  FLOE_TRY(reshape(call, tail, shape));
  if (!tail->has_residual) {
    return FLOE_OK;
  }
  const floe_shape *residual = floe_call_shape(call, residual_operand(call));
  return tail->residual_broadcasts ? floe_shape_broadcast(shape, residual, shape)
                                   : floe_shape_merge(shape, residual);
}

// Whether the result may overwrite the residual, which has its shape.
static bool can_overwrite_residual(const floe_call *call) {
  const floe_tensor *residual = call->in[residual_operand(call)];
  bool is_read_otherwise = false;
  for (int i = 0; i < residual_operand(call); i++) {
    is_read_otherwise |= call->in[i] == residual;
  }
  return !is_read_otherwise && residual->dtype == call->out_types[0] &&
         floe_tensor_is_plain(residual) && floe_call_owns(call, residual_operand(call));
}

// A float32 tensor of this shape, for the rest of the call.
static floe_status make_floats(const floe_call *call, const floe_shape *shape,
                               floe_tensor **floats) {
  FLOE_TRY(floe_tensor_new(FLOE_FLOAT32, shape, floats));
  return floe_arena_own(floe_call_scratch(call), *floats, floe_tensor_disown);
}

static floe_status make_result(floe_call *call, const floe_layer_tail *tail,
                               const floe_shape *layer_shape, floe_layer_target *target) {
  target->epilogue.output_format = floe_format_of(call->out_types[0], tail->output);
  if (!tail->has_residual) {
    FLOE_TRY(floe_call_allocate(call, 0, &call->shapes[0]));
    target->tensor = call->out[0];
    return FLOE_OK;
  }
  floe_tensor *residual = call->in[residual_operand(call)];
  floe_shape shape = *layer_shape;
  FLOE_TRY(floe_tensor_load(residual));
  FLOE_TRY(reshape(call, tail, &shape));
  bool have_one_shape = floe_shape_equal(&shape, &residual->shape);
  if (have_one_shape && can_overwrite_residual(call)) {
    floe_call_forward(call, 0, residual);
  } else {
    FLOE_TRY(floe_call_allocate(call, 0, &call->shapes[0]));
  }
  target->tensor = call->out[0];
  if (have_one_shape) {
    target->epilogue.residual = residual->data;
    target->epilogue.residual_format = floe_format_of(residual->dtype, tail->residual);
    return FLOE_OK;
  }
  // The activation and the conversion have to wait for the residual.
  target->epilogue.activation = FLOE_ACTIVATION_NONE;
  target->epilogue.output_format = (floe_format){0};
  if (floe_shape_equal(&shape, &call->shapes[0]) && call->out_types[0] == FLOE_FLOAT32) {
    return FLOE_OK;
  }
  return make_floats(call, &shape, &target->tensor);
}

// In constant folding, the evaluator charges neither for the operands of a lazy op, nor in time for
// the work of one that makes its own result. This charges as if each result read all operands.
static floe_status pay_in_advance(const floe_call *call) {
  double elements = 0;
  for (int i = 0; i < call->in_count; i++) {
    const floe_tensor *operand = call->in[i];
    elements += (double)operand->count;
    if (!floe_tensor_is_loaded(operand)) {
      FLOE_TRY(floe_context_spend(call->context, floe_tensor_size(operand), 0));
    }
  }
  double results = (double)floe_shape_count(&call->shapes[0]);
  return floe_context_spend(call->context, 0, elements * results);
}

floe_status floe_tail_begin(floe_call *call, const floe_layer_tail *tail, const floe_layer *layer,
                            const floe_shape *shape, floe_layer_target *target) {
  if (floe_context_is_bounded(call->context)) {
    FLOE_TRY(pay_in_advance(call));
  }
  FLOE_TRY(floe_tensor_load(call->in[0]));
  FLOE_TRY(floe_layer_epilogue(call, layer, &target->epilogue));
  return make_result(call, tail, shape, target);
}

floe_status floe_tail_end(const floe_call *call, const floe_layer_tail *tail,
                          const floe_layer *layer, const floe_layer_target *target) {
  floe_tensor *result = call->out[0];
  if (!tail->has_residual || target->epilogue.residual || !result->count) {
    return FLOE_OK;
  }
  static const floe_instruction add = {FLOE_DO_ADD, {0, 1, FLOE_IMMEDIATE}};
  static const floe_dtype types[] = {FLOE_FLOAT32, FLOE_FLOAT32};
  const floe_machine *machine = floe_call_machine(call);
  floe_element_program_source source = {&add, 1, types, 2, types, &(int){2}, 1};
  floe_element_program program;
  floe_tensor *residual = call->in[residual_operand(call)];
  floe_tensor *terms[] = {target->tensor, residual};
  floe_tensor *sums = result;
  if (residual->dtype != FLOE_FLOAT32) {
    FLOE_TRY(make_floats(call, &residual->shape, &terms[1]));
    floe_convert_format(machine, (floe_format){0}, terms[1]->data,
                        floe_format_of(residual->dtype, tail->residual), residual->data,
                        residual->count);
  }
  if (result->dtype != FLOE_FLOAT32) {
    FLOE_TRY(make_floats(call, &result->shape, &sums));
  }
  FLOE_TRY(floe_element_program_compile(&source, machine->scratch, &program));
  FLOE_TRY(floe_element_program_run(&program, machine, terms, &sums));
  FLOE_PICK_TUNED(machine->isa, floe_apply_epilogue)
  (sums->data, sums->data, sums->count, &layer->epilogue);
  if (sums != result) {
    floe_convert_format(machine, floe_format_of(result->dtype, tail->output), result->data,
                        (floe_format){0}, sums->data, sums->count);
  }
  return FLOE_OK;
}
