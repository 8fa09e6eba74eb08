// The element types of 8 bits and less that only Cast computes with: 8-bit floats, and 4-bit
// integers, of which each has a byte to itself.

#pragma once

#include "tensor/tensor.h"

static inline bool floe_dtype_is_float8(floe_dtype dtype) {
  return dtype == FLOE_FLOAT8_E5M2 || dtype == FLOE_FLOAT8_E4M3FN;
}

static inline bool floe_dtype_is_int4(floe_dtype dtype) {
  return dtype == FLOE_INT4 || dtype == FLOE_UINT4;
}

// The largest finite value of an 8-bit float.
double floe_float8_largest(floe_dtype dtype);

// Rounds to the nearest, ties to even. What is too large becomes infinite, or NaN in E4M3FN, which
// has no infinity.
uint8_t floe_float8_from_double(floe_dtype dtype, double number);

// A loaded tensor of a small type as one of float32 or int8.
FLOE_MUST_USE floe_status floe_tensor_unpack(const floe_tensor *small, floe_tensor **ordinary);

// Fills a tensor of a small type from a loaded one of any ordinary type. 4-bit integers wrap.
void floe_tensor_pack(floe_tensor *small, const floe_tensor *ordinary);
