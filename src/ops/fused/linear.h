// The attributes of _FloeProduct and _FloeConvolution, for the passes that change such nodes.

#pragma once

#include "ops/fused/tail.h"

typedef struct floe_linear_attrs {
  floe_layer layer;
  floe_layer_tail tail;
  // Only for a product. Its weights start with `unit_axes` axes of size 1, which count for nothing.
  // Then come `summed_axes` axes, which meet the last axes of x, and then those that replace them
  // in the result. Transposed weights have the summed axes last.
  int64_t unit_axes;
  int64_t summed_axes;
  int64_t min_rank; // Of x.
  int64_t max_rank;
} floe_linear_attrs;

// The number of multiplications for each result of a product whose shape rule accepts the weights.
int64_t floe_product_depth(const floe_linear_attrs *attrs, const floe_shape *weights);
