// A pool keeps the memory blocks of dead tensors on free lists, and makes new tensors from them. So
// a steady run allocates nothing, and writes where the cache is still warm.
//
// A pool serves one thread. Its tensors are ordinary ones, which may leave it for good. It takes
// back only what it made, so it never holds much more than its tensors once needed at one time.
// floe_pool_trim gives back what they need no longer.

#pragma once

#include "tensor/return_list.h"

#define FLOE_POOL_CLASSES 12

// Starts as {0}, and must not move. A free list is linked through `base`, the latest block first.
typedef struct floe_pool {
  floe_tensor *small[FLOE_POOL_CLASSES]; // By capacity: no elements, then 64 bytes, 128 and so on.
  floe_tensor *large;
  floe_tensor *handles; // Each still has its object, emptied.
  floe_return_list *returns;
  size_t free_bytes; // On the free lists.
  uint32_t period;   // How often it was trimmed.
  // Pools that are idle whenever this one works, so that it can give them back what they made.
  struct floe_pool *first_helper;
  struct floe_pool *next_helper;
} floe_pool;

// Leaves it as {0}.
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
void floe_pool_expect_return(floe_pool *pool, floe_tensor *tensor);

// What it holds for reuse, and what it expects back.
size_t floe_pool_kept_bytes(const floe_pool *pool);

// Frees the blocks that no tensor has needed since the previous trim.
void floe_pool_trim(floe_pool *pool);
