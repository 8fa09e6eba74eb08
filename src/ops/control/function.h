// The ops that run functions, and how their operands and results meet those of the functions.

#pragma once

#include "ir/node.h"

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
