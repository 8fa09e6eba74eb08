// Keeps the memory of dead tensors for the next ones, so that a steady run allocates nothing and
// writes where the cache is warm. A pool serves one thread. Its tensors are ordinary ones: they may
// leave it for good, and others may end in it.

#pragma once

#include "tensor/tensor.h"

#define FLOE_POOL_CLASSES 9
#define FLOE_POOL_DEPTH 64

typedef struct floe_pool_shelf {
  int count;
  floe_tensor *blocks[FLOE_POOL_DEPTH]; // The most recently used is last.
} floe_pool_shelf;

// Starts as {0}.
typedef struct floe_pool {
  floe_pool_shelf small[FLOE_POOL_CLASSES]; // No elements, then 64 bytes, 128 and so on.
  floe_pool_shelf large;
} floe_pool;

void floe_pool_free(floe_pool *pool);

// As floe_tensor_new, floe_tensor_view and floe_tensor_release. `pool` may be NULL.
FLOE_MUST_USE floe_status floe_pool_new(floe_pool *pool, floe_dtype dtype, const floe_shape *shape,
                                        floe_tensor **tensor);
FLOE_MUST_USE floe_status floe_pool_view(floe_pool *pool, floe_tensor *base, int64_t offset,
                                         const floe_shape *shape, floe_tensor **tensor);
void floe_pool_release(floe_pool *pool, floe_tensor *tensor);
