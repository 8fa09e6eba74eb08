// Normalizing the rows of a float32 matrix.

#pragma once

#include "kernels/machine.h"

// output = (input - mean) / sqrt(variance + epsilon) * gain + offset
typedef struct floe_layer_norm {
  const float *input;
  float *output; // May be the input.
  int64_t length;
  const float *gain;   // A row, or NULL.
  const float *offset; // A row, or NULL.
  float epsilon;
  bool is_centered; // Else the mean counts as 0.
} floe_layer_norm;

// Takes a floe_layer_norm. An item is a row.
FLOE_DECLARE_TUNED(floe_task, floe_normalize_rows);
