// Matrix products as three plain loops, for the types that have no microkernel, such as complex
// numbers and narrow integers, and for matrices that are too small to gain by one.

#pragma once

#include "kernels/gemm/gemm.h"

// As floe_gemm_run_batch, with no epilogue and no packed weights.
FLOE_MUST_USE floe_status floe_gemm_run_plainly(const floe_machine *machine, floe_dtype dtype,
                                                const floe_gemm *gemm,
                                                const floe_gemm_offsets *offsets, int64_t count);

// Adds `count` elements of a type of FLOE_NUMBER_TYPES to those of `sums`.
typedef void floe_accumulator(void *restrict sums, const void *restrict terms, int64_t count);
floe_accumulator *floe_accumulator_of(floe_dtype dtype);
