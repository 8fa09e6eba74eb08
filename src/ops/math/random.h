// Making a random op repeat itself.

#pragma once

#include "ops/op.h"

// A copy, in `arena`, of the kernel of an op with FLOE_OP_RANDOM. Its numbers start anew, and
// follow from `seed`, which must not be 0, and from the op's own seeds.
FLOE_MUST_USE floe_status floe_random_kernel_seed(const floe_kernel *kernel, uint64_t seed,
                                                  floe_arena *arena, floe_kernel **seeded);
