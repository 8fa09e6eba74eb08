// Products of matrices of any number type.

#pragma once

#include "kernels/gemm/gemm.h"

// As floe_gemm_run_batch, where the pointers of `gemm` lead to elements of `dtype`, a type of
// FLOE_NUMBER_TYPES. Only float32 may have an epilogue or packed weights.
FLOE_MUST_USE floe_status floe_gemm_run_generic(const floe_machine *machine, floe_dtype dtype,
                                                const floe_gemm *gemm,
                                                const floe_gemm_offsets *offsets, int64_t count);

// Adds `count` elements of a type of FLOE_NUMBER_TYPES to those of `sums`.
typedef void floe_accumulator(void *restrict sums, const void *restrict terms, int64_t count);
floe_accumulator *floe_accumulator_of(floe_dtype dtype);

// The loops in generic_tuned.c.

// Rows [first, end) of one product. There is one for some of the types.
typedef void floe_rows_product(const floe_gemm *gemm, int64_t first, int64_t end);
typedef floe_rows_product *const floe_rows_products[FLOE_DTYPE_COUNT];
FLOE_DECLARE_TUNED(floe_rows_products, floe_tiled_products);

// Subtracts from a row `count` others, which lie `stride` apart, each times its factor.
typedef void floe_row_subtraction(double *row, int64_t length, const double *others, int64_t stride,
                                  const double *factors, int64_t count);
FLOE_DECLARE_TUNED(floe_row_subtraction, floe_subtract_rows);
