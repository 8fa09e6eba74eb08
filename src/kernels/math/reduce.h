// Reductions and scans on plain buffers. A reduction combines many elements into one, such as their
// sum or their maximum. A scan also keeps each result on the way, as a cumulative sum does.

#pragma once

#include "kernels/machine.h"
#include "tensor/dtype.h"

// The maximum and the minimum are NaN if any element is. On bools they are "any" and "all".
typedef enum floe_reduction {
  FLOE_REDUCE_SUM,
  FLOE_REDUCE_PRODUCT,
  FLOE_REDUCE_MAXIMUM,
  FLOE_REDUCE_MINIMUM,
  FLOE_REDUCTION_COUNT,
} floe_reduction;

// The loops of one reduction on one type. Counts and strides are in elements.
typedef struct floe_reducer {
  size_t size; // Of an element.
  // Writes the result of reducing nothing.
  void (*clear)(void *out, int64_t count);
  // out[i] = a[i] with b[i]. `out` may be `a`.
  void (*combine)(void *out, const void *a, const void *b, int64_t count);
  // Reduces each row to one element.
  void (*fold_rows)(void *out, const void *in, int64_t rows, int64_t length);
  // Reduces each of `width` columns to one element.
  void (*fold_columns)(void *out, const void *in, int64_t rows, int64_t width, int64_t stride);
  // Writes each running result. `step` is 1 or -1.
  void (*scan)(void *out, const void *in, int64_t count, int64_t step);
} floe_reducer;

// False if there is no such reduction on the type.
bool floe_reducer_for(floe_isa isa, floe_reduction reduction, floe_dtype dtype,
                      floe_reducer *reducer);

// Reduces the middle axis of [outer, length, inner], none of which is 0. Long sums are taken in
// parts, which keeps their error small, and do not depend on the number of threads.
FLOE_MUST_USE floe_status floe_reduce(const floe_machine *machine, const floe_reducer *reducer,
                                      void *out, const void *in, int64_t outer, int64_t length,
                                      int64_t inner);

// For this folder: puts the vector loops for float32 into a reducer.
typedef void floe_reducer_tuner(floe_reduction reduction, floe_reducer *reducer);
FLOE_DECLARE_TUNED(floe_reducer_tuner, floe_tune_reducer);

// The index of the first element that is the largest when multiplied by `sign`, which is 1 or -1.
// NaN does not count, and neither does anything up to the lowest finite float: it gives 0.
typedef int64_t floe_extreme_finder(const float *values, int64_t count, float sign);
FLOE_DECLARE_TUNED(floe_extreme_finder, floe_find_extreme);
