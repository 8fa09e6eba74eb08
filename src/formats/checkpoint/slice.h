// A slice is a rectangular part of a tensor: a start and a length along each axis. A partitioned
// variable is stored as several slices, and a restore op may ask for any other, which is then put
// together from those that overlap it.

#pragma once

#include "base/buffer.h"
#include "tensor/tensor.h"

typedef struct floe_slice {
  floe_shape shape;
  int64_t starts[FLOE_MAX_RANK];
  unsigned whole_axes; // Bit i: axis i is spelt as "all of it", which matters only for the key.
} floe_slice;

// All of a tensor. Here and below, `whole` is a shape that a tensor can have.
floe_slice floe_slice_all(const floe_shape *whole);

// Reads a TensorSliceProto.
FLOE_MUST_USE floe_status floe_slice_read(floe_bytes message, const floe_shape *whole,
                                          floe_slice *slice);

// Reads a restore op's "4 5 0,2:-", whose first numbers must be `whole`. Empty is all.
FLOE_MUST_USE floe_status floe_slice_parse(floe_bytes text, const floe_shape *whole,
                                           floe_slice *slice);

// Appends the key under which a table holds this slice of the tensor `name`.
void floe_slice_key(const floe_slice *slice, floe_bytes name, floe_buffer *key);

floe_slice floe_slice_intersect(const floe_slice *a, const floe_slice *b);

// Copies the elements that two loaded tensors, each a slice of one whole, have in common.
void floe_slice_copy(floe_tensor *target, const floe_slice *target_slice, const floe_tensor *source,
                     const floe_slice *source_slice);
