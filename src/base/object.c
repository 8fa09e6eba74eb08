#include "base/object.h"

#include <stdlib.h>

#include "base/memory.h"

void *floe_object_new(const floe_class *class, size_t size) {
  floe_object *object = floe_memory_suffices(size) ? calloc(1, size) : NULL;
  if (object) {
    object->class = class;
    atomic_init(&object->references, 1);
  }
  return object;
}

void *floe_object_retain(void *object) {
  floe_object *header = object;
  if (header) {
    atomic_fetch_add_explicit(&header->references, 1, memory_order_relaxed);
  }
  return object;
}

void floe_object_release(void *object) {
  floe_object *header = object;
  if (header && atomic_fetch_sub_explicit(&header->references, 1, memory_order_acq_rel) == 1) {
    header->class->destroy(header);
    free(header);
  }
}
