// Evaluating one op.

#pragma once

#include "ops/context.h"

// Runs `node` on one borrowed tensor for each of its inputs. The context's environment brings the
// resource manager and the threads. On success the caller owns one tensor for each of the node's
// results, or NULL for one that is dead, as the branch that a Switch does not take. A NULL operand,
// an op that floe does not know and an error of the op are all failures that name the node.
FLOE_MUST_USE floe_status floe_evaluate(const floe_node *node, floe_context *context,
                                        floe_tensor *const *operands, floe_tensor **results);
