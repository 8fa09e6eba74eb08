// Keeps the memory of dead tensors for the next ones, so that a steady run allocates nothing and
// writes where the cache is warm. A pool serves one thread. Its tensors are ordinary ones, which
// may leave it for good. It takes back only what it made, so it never holds much more than its
// tensors once needed at one time.

#pragma once

#include "tensor/depot.h"

#define FLOE_POOL_CLASSES 12

// Starts as {0}, and must not move. Blocks are linked through `base`, the warmest first.
typedef struct floe_pool {
  floe_tensor *small[FLOE_POOL_CLASSES]; // No elements, then 64 bytes, 128 and so on.
  floe_tensor *large;
  floe_tensor *handles; // Each still has its object, emptied.
  floe_depot *depot;
  // Pools that rest whenever this one works, so that it can give them back what they made.
  struct floe_pool *first_helper;
  struct floe_pool *next_helper;
} floe_pool;

void floe_pool_free(floe_pool *pool);

// As floe_tensor_new and floe_tensor_view.
FLOE_MUST_USE floe_status floe_pool_new(floe_pool *pool, floe_dtype dtype, const floe_shape *shape,
                                        floe_tensor **tensor);
FLOE_MUST_USE floe_status floe_pool_view(floe_pool *pool, floe_tensor *base, int64_t offset,
                                         const floe_shape *shape, floe_tensor **tensor);

// A handle of an object of `size` bytes that is either zeroed or as its class's `empty` left it.
FLOE_MUST_USE floe_status floe_pool_handle(floe_pool *pool, floe_dtype dtype,
                                           const floe_class *class, size_t size,
                                           floe_tensor **tensor);

// As floe_tensor_release.
void floe_pool_release(floe_pool *pool, floe_tensor *tensor);

// For a tensor that leaves the pool's thread: if it is large, its memory comes back once released.
void floe_pool_see_off(floe_pool *pool, floe_tensor *tensor);
