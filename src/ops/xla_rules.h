// Where XLA computes an op differently from TensorFlow's CPU kernel, floe's op can do either. The
// pass `follow-xla` marks the nodes that XLA would have compiled. No file holds the mark.

#pragma once

#include "ops/op.h"

#define FLOE_XLA_RULES "_xla_rules"

// Looks among the node's attributes, so a fast path asks only once it has met a case that differs.
static inline bool floe_call_follows_xla(const floe_call *call) {
  return floe_node_flag(call->kernel->node, FLOE_XLA_RULES, false);
}
