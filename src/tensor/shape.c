#include "tensor/shape.h"

#include <stdio.h>

_Static_assert(FLOE_UNKNOWN < 0,
               "the larger of two compatible dimensions is taken as the known one");

bool floe_shape_compatible(const floe_shape *a, const floe_shape *b) {
  if (a->rank < 0 || b->rank < 0) {
    return true;
  }
  bool compatible = a->rank == b->rank;
  for (int axis = 0; compatible && axis < a->rank; axis++) {
    compatible = floe_dim_compatible(a->dims[axis], b->dims[axis]);
  }
  return compatible;
}

floe_status floe_shape_merge(floe_shape *shape, const floe_shape *other) {
  FLOE_REQUIRE(floe_shape_compatible(shape, other), "shapes %s and %s differ",
               floe_shape_show(shape).text, floe_shape_show(other).text);
  if (shape->rank < 0) {
    *shape = *other;
  }
  for (int axis = 0; axis < other->rank; axis++) {
    shape->dims[axis] = FLOE_MAX(shape->dims[axis], other->dims[axis]);
  }
  return FLOE_OK;
}

void floe_shape_relax(floe_shape *shape, const floe_shape *other) {
  if (shape->rank != other->rank) {
    shape->rank = FLOE_UNKNOWN;
  }
  for (int axis = 0; axis < shape->rank; axis++) {
    if (shape->dims[axis] != other->dims[axis]) {
      shape->dims[axis] = FLOE_UNKNOWN;
    }
  }
}

floe_status floe_shape_extend(floe_shape *shape, const int64_t *dims, int64_t count) {
  if (count > FLOE_MAX_RANK - shape->rank) {
    return floe_fail(FLOE_LIMIT, "a tensor of rank %" PRId64 " is past the limit of %d dimensions",
                     shape->rank + count, FLOE_MAX_RANK);
  }
  for (int64_t i = 0; i < count; i++) {
    shape->dims[shape->rank++] = dims[i];
  }
  return FLOE_OK;
}

floe_status floe_shape_append(floe_shape *shape, int64_t dim) {
  return floe_shape_extend(shape, &dim, 1);
}

floe_status floe_shape_insert(floe_shape *shape, int axis, int64_t dim) {
  FLOE_TRY(floe_shape_append(shape, dim));
  for (int i = shape->rank - 1; i > axis; i--) {
    shape->dims[i] = shape->dims[i - 1];
  }
  shape->dims[axis] = dim;
  return FLOE_OK;
}

void floe_shape_remove(floe_shape *shape, int axis) {
  shape->rank--;
  for (int i = axis; i < shape->rank; i++) {
    shape->dims[i] = shape->dims[i + 1];
  }
}

floe_status floe_shape_broadcast(const floe_shape *a, const floe_shape *b, floe_shape *result) {
  if (a->rank < 0 || b->rank < 0) {
    result->rank = FLOE_UNKNOWN;
    return FLOE_OK;
  }
  const floe_shape *shorter = a->rank < b->rank ? a : b;
  floe_shape joint;
  floe_shape_copy(&joint, a->rank < b->rank ? b : a);
  for (int axis = 0; axis < shorter->rank; axis++) {
    int64_t other = shorter->dims[axis];
    int64_t *dim = &joint.dims[axis + joint.rank - shorter->rank];
    if (other == 1) {
      continue;
    }
    FLOE_REQUIRE(*dim == 1 || floe_dim_compatible(*dim, other), "shapes %s and %s do not broadcast",
                 floe_shape_show(a).text, floe_shape_show(b).text);
    *dim = *dim == 1 ? other : FLOE_MAX(*dim, other);
  }
  floe_shape_copy(result, &joint);
  return FLOE_OK;
}

floe_status floe_normalize_axis(int64_t axis, int rank, int *normalized) {
  FLOE_REQUIRE(axis >= -rank && axis < rank, "axis %" PRId64 " is out of range for rank %d", axis,
               rank);
  *normalized = (int)(axis < 0 ? axis + rank : axis);
  return FLOE_OK;
}

void floe_shape_strides(const floe_shape *shape, int64_t strides[FLOE_MAX_RANK]) {
  int64_t stride = 1;
  for (int axis = shape->rank - 1; axis >= 0; axis--) {
    strides[axis] = stride;
    stride = floe_dim_multiply(stride, shape->dims[axis]);
  }
}

floe_shape_text floe_shape_show(const floe_shape *shape) {
  floe_shape_text shown;
  char *next = stpcpy(shown.text, shape->rank < 0 ? "[*" : "[");
  for (int axis = 0; axis < shape->rank; axis++) {
    next = stpcpy(next, axis ? "," : "");
    int64_t dim = shape->dims[axis];
    next = dim < 0 ? stpcpy(next, "?") : next + snprintf(next, 21, "%" PRId64, dim);
  }
  stpcpy(next, "]");
  return shown;
}
