// Scattering is the opposite of gathering: each update goes to the slice of a tensor that its index
// names, where it replaces the old values or is combined with them. The ops on tensors, on
// variables and on sparse tensors all scatter through this.

#pragma once

#include "ops/call.h"

typedef enum floe_combination {
  FLOE_COMBINE_REPLACE,
  FLOE_COMBINE_ADD,
  FLOE_COMBINE_SUBTRACT,
  FLOE_COMBINE_MULTIPLY,
  FLOE_COMBINE_DIVIDE,
  FLOE_COMBINE_MINIMUM,
  FLOE_COMBINE_MAXIMUM,
} floe_combination;

// The `variant` of an op that combines: FLOE_COMBINES(ADD).
#define FLOE_COMBINES(how)                                                                         \
  .variant = (const floe_combination[]) {                                                          \
    FLOE_COMBINE_##how                                                                             \
  }

static inline floe_combination floe_call_combination(const floe_call *call) {
  return *(const floe_combination *)call->kernel->op->variant;
}

// target[i] = target[i] `how` source[i].
FLOE_MUST_USE floe_status floe_combine(floe_combination how, floe_dtype dtype, void *target,
                                       const void *source, int64_t count);

// Combines slice i of `updates`, or its only element, into slice slices[i] of `target`, in order.
// A slice has `width` elements. Negative numbers are skipped, and the others must be in range.
FLOE_MUST_USE floe_status floe_scatter(floe_combination how, floe_tensor *target, floe_ints slices,
                                       int64_t width, const floe_tensor *updates);

// Both check the operand `indices` and the updates after it, and combine as the op's variant says.
// Indices select rows for the first, and are tuples for the second.
FLOE_MUST_USE floe_status floe_scatter_rows(const floe_call *call, int indices,
                                            floe_tensor *target);
FLOE_MUST_USE floe_status floe_scatter_tuples(const floe_call *call, int indices,
                                              floe_tensor *target);
