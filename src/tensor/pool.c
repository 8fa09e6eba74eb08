#include "tensor/pool.h"

#include <stdlib.h>

#include "base/memory.h"
#include "tensor/deferred.h"

#define SMALLEST ((size_t)64)
#define LARGEST_SMALL (SMALLEST << (FLOE_POOL_CLASSES - 2))
// A search that has looked at so many blocks in vain frees the colder ones.
#define SEARCH_DEPTH 128

static floe_tensor *take(floe_tensor **link) {
  floe_tensor *block = *link;
  *link = block->base;
  return block;
}

static inline void shelve(floe_tensor **shelf, floe_tensor *block) {
  block->base = *shelf;
  *shelf = block;
}

static void free_from(floe_tensor **link) {
  while (*link) {
    floe_tensor *block = take(link);
    floe_object_release(block->object);
    free(block);
  }
}

void floe_pool_free(floe_pool *pool) {
  for (int i = 0; i < FLOE_POOL_CLASSES; i++) {
    free_from(&pool->small[i]);
  }
  free_from(&pool->large);
  free_from(&pool->handles);
  floe_object_release(pool->depot);
  pool->depot = NULL;
}

// The class of the smallest block that holds `size` bytes, which is not 0.
static inline int class_of(size_t size) {
  return 64 - __builtin_clzll((size - 1) | (SMALLEST - 1)) - 5;
}

static inline bool suits(size_t capacity, size_t size) {
  return capacity >= size && capacity / 16 <= size;
}

// The warmest block that is not wastefully large. Where none fits, the largest one that is too
// small is freed, so that changing shapes do not make the pool grow.
static floe_tensor *take_large(floe_pool *pool, size_t size) {
  floe_tensor **too_small = NULL;
  floe_tensor **link = &pool->large;
  for (int depth = 0; *link && depth < SEARCH_DEPTH; depth++, link = &(*link)->base) {
    size_t capacity = (*link)->capacity;
    if (suits(capacity, size)) {
      return take(link);
    }
    if (capacity < size && (!too_small || capacity > (*too_small)->capacity)) {
      too_small = link;
    }
  }
  free_from(link);
  if (too_small) {
    free(take(too_small));
  }
  floe_tensor *returned;
  while ((returned = floe_depot_take(pool->depot)) && !suits(returned->capacity, size)) {
    free(returned);
  }
  return returned;
}

// The elements of a shape that surely is no error, else 0.
static inline int64_t modest_count(const floe_shape *shape) {
  uint64_t count = shape->rank >= 0;
  for (int axis = 0; axis < shape->rank; axis++) {
    if (((uint64_t)shape->dims[axis] | count) >> 24) {
      return 0;
    }
    count *= (uint64_t)shape->dims[axis];
  }
  return count >> 24 ? 0 : (int64_t)count;
}

static inline floe_status construct(floe_pool *pool, floe_tensor *block, size_t capacity,
                                    floe_dtype dtype, const floe_shape *shape, int64_t count,
                                    floe_tensor **tensor) {
  if (!block && !(block = floe_allocate(FLOE_TENSOR_HEADER + capacity))) {
    return floe_no_memory();
  }
  *tensor = floe_tensor_construct(block, capacity, dtype, shape, count);
  block->home = pool;
  return FLOE_OK;
}

floe_status floe_pool_new(floe_pool *pool, floe_dtype dtype, const floe_shape *shape,
                          floe_tensor **tensor) {
  int64_t count = modest_count(shape);
  size_t size = (size_t)count * floe_dtype_size(dtype);
  if (!size) {
    FLOE_TRY(floe_tensor_measure(dtype, shape, &size));
    count = floe_shape_count(shape);
  }
  if (size > LARGEST_SMALL) {
    floe_tensor *block = take_large(pool, size);
    return construct(pool, block, block ? block->capacity : size, dtype, shape, count, tensor);
  }
  int class = class_of(FLOE_MAX(size, 1));
  floe_tensor *block = pool->small[class] ? take(&pool->small[class]) : NULL;
  return construct(pool, block, SMALLEST << (class - 1), dtype, shape, count, tensor);
}

floe_status floe_pool_view(floe_pool *pool, floe_tensor *base, int64_t offset,
                           const floe_shape *shape, floe_tensor **tensor) {
  int64_t count = modest_count(shape);
  size_t element_size = floe_dtype_size(base->dtype);
  bool is_ordinary = count > 0 && offset >= 0 && count <= base->count - offset && element_size;
  if (!is_ordinary || !floe_tensor_is_loaded(base)) {
    return floe_tensor_view(base, offset, shape, tensor);
  }
  floe_tensor *block = pool->small[0] ? take(&pool->small[0]) : NULL;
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
      *tensor = take(link);
      (*tensor)->base = NULL;
      (*tensor)->dtype = dtype;
      return FLOE_OK;
    }
  }
  free_from(link);
  floe_object *object = floe_object_new(class, size);
  floe_status status = object ? floe_tensor_handle(dtype, object, tensor) : floe_no_memory();
  floe_object_release(object);
  FLOE_TRY(status);
  (*tensor)->home = pool;
  return FLOE_OK;
}

static inline floe_tensor **shelf_for(floe_pool *pool, const floe_tensor *block) {
  size_t capacity = block->capacity;
  return capacity > LARGEST_SMALL ? &pool->large : &pool->small[capacity ? class_of(capacity) : 0];
}

// A tensor's home may be long gone, so it is only ever compared.
static floe_pool *home_of(floe_pool *pool, const floe_tensor *tensor) {
  floe_pool *home = tensor->home == pool ? pool : pool->first_helper;
  while (home && home != tensor->home) {
    home = home->next_helper;
  }
  return home;
}

// For a tensor with one reference.
static __attribute__((noinline)) void take_apart(floe_pool *pool, floe_tensor *tensor) {
  floe_pool *home = home_of(pool, tensor);
  floe_object *object = tensor->object;
  floe_tensor *base = tensor->base;
  bool is_handle = object && !tensor->capacity;
  if (!home || (is_handle && atomic_load(&object->references) > 1)) {
    floe_tensor_release(tensor);
  } else if (is_handle) {
    object->class->empty(object, pool);
    shelve(&home->handles, tensor);
  } else {
    floe_object_release(object);
    tensor->object = NULL;
    shelve(shelf_for(home, tensor), tensor);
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
    take_apart(pool, tensor);
  } else {
    floe_tensor *base = tensor->base;
    shelve(shelf_for(pool, tensor), tensor);
    floe_pool_release(pool, base);
  }
}

void floe_pool_see_off(floe_pool *pool, floe_tensor *tensor) {
  floe_tensor *owner = tensor->base ? tensor->base : tensor;
  if (owner->capacity > LARGEST_SMALL && !owner->object && owner->dtype != FLOE_STRING &&
      floe_tensor_is_unique(tensor) && floe_tensor_is_unique(owner)) {
    floe_depot_claim(&pool->depot, owner);
  }
}
