// Tensors: dense, row-major, counted by reference, and never changed once they are shared.
//
// A tensor is one of four things. Plain: its elements follow its header. A view: they belong to
// another tensor. Deferred: they come from a floe_source when first needed. A handle: a resource
// or a variant, which stands for a floe_object. It is a scalar, but see ops/state/variants.h.

#pragma once

#include "base/source.h"
#include "floe/tensor.h"
#include "tensor/dtype.h"
#include "tensor/shape.h"

struct floe_tensor {
  floe_dtype dtype;
  atomic_int references;
  int64_t count; // Elements.
  // The elements, aligned for their type; a bool is 0 or 1. Of a deferred tensor, valid only after
  // floe_tensor_load.
  void *data;
  floe_shape shape;
  floe_object *object;      // What a handle stands for, or what else keeps the elements alive.
  struct floe_tensor *base; // The owner of a view's elements.
  struct floe_deferral *deferral;
  size_t capacity;              // Bytes after the header.
  const struct floe_pool *home; // The pool that made it, which may be gone; or NULL.
  uint32_t last_needed;         // For that pool: the latest period that needed a block this large.
};

// Where a plain tensor's elements start.
#define FLOE_TENSOR_HEADER 192

// Every function that makes a tensor gives its caller one reference, and leaves the result alone on
// failure.

// The bytes of a tensor with this type and shape. Fails where no such tensor can exist.
FLOE_MUST_USE floe_status floe_tensor_measure(floe_dtype dtype, const floe_shape *shape,
                                              size_t *size);

// Uninitialized, except that strings are empty. Strings may point anywhere until floe_tensor_seal.
FLOE_MUST_USE floe_status floe_tensor_new(floe_dtype dtype, const floe_shape *shape,
                                          floe_tensor **tensor);

// A copy of `data`, which may be misaligned. Strings are copied too.
FLOE_MUST_USE floe_status floe_tensor_from(floe_dtype dtype, const floe_shape *shape,
                                           const void *data, floe_tensor **tensor);

// Copies the text of a plain string tensor into memory of its own. Does nothing to other tensors.
FLOE_MUST_USE floe_status floe_tensor_seal(floe_tensor *tensor);

// Over aligned elements that `owner`, which is retained, keeps alive; with NULL, the caller does.
FLOE_MUST_USE floe_status floe_tensor_borrow(floe_dtype dtype, const floe_shape *shape,
                                             const void *data, floe_object *owner,
                                             floe_tensor **tensor);

// The elements of `base` from element `offset` on, under another shape. A view of all of a deferred
// tensor stays deferred.
FLOE_MUST_USE floe_status floe_tensor_view(floe_tensor *base, int64_t offset,
                                           const floe_shape *shape, floe_tensor **tensor);

// A scalar resource or variant. Retains `object`.
FLOE_MUST_USE floe_status floe_tensor_handle(floe_dtype dtype, floe_object *object,
                                             floe_tensor **tensor);

static inline floe_tensor *floe_tensor_retain(floe_tensor *tensor) {
  atomic_fetch_add_explicit(&tensor->references, 1, memory_order_relaxed);
  return tensor;
}

// floe_tensor_release, in the form that floe_arena_own takes.
void floe_tensor_disown(void *tensor);

static inline void floe_tensor_clear(floe_tensor **tensor) {
  floe_tensor_release(*tensor);
  *tensor = NULL;
}

// Declares a null tensor pointer that is released when its scope ends.
#define FLOE_SCOPED_TENSOR(name)                                                                   \
  __attribute__((cleanup(floe_tensor_clear))) floe_tensor *name = NULL

// Whether the caller holds the only reference.
static inline bool floe_tensor_is_unique(const floe_tensor *tensor) {
  return atomic_load_explicit(&tensor->references, memory_order_acquire) == 1;
}

static inline bool floe_tensor_is_plain(const floe_tensor *tensor) {
  return tensor->capacity > 0;
}

// Whether the elements lie in memory that belongs to the tensor's maker, and not to the tensor.
static inline bool floe_tensor_is_lent(const floe_tensor *tensor) {
  const floe_tensor *owner = tensor->base ? tensor->base : tensor;
  return !floe_tensor_is_plain(owner) && !owner->object && !owner->deferral;
}

// The bytes of the elements, without the text that strings point to.
static inline size_t floe_tensor_size(const floe_tensor *tensor) {
  return (size_t)tensor->count * floe_dtype_size(tensor->dtype);
}

// About what the tensor takes in a file: its elements, or the text of its strings.
size_t floe_tensor_stored_size(const floe_tensor *tensor);

// Element `index` of a loaded tensor of an integer type, or of bool.
int64_t floe_tensor_integer(const floe_tensor *tensor, int64_t index);

// Whether two loaded tensors have one type, one shape and the same bits.
bool floe_tensor_equal(const floe_tensor *a, const floe_tensor *b);

// For this folder: fills in a block of FLOE_TENSOR_HEADER + `capacity` bytes.
static inline floe_tensor *floe_tensor_construct(void *block, size_t capacity, floe_dtype dtype,
                                                 const floe_shape *shape, int64_t count) {
  floe_tensor *tensor = block;
  tensor->dtype = dtype;
  atomic_init(&tensor->references, 1);
  tensor->count = count;
  tensor->data = capacity ? (char *)block + FLOE_TENSOR_HEADER : NULL;
  floe_shape_copy(&tensor->shape, shape);
  tensor->object = NULL;
  tensor->base = NULL;
  tensor->deferral = NULL;
  tensor->capacity = capacity;
  tensor->home = NULL;
  for (int64_t i = 0; capacity && dtype == FLOE_STRING && i < count; i++) {
    ((floe_bytes *)tensor->data)[i] = (floe_bytes){"", 0};
  }
  return tensor;
}
