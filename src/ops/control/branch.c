// TF1's control flow. The runtime moves values between frames and iterations itself, and picks a
// Merge's live operand, so only the Switch has work to do here.

#include "ops/control/branch.h"

#include "ops/call.h"

#define ROUTES                                                                                     \
  (FLOE_OP_ALIASES | FLOE_OP_OWN_RESULTS | FLOE_OP_LAZY | FLOE_OP_ANY_TYPE | FLOE_OP_ANY_RANK)

static floe_status switch_shape(floe_call *call) {
  FLOE_TRY(floe_call_require_rank(call, 1, 0));
  for (int i = 0; i < call->out_count; i++) {
    call->shapes[i] = *floe_call_shape(call, 0);
  }
  return FLOE_OK;
}

// The other results stay dead. An index out of range picks the last.
static floe_status take_branch(floe_call *call) {
  FLOE_TRY(floe_tensor_load(call->in[1]));
  int64_t index = floe_tensor_integer(call->in[1], 0);
  bool is_in_range = index >= 0 && index < call->out_count;
  floe_call_forward(call, is_in_range ? (int)index : call->out_count - 1, call->in[0]);
  return FLOE_OK;
}

static floe_status merge_shape(floe_call *call) {
  call->shapes[0] = *floe_call_shape(call, 0);
  for (int i = 1; i < call->in_count; i++) {
    floe_shape_relax(&call->shapes[0], floe_call_shape(call, i));
  }
  call->shapes[1].rank = 0;
  return FLOE_OK;
}

static floe_status pass_on(floe_call *call) {
  floe_call_forward(call, 0, call->in[0]);
  return FLOE_OK;
}

// With all operands live, the first wins.
static floe_status merge(floe_call *call) {
  FLOE_TRY(floe_call_allocate(call, 1, FLOE_SCALAR));
  *(int32_t *)call->out[1]->data = 0;
  return pass_on(call);
}

static floe_status trigger(floe_call *call) {
  (void)call;
  return FLOE_OK;
}

#define ROLE(role)                                                                                 \
  .variant = &(const floe_flow_role) {                                                             \
    role                                                                                           \
  }

const floe_op floe_branch_ops[] = {
    {"Switch", switch_shape, take_branch, ROUTES, ROLE(FLOE_FLOW_SWITCH)},
    {"RefSwitch", switch_shape, take_branch, ROUTES, ROLE(FLOE_FLOW_SWITCH)},
    {"_SwitchN", switch_shape, take_branch, ROUTES, ROLE(FLOE_FLOW_SWITCH)},
    {"Merge", merge_shape, merge, ROUTES, ROLE(FLOE_FLOW_MERGE)},
    {"RefMerge", merge_shape, merge, ROUTES, ROLE(FLOE_FLOW_MERGE)},
    {"Enter", floe_shape_of_first, pass_on, ROUTES, ROLE(FLOE_FLOW_ENTER)},
    {"RefEnter", floe_shape_of_first, pass_on, ROUTES, ROLE(FLOE_FLOW_ENTER)},
    {"Exit", floe_shape_of_first, pass_on, ROUTES, ROLE(FLOE_FLOW_EXIT)},
    {"RefExit", floe_shape_of_first, pass_on, ROUTES, ROLE(FLOE_FLOW_EXIT)},
    {"NextIteration", floe_shape_of_first, pass_on, ROUTES, ROLE(FLOE_FLOW_NEXT)},
    {"RefNextIteration", floe_shape_of_first, pass_on, ROUTES, ROLE(FLOE_FLOW_NEXT)},
    {"LoopCond", floe_shape_of_first, pass_on, ROUTES, ROLE(FLOE_FLOW_CONDITION)},
    {"ControlTrigger", NULL, trigger, ROUTES, ROLE(FLOE_FLOW_TRIGGER)},
    {0},
};

floe_flow_role floe_node_flow_role(const floe_node *node) {
  const floe_op *op = floe_op_of(node);
  bool is_here = (uintptr_t)op - (uintptr_t)floe_branch_ops < sizeof floe_branch_ops;
  return is_here ? *(const floe_flow_role *)op->variant : FLOE_FLOW_NONE;
}
