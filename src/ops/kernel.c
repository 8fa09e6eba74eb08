// What happens around every evaluation, so that no op repeats it.

#include "ops/kernel.h"

#include <assert.h>

#include "ops/call.h"
#include "tensor/convert.h"

#define EFFECTS (FLOE_OP_READS | FLOE_OP_WRITES | FLOE_OP_RANDOM | FLOE_OP_CHECKS)

static bool is_16_bit_float(floe_dtype dtype) {
  return dtype == FLOE_FLOAT16 || dtype == FLOE_BFLOAT16;
}

// Lends the call a tensor in place of an operand.
static floe_status substitute(floe_call *call, int operand, floe_tensor *tensor) {
  call->in[operand] = tensor;
  // The op may not take the substitute over, since the scratch arena owns it.
  if (operand < 64) {
    call->dying &= ~(UINT64_C(1) << operand);
  }
  return floe_arena_own(floe_call_scratch(call), tensor, floe_tensor_disown);
}

// A reference travels as its variable's handle, and is read by the op that wants its value.
static floe_status resolve_reference(floe_call *call, int operand) {
  floe_dtype wanted = call->kernel->in_types[operand];
  if (call->in[operand]->dtype == FLOE_RESOURCE) {
    if (floe_dtype_is_reference(wanted) ||
        (operand == 0 && (call->kernel->op->traits & FLOE_OP_ALIASES))) {
      return FLOE_OK;
    }
    floe_variable *variable;
    floe_tensor *value;
    FLOE_TRY(floe_call_object(call, operand, &floe_variable_class, &variable));
    FLOE_TRY(floe_variable_read(variable, &value));
    FLOE_TRY(substitute(call, operand, value));
  }
  FLOE_REQUIRE(call->in[operand]->dtype == wanted, "input %d is %s, not %s%s", operand,
               floe_dtype_name(call->in[operand]->dtype),
               floe_dtype_is_reference(wanted) ? "a reference to " : "", floe_dtype_name(wanted));
  return FLOE_OK;
}

static floe_status widen(floe_call *call) {
  for (int i = 0; i < call->in_count; i++) {
    if (is_16_bit_float(call->in[i]->dtype)) {
      floe_tensor *wide;
      FLOE_TRY(floe_tensor_convert(call->in[i], FLOE_FLOAT32, &wide));
      FLOE_TRY(substitute(call, i, wide));
    }
  }
  floe_dtype *types;
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), types, (size_t)call->out_count));
  for (int i = 0; i < call->out_count; i++) {
    types[i] = is_16_bit_float(call->out_types[i]) ? FLOE_FLOAT32 : call->out_types[i];
  }
  call->out_types = types;
  return FLOE_OK;
}

// A lazy op that moves no elements only passes its operands on, or measures them.
static bool reads_elements(const floe_op *op) {
  return !(op->traits & FLOE_OP_LAZY) || (op->traits & FLOE_OP_MOVES);
}

size_t floe_op_expansion(const floe_op *op, const floe_tensor *operand) {
  bool expands = floe_tensor_repeated(operand) && !floe_tensor_is_loaded(operand);
  return expands && reads_elements(op) ? floe_tensor_size(operand) : 0;
}

// Takes the cost of reading the operand from what a bounded context has left.
static floe_status charge_operand(const floe_call *call, const floe_tensor *operand) {
  const floe_op *op = call->kernel->op;
  if (!reads_elements(op)) {
    return FLOE_OK;
  }
  bool has_text = operand->dtype == FLOE_STRING && floe_tensor_is_loaded(operand) && operand->data;
  size_t work = has_text ? floe_tensor_stored_size(operand) : (size_t)FLOE_MAX(operand->count, 0);
  return floe_context_spend(call->context, floe_op_expansion(op, operand), (double)work);
}

static floe_status load_operands(floe_call *call) {
  const floe_kernel *kernel = call->kernel;
  for (int i = 0; i < call->in_count; i++) {
    if (call->in[i]->dtype != kernel->in_types[i]) {
      FLOE_TRY(resolve_reference(call, i));
    }
    if (floe_context_is_bounded(call->context)) {
      FLOE_TRY(charge_operand(call, call->in[i]));
    }
    if (!(kernel->op->traits & FLOE_OP_LAZY)) {
      FLOE_TRY(floe_tensor_load(call->in[i]));
    }
  }
  return kernel->widens ? widen(call) : FLOE_OK;
}

// Makes result 0 of an operand that nothing needs afterwards, if one has its type and shape.
static bool reuse_operand(floe_call *call) {
  for (int i = 0; call->dying && i < call->in_count; i++) {
    floe_tensor *operand = call->in[i];
    if (floe_call_owns(call, i) && floe_tensor_is_plain(operand) &&
        operand->dtype == call->out_types[0] && operand->dtype != FLOE_STRING &&
        floe_shape_equal(&operand->shape, &call->shapes[0])) {
      floe_call_forward(call, 0, operand);
      return true;
    }
  }
  return false;
}

// Allocates the results whose shapes the rule gave. An op has no work if it has no effects and all
// its results are empty.
static floe_status allocate_results(floe_call *call, bool *has_work) {
  unsigned traits = call->kernel->op->traits;
  *has_work = (traits & EFFECTS) || !call->out_count;
  for (int i = 0; i < call->out_count; i++) {
    if (!floe_shape_is_known(&call->shapes[i]) || !floe_dtype_size(call->out_types[i])) {
      *has_work = true;
      continue;
    }
    if (i > 0 || !(traits & FLOE_OP_IN_PLACE) || !reuse_operand(call)) {
      FLOE_TRY(floe_call_allocate(call, i, &call->shapes[i]));
    }
    *has_work |= call->out[i]->count > 0;
  }
  return FLOE_OK;
}

