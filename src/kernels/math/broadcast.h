// Reads a tensor as if it had been broadcast to a larger shape, a block at a time. So loops over
// elements only ever see operands that lie side by side.
//
// Reading is inline so that tuned code copies with its own vectors.

#pragma once

#include "base/arena.h"
#include "tensor/tensor.h"

// The most elements that one read may ask for.
#define FLOE_BROADCAST_BLOCK 1024

// Threads may share one.
typedef struct floe_broadcast {
  const char *data;
  size_t size;    // Of an element.
  int64_t period; // If not 0, `data` holds that many elements, and then the first block again.
  int rank;       // 0 if the elements lie as they are read.
  // Innermost first. Neighbours that both repeat, with a stride of 0, or both do not are one axis.
  int64_t dims[FLOE_MAX_RANK];
  int64_t strides[FLOE_MAX_RANK];
} floe_broadcast;

FLOE_MUST_USE floe_status floe_broadcast_collapse(floe_broadcast *broadcast, const floe_shape *from,
                                                  const floe_tensor *result, floe_arena *scratch);

// `source` is loaded, and its shape broadcasts to that of `result`, which is not empty.
static inline FLOE_MUST_USE floe_status floe_broadcast_open(floe_broadcast *broadcast,
                                                            const floe_tensor *source,
                                                            const floe_tensor *result,
                                                            floe_arena *scratch) {
  broadcast->data = source->data;
  broadcast->size = source->dtype == FLOE_FLOAT32 ? sizeof(float) : floe_dtype_size(source->dtype);
  broadcast->period = 0;
  broadcast->rank = 0;
  return source->count == result->count
             ? FLOE_OK
             : floe_broadcast_collapse(broadcast, &source->shape, result, scratch);
}

static inline void floe_repeat_element(char *restrict target, const char *restrict element,
                                       size_t size, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    memcpy(target + (size_t)i * size, element, size);
  }
}

static inline void floe_broadcast_row(const floe_broadcast *broadcast, char *target,
                                      const char *source, int64_t count) {
  if (broadcast->strides[0]) {
    memcpy(target, source, (size_t)count * broadcast->size);
  } else if (broadcast->size == 1) {
    memset(target, *source, (size_t)count);
  } else if (broadcast->size == 4) {
    floe_repeat_element(target, source, 4, count);
  } else if (broadcast->size == 8) {
    floe_repeat_element(target, source, 8, count);
  } else {
    floe_repeat_element(target, source, broadcast->size, count);
  }
}

static inline const void *floe_broadcast_gather(const floe_broadcast *broadcast, int64_t begin,
                                                int64_t count, char *buffer) {
  const int64_t *dims = broadcast->dims;
  const int64_t *strides = broadcast->strides;
  int64_t position[FLOE_MAX_RANK];
  int64_t column = begin % dims[0];
  int64_t rest = begin / dims[0];
  int64_t row = 0;
  for (int axis = 1; axis < broadcast->rank; axis++) {
    position[axis] = rest % dims[axis];
    rest /= dims[axis];
    row += position[axis] * strides[axis];
  }
  for (int64_t done = 0; done < count; column = 0) {
    const char *source = broadcast->data + (size_t)(row + column * strides[0]) * broadcast->size;
    int64_t length = FLOE_MIN(dims[0] - column, count - done);
    if (length == count && strides[0]) {
      return source;
    }
    floe_broadcast_row(broadcast, buffer + (size_t)done * broadcast->size, source, length);
    done += length;
    for (int axis = 1; axis < broadcast->rank; axis++) {
      row += strides[axis];
      if (++position[axis] < dims[axis]) {
        break;
      }
      position[axis] = 0;
      row -= strides[axis] * dims[axis];
    }
  }
  return buffer;
}

// Elements [begin, begin + count) of the broadcast tensor: where they lie, or else in `buffer`.
static inline const void *floe_broadcast_read(const floe_broadcast *broadcast, int64_t begin,
                                              int64_t count, void *buffer) {
  if (broadcast->rank) {
    return floe_broadcast_gather(broadcast, begin, count, buffer);
  }
  int64_t offset = broadcast->period ? begin % broadcast->period : begin;
  return broadcast->data + (size_t)offset * broadcast->size;
}
