// The orders of axes that _FloeAttention takes, for the op and for the pass that makes it.

#pragma once

#include "kernels/nn/attention.h"

// `axes` says where the batch, perhaps the heads, the rows and the columns of a matrix lie in its
// tensor. The kernel needs the columns to be the last axis, or for the key either them or the rows.
static inline bool floe_attention_takes_axes(int matrix, const int64_t *axes, int rank) {
  int last = rank - 1;
  return axes[last] == last || (matrix == FLOE_ATTENTION_KEY && axes[last - 1] == last);
}