// Copies the text of new strings out of scratch memory, and narrows what was computed as float32.
static floe_status finish_results(floe_call *call) {
  for (int i = 0; i < call->out_count; i++) {
    floe_tensor *result = call->out[i];
    if (!result) {
      continue;
    }
    assert(result->shape.rank >= 0 && result->count >= 0);
    // Text that is sealed already was forwarded; a fresh tensor owns none.
    if (result->dtype == FLOE_STRING && !result->object) {
      if (floe_context_is_bounded(call->context) && floe_tensor_is_plain(result)) {
        FLOE_TRY(floe_context_spend(call->context, floe_tensor_stored_size(result), 0));
      }
      FLOE_TRY(floe_tensor_seal(result));
    } else if (call->kernel->widens && is_16_bit_float(call->kernel->out_types[i])) {
      FLOE_TRY(floe_tensor_convert(result, call->kernel->out_types[i], &call->out[i]));
      floe_pool_release(&call->context->pool, result);
    }
  }
  return FLOE_OK;
}

static floe_status run_shape_rule(floe_call *call) {
  for (int i = 0; i < call->out_count; i++) {
    call->shapes[i].rank = FLOE_UNKNOWN;
  }
  return call->kernel->op->shape(call);
}

// Takes the op's floating-point operations from what a bounded context has left.
static floe_status charge_flops(const floe_call *call) {
  const floe_op *op = call->kernel->op;
  if (!op->flops || !floe_context_is_bounded(call->context)) {
    return FLOE_OK;
  }
  return floe_context_spend(call->context, 0, op->flops(call));
}

// Operations are counted from the result. An op that makes its own can be charged only afterwards.
static floe_status charge_and_evaluate(floe_call *call) {
  const floe_op *op = call->kernel->op;
  if (call->out_count && call->out[0]) {
    FLOE_TRY(charge_flops(call));
    return op->evaluate(call);
  }
  FLOE_TRY(op->evaluate(call));
  return charge_flops(call);
}

static floe_status evaluate(floe_call *call) {
  const floe_op *op = call->kernel->op;
  if (!op->evaluate) {
    return floe_fail(FLOE_UNSUPPORTED, "floe cannot run this op");
  }
  FLOE_TRY(load_operands(call));
  floe_shape few[4];
  bool has_work = true;
  if (op->shape) {
    call->shapes = few;
    if (call->out_count > (int)FLOE_COUNT(few)) {
      FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), call->shapes, (size_t)call->out_count));
    }
    FLOE_TRY(run_shape_rule(call));
    if (!(op->traits & FLOE_OP_OWN_RESULTS)) {
      FLOE_TRY(allocate_results(call, &has_work));
    }
  }
  if (has_work) {
    FLOE_TRY(charge_and_evaluate(call));
  }
  call->shapes = NULL;
  return finish_results(call);
}

static floe_call start_call(const floe_kernel *kernel, floe_context *context, floe_tensor **in) {
  return (floe_call){
      .kernel = kernel,
      .context = context,
      .attrs = kernel->attrs,
      .in = in,
      .in_count = kernel->in_count,
      .out_count = kernel->out_count,
      .out_types = kernel->out_types,
  };
}

static __attribute__((noinline)) floe_status run_in_full(const floe_kernel *kernel,
                                                         floe_context *context, floe_tensor **in,
                                                         uint64_t dying, floe_tensor **out) {
  floe_call call = start_call(kernel, context, in);
  call.out = out;
  call.dying = dying;
  floe_arena mark = context->scratch;
  floe_status status = evaluate(&call);
  floe_arena_rewind(&context->scratch, &mark);
  for (int i = 0; status && i < kernel->out_count; i++) {
    floe_tensor_clear(&out[i]);
  }
  if (status && context->scratch.room && !context->scratch_left) {
    floe_status_free(status);
    context->scratch_left = FLOE_MAX_SCRATCH_BYTES;
    return floe_fail(FLOE_LIMIT, "its scratch memory is past the limit of %" PRId64 " MiB",
                     FLOE_MAX_SCRATCH_BYTES >> 20);
  }
  return status;
}

floe_status floe_kernel_run(const floe_kernel *kernel, floe_context *context, floe_tensor **in,
                            uint64_t dying, floe_tensor **out) {
  return kernel->shortcut && kernel->shortcut(kernel, context, in, out)
             ? FLOE_OK
             : run_in_full(kernel, context, in, dying, out);
}

floe_status floe_kernel_infer(const floe_kernel *kernel, floe_context *context, floe_tensor **in,
                              floe_shape *shapes) {
  floe_call call = start_call(kernel, context, in);
  call.shapes = shapes;
  call.is_inference = true;
  bool can_infer = kernel->op->shape != NULL;
  for (int i = 0; i < kernel->in_count; i++) {
    can_infer &= in[i]->shape.rank >= 0 || (kernel->op->traits & FLOE_OP_ANY_RANK);
  }
  floe_arena mark = context->scratch;
  floe_status status = can_infer ? run_shape_rule(&call) : FLOE_OK;
  floe_arena_rewind(&context->scratch, &mark);
  for (int i = 0; (status || !can_infer) && i < kernel->out_count; i++) {
    shapes[i].rank = FLOE_UNKNOWN;
  }
  return status;
}
