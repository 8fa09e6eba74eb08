#include "tensor/return_list.h"

#include <assert.h>
#include <stdlib.h>

#define MAX_BLOCKS 16

struct floe_return_list {
  floe_object object;
  atomic_bool is_closed;
  atomic_size_t bytes;
  _Atomic(floe_tensor *) blocks[MAX_BLOCKS]; // NULL where a place is free.
};

static void free_blocks(floe_return_list *list) {
  for (floe_tensor *block; (block = floe_return_list_take(list));) {
    free(block);
  }
}

static void destroy_list(floe_object *object) {
  free_blocks((floe_return_list *)object);
}

static const floe_class list_class = {"return list", destroy_list};

floe_return_list *floe_return_list_create(void) {
  return floe_object_new(&list_class, sizeof(floe_return_list));
}

void floe_return_list_close(floe_return_list *list) {
  if (list) {
    atomic_store(&list->is_closed, true);
    free_blocks(list);
    floe_object_release(list);
  }
}

void floe_return_list_expect(floe_return_list *list, floe_tensor *tensor) {
  assert(floe_tensor_is_plain(tensor) && !tensor->object);
  atomic_fetch_add(&list->bytes, tensor->capacity);
  tensor->object = floe_object_retain(list);
}

static void add_block(floe_return_list *list, floe_tensor *block) {
  for (int i = 0; i < MAX_BLOCKS; i++) {
    if (atomic_compare_exchange_strong(&list->blocks[i], &(floe_tensor *){NULL}, block)) {
      return;
    }
  }
  atomic_fetch_sub(&list->bytes, block->capacity);
  free(block);
}

bool floe_return_list_accept(floe_tensor *tensor) {
  if (!tensor->object || tensor->object->class != &list_class) {
    return false;
  }
  floe_return_list *list = (floe_return_list *)tensor->object;
  tensor->object = NULL;
  add_block(list, tensor);
  // In this order, either this thread or one that closes the list meanwhile finds the block.
  if (atomic_load(&list->is_closed)) {
    free_blocks(list);
  }
  floe_object_release(list);
  return true;
}

floe_tensor *floe_return_list_take(floe_return_list *list) {
  for (int i = 0; list && i < MAX_BLOCKS; i++) {
    floe_tensor *block =
        atomic_load(&list->blocks[i]) ? atomic_exchange(&list->blocks[i], NULL) : NULL;
    if (block) {
      atomic_fetch_sub(&list->bytes, block->capacity);
      return block;
    }
  }
  return NULL;
}

size_t floe_return_list_bytes(const floe_return_list *list) {
  return list ? atomic_load_explicit(&list->bytes, memory_order_relaxed) : 0;
}
