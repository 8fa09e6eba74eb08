// A region is a part of a tensor, described by where it starts and how far apart its elements are.
//
// Slicing, transposing, reversing and broadcasting all just change those numbers. So each such op
// works out a region, and one routine does the copying for them all. Below the regions are smaller
// tools that the array ops share.

#pragma once

#include "kernels/math/copy.h"
#include "ops/call.h"

// The traits of an op that may give a view, and of one that always does.
#define FLOE_OP_SELECTS (FLOE_OP_OWN_RESULTS | FLOE_OP_MOVES)
#define FLOE_OP_VIEWS (FLOE_OP_SELECTS | FLOE_OP_LAZY | FLOE_OP_ANY_TYPE)

// Element (i, j, ...) of a region is element offset + i * strides[0] + j * strides[1] + ... of its
// tensor.
typedef struct floe_region {
  int64_t offset;
  floe_shape shape;
  int64_t strides[FLOE_MAX_RANK];
} floe_region;

// All of a tensor with this shape.
void floe_region_whole(floe_region *region, const floe_shape *shape);

// Keeps `count` places along `axis`: `begin`, and then every `step`th.
static inline void floe_region_narrow(floe_region *region, int axis, int64_t begin, int64_t count,
                                      int64_t step) {
  region->offset += begin * region->strides[axis];
  region->shape.dims[axis] = count;
  region->strides[axis] *= step;
}

// All of a tensor of shape `from`, repeated to the shape `to`. Fails if it does not broadcast.
FLOE_MUST_USE floe_status floe_region_broadcast(floe_region *region, const floe_shape *from,
                                                const floe_shape *to);

// Copies between regions of one shape. The source is given by its first element.
void floe_region_copy(const floe_call *call, floe_tensor *target, const floe_region *to,
                      const void *source, const floe_region *from);

// Sets each element of the region to the one at `value`.
void floe_region_fill(const floe_call *call, floe_tensor *target, const floe_region *to,
                      const void *value);

// Sets a result to the region of `source`: a view if its elements lie in order, else a copy.
FLOE_MUST_USE floe_status floe_region_result(floe_call *call, int result, floe_tensor *source,
                                             const floe_region *from);

// The address of element `index` of a loaded tensor.
static inline char *floe_element(const floe_tensor *tensor, int64_t index) {
  return (char *)tensor->data + index * (int64_t)floe_dtype_size(tensor->dtype);
}

// An element that is 0, false or the empty string.
const void *floe_zero_element(floe_dtype dtype);

// Sets all elements of `target` to the one at `value`.
void floe_fill_elements(const floe_call *call, floe_tensor *target, const void *value);

// Allocates a result that is all zeros.
FLOE_MUST_USE floe_status floe_result_zeros(floe_call *call, int result, const floe_shape *shape);

// Sets result 0 to a tensor with an operand's elements that the op may change.
FLOE_MUST_USE floe_status floe_result_to_change(floe_call *call, int operand);

// Sets a result to the rows of `source`, along its first axis, that `rows` lists. All must exist.
FLOE_MUST_USE floe_status floe_result_rows(floe_call *call, int result, const floe_tensor *source,
                                           floe_ints rows);

// Fills a tensor of an integer type.
void floe_store_integers(floe_tensor *target, const int64_t *items);

// Allocates a result of an integer type, and fills it.
FLOE_MUST_USE floe_status floe_result_integers(floe_call *call, int result, const floe_shape *shape,
                                               const int64_t *items);

// Whether inference lacks item `index` of what floe_call_partial_ints gave.
static inline bool floe_item_is_unknown(const floe_call *call, floe_ints ints, int64_t index) {
  return call->is_inference && (!ints.items || ints.items[index] == FLOE_UNKNOWN_VALUE);
}

// Sets `shape` to `rank` dimensions that are not known. The rank may be unknown too.
FLOE_MUST_USE floe_status floe_shape_of_rank(floe_shape *shape, int64_t rank);

// Dimension `axis` of an operand, or FLOE_UNKNOWN if it has none.
static inline int64_t floe_operand_dim(const floe_call *call, int operand, int axis) {
  const floe_shape *shape = floe_call_shape(call, operand);
  return axis < shape->rank ? shape->dims[axis] : FLOE_UNKNOWN;
}

// An operand of one integer as an axis in [0, rank), or FLOE_UNKNOWN where inference lacks either.
FLOE_MUST_USE floe_status floe_operand_axis(const floe_call *call, int operand, int rank,
                                            int *axis);

// Fails unless all `indices` are in [0, limit).
FLOE_MUST_USE floe_status floe_check_indices(floe_ints indices, int64_t limit);
