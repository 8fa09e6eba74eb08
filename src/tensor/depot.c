#include "tensor/depot.h"

#include <stdlib.h>

#define SHELVES 16

struct floe_depot {
  floe_object object;
  _Atomic(floe_tensor *) shelves[SHELVES];
};

static void destroy_depot(floe_object *object) {
  for (floe_tensor *block; (block = floe_depot_take((floe_depot *)object));) {
    free(block);
  }
}

static const floe_class depot_class = {"depot", destroy_depot};

void floe_depot_claim(floe_depot **depot, floe_tensor *tensor) {
  *depot = *depot ? *depot : floe_object_new(&depot_class, sizeof **depot);
  tensor->object = floe_object_retain(*depot);
}

bool floe_depot_accept(floe_tensor *tensor) {
  if (!tensor->object || tensor->object->class != &depot_class) {
    return false;
  }
  floe_depot *depot = (floe_depot *)tensor->object;
  tensor->object = NULL;
  for (int i = 0; tensor && i < SHELVES; i++) {
    if (atomic_compare_exchange_strong(&depot->shelves[i], &(floe_tensor *){NULL}, tensor)) {
      tensor = NULL;
    }
  }
  free(tensor);
  floe_object_release(depot);
  return true;
}

floe_tensor *floe_depot_take(floe_depot *depot) {
  floe_tensor *block = NULL;
  for (int i = 0; depot && !block && i < SHELVES; i++) {
    block = atomic_load(&depot->shelves[i]) ? atomic_exchange(&depot->shelves[i], NULL) : NULL;
  }
  return block;
}
