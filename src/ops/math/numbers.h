// Arithmetic on whole tensors that several families share.

#pragma once

#include "kernels/math/reduce.h"
#include "ops/call.h"

// The loops of a reduction on `dtype`, or the error for a type that has none.
FLOE_MUST_USE floe_status floe_call_reducer(const floe_call *call, floe_reduction reduction,
                                            floe_dtype dtype, floe_reducer *reducer);

// `tensor`'s elements as `dtype`, valid during the call: its own if it has that type.
FLOE_MUST_USE floe_status floe_call_elements(const floe_call *call, const floe_tensor *tensor,
                                             floe_dtype dtype, const void **elements);

// For ops that compute in double precision, whatever their type: an operand's elements; zeros for a
// result that is allocated already; and the storing of those once they are final.
FLOE_MUST_USE floe_status floe_call_doubles(const floe_call *call, int operand,
                                            const double **numbers);
FLOE_MUST_USE floe_status floe_result_sums(const floe_call *call, int result, double **sums);
void floe_store_sums(const floe_call *call, int result, const double *sums);

// The integers in rising order and each once, valid during the call.
FLOE_MUST_USE floe_status floe_call_distinct(const floe_call *call, floe_ints integers,
                                             floe_ints *distinct);

// Divides numbers in place by a divisor of at least 1. Integers round toward zero.
void floe_divide_elements(floe_dtype dtype, void *elements, int64_t count, double divisor);

// Numbers that order as the elements of a real tensor do, with INT64_MAX for NaN. They are equal
// only for equal elements, and valid during the call.
FLOE_MUST_USE floe_status floe_call_order_keys(const floe_call *call, const floe_tensor *tensor,
                                               int64_t **keys);

// Fails unless the operand's rank is at least `rank`, or unknown.
FLOE_MUST_USE floe_status floe_call_require_axes(const floe_call *call, int operand, int rank);

// An integer operand of one element that may not be negative, or FLOE_UNKNOWN in inference.
FLOE_MUST_USE floe_status floe_call_size(const floe_call *call, int operand, const char *name,
                                         int64_t *size);

// Binary search. `precedes` is an expression in `item`, which holds for the first items and for no
// later one. `position` starts as 0, and ends as the number of items for which it holds.
#define FLOE_BISECT(position, items, count, precedes)                                              \
  for (int64_t left = (count); left > 0;) {                                                        \
    __auto_type item = (items)[(position) + left / 2];                                             \
    bool goes_up = (precedes);                                                                     \
    (position) += goes_up ? left / 2 + 1 : 0;                                                      \
    left = (left - goes_up) / 2;                                                                   \
  }
