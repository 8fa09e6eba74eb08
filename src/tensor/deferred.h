// Tensors whose elements are not read, checked or computed until something needs them.

#pragma once

#include "tensor/tensor.h"

// Retains `source`, which must have the tensor's size and own the text of any strings in it.
FLOE_MUST_USE floe_status floe_tensor_defer(floe_dtype dtype, const floe_shape *shape,
                                            floe_source *source, floe_tensor **tensor);

// The elements of `start`, of which there is at least one, and then its last again until `shape` is
// full: how a Const stores fewer values than it has.
FLOE_MUST_USE floe_status floe_tensor_repeat(floe_tensor *start, const floe_shape *shape,
                                             floe_tensor **tensor);

// The `start` of a tensor that floe_tensor_repeat made, else NULL. Borrowed.
floe_tensor *floe_tensor_repeated(const floe_tensor *tensor);

// About what the tensor takes in a file, where repeated elements are left out.
static inline size_t floe_tensor_file_size(const floe_tensor *tensor) {
  const floe_tensor *start = floe_tensor_repeated(tensor);
  return floe_tensor_stored_size(start ? start : tensor);
}

// The source of a deferred tensor, loaded or not, else NULL. Borrowed.
floe_source *floe_tensor_deferred_source(const floe_tensor *tensor);

bool floe_deferral_is_done(const struct floe_deferral *deferral);
FLOE_MUST_USE floe_status floe_deferral_finish(floe_tensor *tensor);

static inline bool floe_tensor_is_loaded(const floe_tensor *tensor) {
  return !tensor->deferral || floe_deferral_is_done(tensor->deferral);
}

// Makes `data` valid: in place if the source lies aligned in memory, else as a copy. Any thread may
// call it.
static inline FLOE_MUST_USE floe_status floe_tensor_load(floe_tensor *tensor) {
  return floe_tensor_is_loaded(tensor) ? FLOE_OK : floe_deferral_finish(tensor);
}

// Hands the elements to the sink as a source does, without loading the tensor.
FLOE_MUST_USE floe_status floe_tensor_stream(const floe_tensor *tensor, floe_sink *sink);

// The elements of any dense tensor as a source, which the caller releases.
FLOE_MUST_USE floe_status floe_tensor_source(floe_tensor *tensor, floe_source **source);

// Turns every nonzero byte of a fresh bool tensor into 1. Does nothing to other types.
void floe_tensor_normalize(floe_tensor *tensor);
