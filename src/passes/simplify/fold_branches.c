// Decides an If or a Case whose selector is constant, and a While whose condition is never true.
//
//   y = If(Const(true), x) {then: Neg, else: Abs}   =>   y = Neg(x)
//
// Needs: nodes that own their functions, as `inline` leaves them.

#include "passes/pass.h"
#include "rewrite/caller_edit.h"
#include "rewrite/peephole.h"
#include "tensor/deferred.h"

// The function that the selector picks, or FLOE_UNKNOWN.
static floe_status pick(const floe_node *node, int *index) {
  floe_tensor *selector = floe_value_constant(floe_node_input(node, 0));
  int count = floe_caller_count(node);
  *index = FLOE_UNKNOWN;
  if (selector && !floe_node_attr(node, "branches")) {
    bool is_true;
    FLOE_TRY(floe_tensor_truth(selector, &is_true));
    *index = !is_true;
  } else if (selector && selector->shape.rank == 0) {
    FLOE_TRY(floe_tensor_load(selector));
    int64_t wanted = floe_tensor_integer(selector, 0);
    *index = wanted >= 0 && wanted < count ? (int)wanted : count - 1;
  }
  return FLOE_OK;
}

static floe_status fold_branch(floe_arena *arena, floe_node *node, floe_nodes *callers) {
  int index;
  bool is_done;
  FLOE_TRY(floe_status_forgive(pick(node, &index)));
  if (index == FLOE_UNKNOWN) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_node_share_controls(node, floe_node_input(node, 0)->node));
  FLOE_TRY(floe_node_unique_controls(node));
  return floe_caller_inline(node, floe_caller_body(node, index)->function, 1, arena, callers,
                            &is_done);
}

static floe_status fold_loop(floe_arena *arena, floe_node *node) {
  const floe_node *returns = floe_caller_body(node, 0)->returns;
  floe_tensor *condition = floe_value_constant(floe_node_input(returns, 0));
  bool is_true = true;
  // The condition runs once, so it must do nothing else.
  if (condition && !returns->control_count && !floe_node_input(returns, 0)->node->control_count) {
    FLOE_TRY(floe_status_forgive(floe_tensor_truth(condition, &is_true)));
  }
  if (is_true) {
    return FLOE_OK;
  }
  floe_values operands = {0};
  for (int i = 0; i < node->input_count; i++) {
    FLOE_TRY(FLOE_PUSH(arena, &operands, floe_node_input(node, i)));
  }
  return operands.count ? floe_node_become_identities(node, operands)
                        : floe_node_become(node, &(floe_node_spec){"NoOp"});
}

static floe_status fold_in_graph(floe_compilation *compilation, floe_graph *graph) {
  floe_arena *arena = &compilation->scratch;
  floe_nodes callers = {0};
  FLOE_EACH_NODE (node, graph) {
    if (floe_node_call_form(node)) {
      FLOE_TRY(FLOE_PUSH(arena, &callers, node));
    }
  }
  for (size_t i = 0; i < callers.count; i++) {
    floe_node *node = callers.items[i];
    floe_call_form form =
        floe_caller_owns(node) && !node->is_fed ? floe_node_call_form(node) : FLOE_CALLS_NOTHING;
    if (form == FLOE_CALLS_BRANCH) {
      FLOE_TRY(fold_branch(arena, node, &callers));
    }
    if (form == FLOE_CALLS_LOOP) {
      FLOE_TRY(fold_loop(arena, node));
    }
  }
  return FLOE_OK;
}

floe_status floe_fold_branches(floe_compilation *compilation) {
  return compilation->module->functions.count ? floe_each_graph(compilation, fold_in_graph)
                                              : FLOE_OK;
}
