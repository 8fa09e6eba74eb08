// Products of matrices of any number type.

#pragma once

#include "kernels/gemm.h"

// As floe_gemm_run_batch, where the pointers of `gemm` lead to elements of `dtype`, a type of
// FLOE_NUMBER_TYPES. Only float32 may have an epilogue or packed weights.
FLOE_MUST_USE floe_status floe_multiply(const floe_machine *machine, floe_dtype dtype,
                                        const floe_gemm *gemm, const floe_gemm_offsets *offsets,
                                        int64_t count);

// Adds `count` elements of a type of FLOE_NUMBER_TYPES to those of `sums`.
typedef void floe_accumulator(void *restrict sums, const void *restrict terms, int64_t count);
floe_accumulator *floe_accumulator_of(floe_dtype dtype);
