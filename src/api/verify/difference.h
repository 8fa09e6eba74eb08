// How far two tensors differ, and whether that is more than rounding.

#pragma once

#include "floe/compare.h"
#include "tensor/tensor.h"

// The distance between the elements at `index` of two tensors of one type and shape. Two NaNs do
// not differ, and neither do equal infinities.
double floe_element_distance(const floe_tensor *a, const floe_tensor *b, int64_t index);

bool floe_tensors_are_alike(const floe_tensor *a, const floe_tensor *b);

// Gives all of a difference but its key and its node. `noise` is NULL, or says for each element how
// far rounding alone was seen to move it.
floe_difference floe_tensors_measure(const floe_tensor *expected, const floe_tensor *actual,
                                     double tolerance, const double *noise);
