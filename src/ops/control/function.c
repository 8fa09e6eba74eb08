// Calls, and TF2's control flow.

#include "ops/control/function.h"

#include "ops/call.h"
#include "tensor/convert.h"

#define CALLS (FLOE_OP_OWN_RESULTS | FLOE_OP_LAZY | FLOE_OP_ANY_TYPE)

typedef struct {
  floe_callees f; // First, where a direct call's function goes.
  floe_callees then_branch;
  floe_callees else_branch;
  floe_callees branches;
  floe_callees cond;
  floe_callees body;
} function_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(function_attrs, f),
                                         FLOE_FIELD(function_attrs, then_branch),
                                         FLOE_FIELD(function_attrs, else_branch),
                                         FLOE_FIELD(function_attrs, branches),
                                         FLOE_FIELD(function_attrs, cond),
                                         FLOE_FIELD(function_attrs, body),
                                         {0}};

static floe_status check_arity(floe_callees callees, int arguments, int results) {
  for (int64_t i = 0; i < callees.count; i++) {
    const floe_op_def *def = &callees.items[i]->function->def;
    FLOE_REQUIRE(def->inputs.count == (size_t)arguments && def->outputs.count == (size_t)results,
                 "function '%s' maps %zu tensors to %zu, where %d to %d are needed", def->name,
                 def->inputs.count, def->outputs.count, arguments, results);
  }
  return FLOE_OK;
}

static floe_status prepare(floe_kernel *kernel) {
  const function_attrs *attrs = kernel->attrs;
  FLOE_TRY(check_arity(attrs->f, kernel->in_count, kernel->out_count));
  FLOE_TRY(check_arity(attrs->then_branch, kernel->in_count - 1, kernel->out_count));
  FLOE_TRY(check_arity(attrs->else_branch, kernel->in_count - 1, kernel->out_count));
  FLOE_TRY(check_arity(attrs->branches, kernel->in_count - 1, kernel->out_count));
  FLOE_TRY(check_arity(attrs->cond, kernel->in_count, 1));
  return check_arity(attrs->body, kernel->in_count, kernel->out_count);
}

floe_status floe_call_lending(floe_call *call, const floe_callee *callee, floe_tensor **tensors,
                              floe_tensor **results) {
  floe_tensor **arguments;
  size_t count = callee->function->def.inputs.count;
  floe_arena mark = *floe_call_scratch(call);
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), arguments, count));
  for (size_t i = 0; i < count; i++) {
    arguments[i] = floe_tensor_retain(tensors[i]);
  }
  floe_status status = callee->call(callee, call->context, arguments, results);
  floe_arena_rewind(floe_call_scratch(call), &mark);
  return status;
}

static floe_status call_once(floe_call *call) {
  return floe_call_lending(call, ((const function_attrs *)call->attrs)->f.items[0], call->in,
                           call->out);
}

// A scalar is true unless it is zero or the empty string. Any other tensor is unless it is empty.
floe_status floe_tensor_truth(floe_tensor *tensor, bool *is_true) {
  FLOE_TRY(floe_tensor_load(tensor));
  if (tensor->shape.rank > 0) {
    *is_true = tensor->count > 0;
  } else if (tensor->dtype == FLOE_BOOL) {
    *is_true = *(const bool *)tensor->data;
  } else if (tensor->dtype == FLOE_STRING) {
    *is_true = ((const floe_bytes *)tensor->data)->size > 0;
  } else {
    FLOE_REQUIRE(floe_dtype_converts(tensor->dtype), "a %s is neither true nor false",
                 floe_dtype_name(tensor->dtype));
    *is_true = floe_tensor_number(tensor, 0) != 0;
  }
  return FLOE_OK;
}

static floe_status call_if(floe_call *call) {
  const function_attrs *attrs = call->attrs;
  bool is_true;
  FLOE_TRY(floe_tensor_truth(call->in[0], &is_true));
  floe_callees branch = is_true ? attrs->then_branch : attrs->else_branch;
  return floe_call_lending(call, branch.items[0], call->in + 1, call->out);
}

static floe_status call_case(floe_call *call) {
  floe_callees branches = ((const function_attrs *)call->attrs)->branches;
  int64_t index;
  FLOE_TRY(floe_call_require_rank(call, 0, 0));
  FLOE_TRY(floe_call_int(call, 0, &index, NULL));
  index = index >= 0 && index < branches.count ? index : branches.count - 1;
  return floe_call_lending(call, branches.items[index], call->in + 1, call->out);
}

static floe_status call_while(floe_call *call) {
  const function_attrs *attrs = call->attrs;
  const floe_callee *body = attrs->body.items[0];
  for (int i = 0; i < call->out_count; i++) {
    floe_call_forward(call, i, call->in[i]);
  }
  return body->repeat(body, attrs->cond.items[0], call->context, call->out);
}

static floe_status to_bool(floe_call *call) {
  return floe_tensor_truth(call->in[0], call->out[0]->data);
}

const floe_op floe_function_ops[] = {
    {FLOE_DIRECT_CALL, NULL, call_once, CALLS, fields, prepare},
    {"PartitionedCall", NULL, call_once, CALLS, fields, prepare},
    {"StatefulPartitionedCall", NULL, call_once, CALLS, fields, prepare},
    {"BatchFunction", NULL, call_once, CALLS, fields, prepare},
    {"If", NULL, call_if, CALLS, fields, prepare},
    {"StatelessIf", NULL, call_if, CALLS, fields, prepare},
    {"Case", NULL, call_case, CALLS, fields, prepare},
    {"StatelessCase", NULL, call_case, CALLS, fields, prepare},
    {"While", NULL, call_while, CALLS, fields, prepare},
    {"StatelessWhile", NULL, call_while, CALLS, fields, prepare},
    {"ToBool", floe_shape_scalars, to_bool, FLOE_OP_ANY_RANK},
    {0},
};

floe_call_form floe_node_call_form(const floe_node *node) {
  const floe_op *op = floe_op_of(node);
  if (!op || op->fields != fields) {
    return FLOE_CALLS_NOTHING;
  }
  if (op->evaluate == call_once) {
    return FLOE_CALLS_ONCE;
  }
  return op->evaluate == call_while ? FLOE_CALLS_LOOP : FLOE_CALLS_BRANCH;
}
