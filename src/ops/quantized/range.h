// A quantized tensor holds small integers, called codes, which stand for real numbers. Its range, a
// minimum and a maximum, is divided into equal steps, with one code for each.
//
// One code more or less changes all that follows, so each op must round exactly as in TensorFlow.
// That has two ways, one in double and one in single precision, and fuses no multiplication with an
// addition.

#pragma once

#include <math.h>

#include "ops/call.h"

typedef struct floe_range {
  float min;
  float max;
  int64_t lowest; // Code.
  int64_t highest;
} floe_range;

floe_range floe_range_of(floe_dtype dtype, float min, float max);

// The range of a type whose ends are element 0 of operands `operand` and `operand` + 1.
floe_range floe_range_read(const floe_call *call, floe_dtype dtype, int operand);

// Puts the ends into the last two results.
void floe_range_write(floe_call *call, floe_range range);

// For shape rules: operands from `first` on have one element, and the last two results are scalars.
FLOE_MUST_USE floe_status floe_range_shapes(floe_call *call, int first);

// The codes of an operand, or room for those of result 0 that floe_codes_write then stores. Valid
// during the call.
FLOE_MUST_USE floe_status floe_codes_read(const floe_call *call, int operand, int32_t **codes);
FLOE_MUST_USE floe_status floe_codes_reserve(const floe_call *call, int32_t **codes);
void floe_codes_write(const floe_call *call, const int32_t *codes);

// Toward zero, and kept far from overflow. NaN is the lowest.
static inline int64_t floe_truncate(double value) {
  return (int64_t)(value > -0x1p62 ? FLOE_MIN(value, 0x1p62) : -0x1p62);
}

static inline int32_t floe_range_clamp(const floe_range *range, int64_t code) {
  return (int32_t)FLOE_MIN(FLOE_MAX(code, range->lowest), range->highest);
}

// In double precision. The code may lie outside the type.
int64_t floe_range_encode(const floe_range *range, float value);
float floe_range_decode(const floe_range *range, int64_t code);

// In single precision.
void floe_range_encode_all(const floe_range *range, const float *values, int32_t *codes,
                           int64_t count);
void floe_range_decode_all(const floe_range *range, const int32_t *codes, float *values,
                           int64_t count);

// Both of those, in place.
void floe_range_recode_all(const floe_range *from, const floe_range *to, int32_t *codes,
                           int64_t count);

// The elements of a tensor that share a range: all of them, or those at one index along an axis.
typedef struct floe_slices {
  int64_t count;
  int64_t run; // Neighbouring elements in one slice.
} floe_slices;

// For an op whose operands 1 and 2 are the ends of the ranges of operand 0. An `axis` of -1 is
// none.
FLOE_MUST_USE floe_status floe_slices_check(const floe_call *call, int64_t axis);
floe_slices floe_slices_of(const floe_tensor *tensor, int64_t axis);
