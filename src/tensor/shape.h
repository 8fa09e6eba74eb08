// Shapes, which may be only partly known. The same arithmetic serves inference and evaluation.

#pragma once

#include "base/bytes.h"
#include "base/limits.h"
#include "base/status.h"

// A rank or a dimension that is not known.
#define FLOE_UNKNOWN (-1)

typedef struct floe_shape {
  int rank;
  int64_t dims[FLOE_MAX_RANK];
} floe_shape;

// A pointer to a shape with the given dimensions, which lives until the end of the block.
#define FLOE_SHAPE(...)                                                                            \
  (&(floe_shape){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), {__VA_ARGS__}})
#define FLOE_SCALAR (&(floe_shape){.rank = 0})
#define FLOE_ANY_SHAPE (&(floe_shape){.rank = FLOE_UNKNOWN})

// The product and the sum of dimensions. Unknown stays unknown, though 0 times anything is 0. An
// overflow gives INT64_MAX, which no tensor can have.
static inline int64_t floe_dim_multiply(int64_t a, int64_t b) {
  int64_t product;
  if (a < 0 || b < 0) {
    return a == 0 || b == 0 ? 0 : FLOE_UNKNOWN;
  }
  return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

static inline int64_t floe_dim_add(int64_t a, int64_t b) {
  int64_t sum;
  if (a < 0 || b < 0) {
    return FLOE_UNKNOWN;
  }
  return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

// Whether two dimensions may be the same.
static inline bool floe_dim_compatible(int64_t a, int64_t b) {
  return a == b || a < 0 || b < 0;
}

// The product of dimensions [begin, end).
static inline int64_t floe_shape_span(const floe_shape *shape, int begin, int end) {
  int64_t product = 1;
  for (int axis = begin; axis < end; axis++) {
    product = floe_dim_multiply(product, shape->dims[axis]);
  }
  return product;
}

// The number of elements, or FLOE_UNKNOWN.
static inline int64_t floe_shape_count(const floe_shape *shape) {
  return shape->rank < 0 ? FLOE_UNKNOWN : floe_shape_span(shape, 0, shape->rank);
}

// Faster than assigning a shape that was just changed, since the processor passes a store on only
// to a load of its own size.
static inline void floe_shape_copy(floe_shape *target, const floe_shape *source) {
  target->rank = source->rank;
  for (int axis = 0; axis < source->rank; axis++) {
    target->dims[axis] = ((const volatile int64_t *)source->dims)[axis];
  }
}

// Whether both say the same, unknown parts included.
static inline bool floe_shape_equal(const floe_shape *a, const floe_shape *b) {
  bool equal = a->rank == b->rank;
  for (int axis = 0; equal && axis < a->rank; axis++) {
    equal = a->dims[axis] == b->dims[axis];
  }
  return equal;
}

static inline bool floe_shape_is_known(const floe_shape *shape) {
  bool known = shape->rank >= 0;
  for (int axis = 0; known && axis < shape->rank; axis++) {
    known = shape->dims[axis] >= 0;
  }
  return known;
}

// Whether one tensor could have both shapes.
bool floe_shape_compatible(const floe_shape *a, const floe_shape *b);

// Adds what `other` knows to `shape`, or fails if they cannot be the same.
FLOE_MUST_USE floe_status floe_shape_merge(floe_shape *shape, const floe_shape *other);

// Keeps in `shape` only what also holds for `other`.
void floe_shape_relax(floe_shape *shape, const floe_shape *other);

// Adds dimensions at the end of a shape of known rank. Fails past FLOE_MAX_RANK.
FLOE_MUST_USE floe_status floe_shape_extend(floe_shape *shape, const int64_t *dims, int64_t count);
FLOE_MUST_USE floe_status floe_shape_append(floe_shape *shape, int64_t dim);

// Puts a dimension before `axis`, which is in [0, rank].
FLOE_MUST_USE floe_status floe_shape_insert(floe_shape *shape, int axis, int64_t dim);

// Takes out `axis`, which is in [0, rank).
void floe_shape_remove(floe_shape *shape, int axis);

// NumPy's broadcasting. `result` may be `a` or `b`.
FLOE_MUST_USE floe_status floe_shape_broadcast(const floe_shape *a, const floe_shape *b,
                                               floe_shape *result);

// Turns an axis in [-rank, rank) into one in [0, rank), or fails.
FLOE_MUST_USE floe_status floe_normalize_axis(int64_t axis, int rank, int *normalized);

// The distance in elements between neighbours along each axis of a known shape.
void floe_shape_strides(const floe_shape *shape, int64_t strides[FLOE_MAX_RANK]);

typedef struct floe_shape_text {
  char text[FLOE_MAX_RANK * 22 + 3];
} floe_shape_text;

// "[2,?,3]", or "[*]" for an unknown rank. For messages: floe_shape_show(shape).text.
floe_shape_text floe_shape_show(const floe_shape *shape);
