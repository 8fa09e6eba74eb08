// A sparse tensor lists only some of its elements, and the others are zero. Ops get one as three
// operands: a matrix with the index of each listed element, a vector of their values, and the
// shape. One index with its value is an entry.

#pragma once

#include "ops/array/region.h"

// Valid during the call.
typedef struct floe_sparse {
  const int64_t *indices; // shape.rank for each value. Not known to be in range, or in order.
  int64_t count;
  const floe_tensor *values;
  floe_shape shape;
} floe_sparse;

// From operands `first`, `first + step` and `first + 2 * step`.
FLOE_MUST_USE floe_status floe_sparse_read(const floe_call *call, int first, int step,
                                           floe_sparse *sparse);

static inline const int64_t *floe_sparse_index(const floe_sparse *sparse, int64_t entry) {
  return sparse->indices + entry * sparse->shape.rank;
}

// Fails unless every index is in range, and with `in_order`, also above the one before.
FLOE_MUST_USE floe_status floe_sparse_check(const floe_sparse *sparse, bool in_order);

// Orders two indices by the axes whose bits are set.
int floe_compare_indices(const int64_t *a, const int64_t *b, int rank, unsigned axes);

// The numbers of the entries in scratch memory, sorted by those axes. Ties keep their order.
FLOE_MUST_USE floe_status floe_sparse_sort(const floe_call *call, const floe_sparse *sparse,
                                           unsigned axes, int64_t **order);

// Sets results `first` and `first + step` to the indices and values of the listed entries.
FLOE_MUST_USE floe_status floe_sparse_select(floe_call *call, int first, int step,
                                             const floe_sparse *sparse, floe_ints entries);

// For a shape rule: results `first`, `first + step` and so on are a sparse tensor.
void floe_sparse_result_shapes(floe_call *call, int first, int step, int64_t count, int64_t rank);

// The row splits in an operand, checked to start at 0, never to fall, and to end at `items`.
FLOE_MUST_USE floe_status floe_read_splits(const floe_call *call, int operand, int64_t items,
                                           floe_ints *splits);
