#include "tensor/pool.h"

#include <assert.h>
#include <stdlib.h>

#include "base/memory.h"
#include "tensor/deferred.h"

#define SMALLEST_BITS 6
#define SMALLEST ((size_t)1 << SMALLEST_BITS)
#define LARGEST_SMALL (SMALLEST << (FLOE_POOL_CLASSES - 2))
// A large block serves tensors that are up to so many times smaller.
#define MAX_WASTE 16
// A search that has looked at so many blocks in vain frees the rest of the list.
#define SEARCH_DEPTH 128

// Takes the block that `link` points at off its list.
static inline floe_tensor *pop(floe_pool *pool, floe_tensor **link) {
  floe_tensor *block = *link;
  *link = block->base;
  pool->free_bytes -= FLOE_TENSOR_HEADER + block->capacity;
  return block;
}

static inline void push(floe_pool *pool, floe_tensor **list, floe_tensor *block) {
  block->base = *list;
  *list = block;
  pool->free_bytes += FLOE_TENSOR_HEADER + block->capacity;
}

static void free_block(floe_pool *pool, floe_tensor **link) {
  floe_tensor *block = pop(pool, link);
  floe_object_release(block->object);
  free(block);
}

static void free_from(floe_pool *pool, floe_tensor **link) {
  while (*link) {
    free_block(pool, link);
  }
}

void floe_pool_free(floe_pool *pool) {
  for (int i = 0; i < FLOE_POOL_CLASSES; i++) {
    free_from(pool, &pool->small[i]);
  }
  free_from(pool, &pool->large);
  free_from(pool, &pool->handles);
  assert(pool->free_bytes == 0);
  floe_return_list_close(pool->returns);
  *pool = (floe_pool){0};
}

// Moves the blocks that other threads have released to the free list. False if there are none.
static bool collect_returns(floe_pool *pool) {
  bool has_any = false;
  for (floe_tensor *block; (block = floe_return_list_take(pool->returns)); has_any = true) {
    push(pool, &pool->large, block);
  }
  return has_any;
}

static void trim_list(floe_pool *pool, floe_tensor **link) {
  while (*link) {
    if ((*link)->last_needed == pool->period) {
      link = &(*link)->base;
    } else {
      free_block(pool, link);
    }
  }
}

void floe_pool_trim(floe_pool *pool) {
  collect_returns(pool);
  for (int i = 0; i < FLOE_POOL_CLASSES; i++) {
    trim_list(pool, &pool->small[i]);
  }
  trim_list(pool, &pool->large);
  // How much a handle's object holds is not known here, and handles are few.
  free_from(pool, &pool->handles);
  pool->period++;
}

size_t floe_pool_kept_bytes(const floe_pool *pool) {
  return pool->free_bytes + floe_return_list_bytes(pool->returns);
}

// The class of the smallest block that holds `size` bytes, which is not 0.
static inline int class_of(size_t size) {
  int bits = 64 - __builtin_clzll((size - 1) | (SMALLEST - 1));
  return bits - SMALLEST_BITS + 1;
}

static inline bool suits(size_t capacity, size_t size) {
  return capacity >= size && capacity / MAX_WASTE <= size;
}

// The most recently used block that suits, or NULL. Then the largest one that is too small is
// freed, so that changing shapes do not make the pool grow.
static floe_tensor *find_large(floe_pool *pool, size_t size) {
  floe_tensor **too_small;
  do {
    too_small = NULL;
    floe_tensor **link = &pool->large;
    for (int depth = 0; *link && depth < SEARCH_DEPTH; depth++, link = &(*link)->base) {
      size_t capacity = (*link)->capacity;
      if (suits(capacity, size)) {
        return pop(pool, link);
      }
      if (capacity < size && (!too_small || capacity > (*too_small)->capacity)) {
        too_small = link;
      }
    }
    free_from(pool, link);
  } while (collect_returns(pool));
  if (too_small) {
    free_block(pool, too_small);
  }
  return NULL;
}

// The number of elements, if it is so small that nothing can overflow or pass a limit. Else 0, and
// the shape needs a full check.
static inline int64_t count_if_small(const floe_shape *shape) {
  const uint64_t bound = 1 << 24;
  uint64_t count = shape->rank >= 0;
  for (int axis = 0; axis < shape->rank; axis++) {
    if ((uint64_t)shape->dims[axis] >= bound || count >= bound) {
      return 0;
    }
    count *= (uint64_t)shape->dims[axis];
  }
  return count < bound ? (int64_t)count : 0;
}

// Allocates the block if that is NULL.
static inline floe_status construct(floe_pool *pool, floe_tensor *block, size_t capacity,
                                    floe_dtype dtype, const floe_shape *shape, int64_t count,
                                    floe_tensor **tensor) {
  if (!block) {
    block = floe_allocate(FLOE_TENSOR_HEADER + capacity);
  }
  if (!block) {
    return floe_no_memory();
  }
  *tensor = floe_tensor_construct(block, capacity, dtype, shape, count);
  block->home = pool;
  block->last_needed = pool->period;
  return FLOE_OK;
}

