#include "tensor/pool.h"

#include <stdlib.h>

#include "base/memory.h"
#include "tensor/deferred.h"

#define SMALLEST ((size_t)64)
#define LARGEST_SMALL (SMALLEST << (FLOE_POOL_CLASSES - 2))

static void free_shelf(floe_pool_shelf *shelf) {
  while (shelf->count) {
    free(shelf->blocks[--shelf->count]);
  }
}

void floe_pool_free(floe_pool *pool) {
  for (int i = 0; i < FLOE_POOL_CLASSES; i++) {
    free_shelf(&pool->small[i]);
  }
  free_shelf(&pool->large);
}

// The class of the smallest block that holds `size` bytes, which is not 0.
static int class_of(size_t size) {
  return 64 - __builtin_clzll((size - 1) | (SMALLEST - 1)) - 5;
}

static floe_tensor *take(floe_pool_shelf *shelf, int index) {
  floe_tensor *block = shelf->blocks[index];
  shelf->count--;
  for (int i = index; i < shelf->count; i++) {
    shelf->blocks[i] = shelf->blocks[i + 1];
  }
  return block;
}

// The warmest block that is not wastefully large. Where none fits, the largest one that is too
// small is freed, so that changing shapes do not make the pool grow.
static floe_tensor *take_large(floe_pool_shelf *shelf, size_t size) {
  int too_small = -1;
  for (int i = shelf->count - 1; i >= 0; i--) {
    size_t capacity = shelf->blocks[i]->capacity;
    if (capacity >= size && capacity / 16 <= size) {
      return take(shelf, i);
    }
    if (capacity < size && (too_small < 0 || capacity > shelf->blocks[too_small]->capacity)) {
      too_small = i;
    }
  }
  if (too_small >= 0) {
    free(take(shelf, too_small));
  }
  return NULL;
}

floe_status floe_pool_new(floe_pool *pool, floe_dtype dtype, const floe_shape *shape,
                          floe_tensor **tensor) {
  if (!pool) {
    return floe_tensor_new(dtype, shape, tensor);
  }
  size_t capacity;
  FLOE_TRY(floe_tensor_measure(dtype, shape, &capacity));
  floe_tensor *block;
  if (capacity > LARGEST_SMALL) {
    block = take_large(&pool->large, capacity);
    capacity = block ? block->capacity : capacity;
  } else {
    int class = class_of(FLOE_MAX(capacity, 1));
    floe_pool_shelf *shelf = &pool->small[class];
    block = shelf->count ? shelf->blocks[--shelf->count] : NULL;
    capacity = SMALLEST << (class - 1);
  }
  if (!block && !(block = floe_allocate(FLOE_TENSOR_HEADER + capacity))) {
    return floe_no_memory();
  }
  *tensor = floe_tensor_construct(block, capacity, dtype, shape);
  return FLOE_OK;
}

floe_status floe_pool_view(floe_pool *pool, floe_tensor *base, int64_t offset,
                           const floe_shape *shape, floe_tensor **tensor) {
  int64_t count = floe_shape_count(shape);
  size_t element_size = floe_dtype_size(base->dtype);
  bool is_ordinary = count > 0 && offset >= 0 && count <= base->count - offset && element_size;
  if (!pool || !pool->small[0].count || !is_ordinary || !floe_tensor_is_loaded(base)) {
    return floe_tensor_view(base, offset, shape, tensor);
  }
  floe_tensor *block = pool->small[0].blocks[--pool->small[0].count];
  *tensor = floe_tensor_construct(block, 0, base->dtype, shape);
  block->data = (char *)base->data + (size_t)offset * element_size;
  block->base = floe_tensor_retain(base->base ? base->base : base);
  return FLOE_OK;
}

// NULL for a block that floe_pool_new would not have made.
static floe_pool_shelf *shelf_for(floe_pool *pool, const floe_tensor *block) {
  size_t capacity = block->capacity;
  if (capacity == 0 || capacity > LARGEST_SMALL) {
    return capacity ? &pool->large : &pool->small[0];
  }
  int class = class_of(capacity);
  return capacity == SMALLEST << (class - 1) ? &pool->small[class] : NULL;
}

void floe_pool_release(floe_pool *pool, floe_tensor *tensor) {
  floe_pool_shelf *shelf =
      pool && tensor && floe_tensor_is_unique(tensor) ? shelf_for(pool, tensor) : NULL;
  if (!shelf || shelf->count == FLOE_POOL_DEPTH) {
    floe_tensor_release(tensor);
    return;
  }
  floe_tensor *base = tensor->base;
  tensor->base = NULL;
  floe_tensor_destruct(tensor);
  shelf->blocks[shelf->count++] = tensor;
  if (base) {
    floe_pool_release(pool, base);
  }
}
