#include "kernels/math/broadcast.h"

// A short pattern that repeats often, such as a bias, is written out once rather than per block.
static floe_status unroll_period(floe_broadcast *broadcast, int64_t count, floe_arena *scratch) {
  int outermost = broadcast->rank - 1;
  if (count < 4 * FLOE_BROADCAST_BLOCK || broadcast->strides[outermost]) {
    return FLOE_OK;
  }
  int64_t period = count / broadcast->dims[outermost];
  int64_t length = period + FLOE_BROADCAST_BLOCK;
  if (period > 4 * FLOE_BROADCAST_BLOCK || length > count / 2) {
    return FLOE_OK;
  }
  char *pattern;
  FLOE_TRY(FLOE_RESERVE(scratch, pattern, (size_t)length * broadcast->size));
  broadcast->data = floe_broadcast_gather(broadcast, 0, length, pattern);
  broadcast->period = period;
  broadcast->rank = 0;
  return FLOE_OK;
}

floe_status floe_broadcast_collapse(floe_broadcast *broadcast, const floe_shape *from,
                                    const floe_tensor *result, floe_arena *scratch) {
  const floe_shape *to = &result->shape;
  int rank = 0;
  int64_t stride = 1;
  for (int back = 1; back <= to->rank; back++) {
    int64_t dim = to->dims[to->rank - back];
    if (dim == 1) {
      continue;
    }
    bool varies = back <= from->rank && from->dims[from->rank - back] != 1;
    if (rank > 0 && varies == (broadcast->strides[rank - 1] != 0)) {
      broadcast->dims[rank - 1] *= dim;
    } else {
      broadcast->dims[rank] = dim;
      broadcast->strides[rank++] = varies ? stride : 0;
    }
    stride *= varies ? dim : 1;
  }
  broadcast->rank = rank;
  return rank ? unroll_period(broadcast, result->count, scratch) : FLOE_OK;
}