static floe_status new_large(floe_pool *pool, size_t size, floe_dtype dtype,
                             const floe_shape *shape, int64_t count, floe_tensor **tensor) {
  floe_tensor *block = find_large(pool, size);
  if (!block) {
    return construct(pool, NULL, size, dtype, shape, count, tensor);
  }
  // A tensor that fills under half of the block borrows it, but is no reason to keep it.
  uint32_t last_needed = size > block->capacity / 2 ? pool->period : block->last_needed;
  FLOE_TRY(construct(pool, block, block->capacity, dtype, shape, count, tensor));
  block->last_needed = last_needed;
  return FLOE_OK;
}

floe_status floe_pool_new(floe_pool *pool, floe_dtype dtype, const floe_shape *shape,
                          floe_tensor **tensor) {
  int64_t count = count_if_small(shape);
  size_t size = (size_t)count * floe_dtype_size(dtype);
  if (!size) {
    FLOE_TRY(floe_tensor_measure(dtype, shape, &size));
    count = floe_shape_count(shape);
  }
  if (size > LARGEST_SMALL) {
    return new_large(pool, size, dtype, shape, count, tensor);
  }
  int class = class_of(FLOE_MAX(size, 1));
  floe_tensor *block = pool->small[class] ? pop(pool, &pool->small[class]) : NULL;
  return construct(pool, block, SMALLEST << (class - 1), dtype, shape, count, tensor);
}

floe_status floe_pool_view(floe_pool *pool, floe_tensor *base, int64_t offset,
                           const floe_shape *shape, floe_tensor **tensor) {
  int64_t count = count_if_small(shape);
  size_t element_size = floe_dtype_size(base->dtype);
  bool is_ordinary = count > 0 && offset >= 0 && count <= base->count - offset && element_size;
  if (!is_ordinary || !floe_tensor_is_loaded(base)) {
    return floe_tensor_view(base, offset, shape, tensor);
  }
  floe_tensor *block = pool->small[0] ? pop(pool, &pool->small[0]) : NULL;
  FLOE_TRY(construct(pool, block, 0, base->dtype, shape, count, tensor));
  (*tensor)->data = (char *)base->data + (size_t)offset * element_size;
  (*tensor)->base = floe_tensor_retain(base->base ? base->base : base);
  return FLOE_OK;
}

floe_status floe_pool_handle(floe_pool *pool, floe_dtype dtype, const floe_class *class,
                             size_t size, floe_tensor **tensor) {
  floe_tensor **link = &pool->handles;
  for (int depth = 0; *link && depth < SEARCH_DEPTH; depth++, link = &(*link)->base) {
    if ((*link)->object->class == class) {
      *tensor = pop(pool, link);
      (*tensor)->base = NULL;
      (*tensor)->dtype = dtype;
      return FLOE_OK;
    }
  }
  free_from(pool, link);
  floe_object *object = floe_object_new(class, size);
  floe_status status = object ? floe_tensor_handle(dtype, object, tensor) : floe_no_memory();
  floe_object_release(object);
  FLOE_TRY(status);
  (*tensor)->home = pool;
  return FLOE_OK;
}

static inline floe_tensor **free_list_for(floe_pool *pool, const floe_tensor *block) {
  size_t capacity = block->capacity;
  return capacity > LARGEST_SMALL ? &pool->large : &pool->small[capacity ? class_of(capacity) : 0];
}

// This pool or one of its helpers, whichever made the tensor; else NULL. A tensor's home may be
// long gone, so it is only ever compared.
static floe_pool *home_of(floe_pool *pool, const floe_tensor *tensor) {
  floe_pool *home = tensor->home == pool ? pool : pool->first_helper;
  while (home && home != tensor->home) {
    home = home->next_helper;
  }
  return home;
}

// For a tensor with one reference that holds an object, or that another pool made.
static __attribute__((noinline)) void release_slowly(floe_pool *pool, floe_tensor *tensor) {
  floe_pool *home = home_of(pool, tensor);
  floe_object *object = tensor->object;
  floe_tensor *base = tensor->base;
  bool is_handle = object && !tensor->capacity;
  if (!home || (is_handle && atomic_load(&object->references) > 1)) {
    floe_tensor_release(tensor);
  } else if (is_handle) {
    object->class->empty(object, pool);
    push(home, &home->handles, tensor);
  } else {
    floe_object_release(object);
    tensor->object = NULL;
    push(home, free_list_for(home, tensor), tensor);
    floe_pool_release(pool, base);
  }
}

void floe_pool_release(floe_pool *pool, floe_tensor *tensor) {
  if (!tensor) {
    return;
  }
  if (!floe_tensor_is_unique(tensor)) {
    floe_tensor_release(tensor);
  } else if (tensor->home != pool || tensor->object) {
    release_slowly(pool, tensor);
  } else {
    floe_tensor *base = tensor->base;
    push(pool, free_list_for(pool, tensor), tensor);
    floe_pool_release(pool, base);
  }
}

void floe_pool_expect_return(floe_pool *pool, floe_tensor *tensor) {
  floe_tensor *owner = tensor->base ? tensor->base : tensor;
  bool is_large_and_plain =
      owner->capacity > LARGEST_SMALL && !owner->object && owner->dtype != FLOE_STRING;
  if (!is_large_and_plain || !floe_tensor_is_unique(tensor) || !floe_tensor_is_unique(owner)) {
    return;
  }
  if (!pool->returns) {
    pool->returns = floe_return_list_create();
  }
  // Without memory for the list, the tensor is simply freed.
  if (pool->returns) {
    owner->last_needed = owner->home == pool ? owner->last_needed : pool->period;
    floe_return_list_expect(pool->returns, owner);
  }
}
