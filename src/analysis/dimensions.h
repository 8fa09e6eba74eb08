// Where a dimension that is not known comes from. Two with one origin are equal, whatever they turn
// out to be. Needs inferred shapes, and takes a bounded time.

#pragma once

#include "ir/node.h"

typedef struct floe_dimension {
  floe_value *value; // NULL for none.
  int axis;
} floe_dimension;

static inline bool floe_dimension_equal(floe_dimension a, floe_dimension b) {
  return a.value && a.value == b.value && a.axis == b.axis;
}

// The earliest dimension that this one is seen to copy, through pure ops; perhaps itself. The axis
// must be within the value's known rank.
floe_dimension floe_dimension_origin(floe_value *value, int axis);

// The origin of the dimension that element `index` of a vector of integers holds, or none.
floe_dimension floe_element_origin(const floe_value *vector, int index);
