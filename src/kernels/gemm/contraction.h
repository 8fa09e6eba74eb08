// A tensor contraction, as in Einsum: the products of two tensors' elements, summed over any of
// their axes. It is computed as a batch of matrix products. The axes are sorted into batch, rows,
// columns and depth, and a tensor is copied only if its layout cannot be read as such matrices.

#pragma once

#include "kernels/machine.h"
#include "tensor/tensor.h"

enum {
  FLOE_LEFT,
  FLOE_RIGHT,
  FLOE_RESULT
};

#define FLOE_CONTRACTION_AXES (2 * FLOE_MAX_RANK)

// An axis belongs to at least two of the tensors, and is summed over if the result is not one.
typedef struct floe_contraction_axis {
  int64_t size;       // At least 1. With 1, the axis is ignored.
  int64_t strides[3]; // In elements, for each tensor; 0 where it lacks the axis.
} floe_contraction_axis;

// No tensor has more than FLOE_MAX_RANK of the axes. Those of the result are in its order.
typedef struct floe_contraction {
  floe_dtype dtype; // Of FLOE_NUMBER_TYPES.
  int axis_count;
  floe_contraction_axis axes[FLOE_CONTRACTION_AXES];
  void *data[3];
} floe_contraction;

FLOE_MUST_USE floe_status floe_contract(const floe_machine *machine,
                                        const floe_contraction *contraction);
