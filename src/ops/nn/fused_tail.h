// The `fused_ops` of the ops that Grappler makes from a product or a convolution and what follows
// it: a bias or a batch normalization, then perhaps an addition, then perhaps an activation. Their
// operands come after the first two.

#pragma once

#include "kernels/gemm/epilogue.h"
#include "ops/call.h"

// {0} is that of an op without any.
typedef struct floe_fused_tail {
  int vectors; // Operands with a value for each channel: 1 for a bias, 4 for a normalization.
  bool has_residual;
  bool has_elu; // Which no epilogue does.
  float epsilon;
  floe_epilogue epilogue; // Without its pointers.
} floe_fused_tail;

FLOE_MUST_USE floe_status floe_fused_tail_prepare(const floe_kernel *kernel, floe_fused_tail *tail);

// For the shape rule, after it has set the shape of result 0.
FLOE_MUST_USE floe_status floe_fused_tail_check(const floe_call *call, const floe_fused_tail *tail,
                                                int64_t channels);

// Valid during the call.
FLOE_MUST_USE floe_status floe_fused_tail_epilogue(const floe_call *call,
                                                   const floe_fused_tail *tail,
                                                   floe_epilogue *epilogue);

// Does to result 0 what the epilogue left undone.
void floe_fused_tail_finish(const floe_call *call, const floe_fused_tail *tail);
