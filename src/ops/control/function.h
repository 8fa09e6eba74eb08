// The ops that run functions, and how their operands and results meet those of the functions.

#pragma once

#include "ops/op.h"

typedef enum floe_call_form {
  FLOE_CALLS_NOTHING,
  // Operand i is argument i of "f", or of the function that the op names; likewise the results.
  FLOE_CALLS_ONCE,
  // Operand 0 picks one of "then_branch" and "else_branch", or of "branches". Operand i + 1 is its
  // argument i.
  FLOE_CALLS_BRANCH,
  // Operand i is argument i of "cond" and "body", result i of "body" and result i of the node.
  FLOE_CALLS_LOOP,
} floe_call_form;

floe_call_form floe_node_call_form(const floe_node *node);

// What a tensor means as the condition of an If or a While.
FLOE_MUST_USE floe_status floe_tensor_truth(floe_tensor *tensor, bool *is_true);

// Calls a function on tensors that the caller goes on holding. It owns `results` on success.
FLOE_MUST_USE floe_status floe_call_lending(floe_call *call, const floe_callee *callee,
                                            floe_tensor **tensors, floe_tensor **results);
