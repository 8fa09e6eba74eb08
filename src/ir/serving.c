#include "ir/serving.h"

floe_status floe_endpoints_copy(floe_arena *arena, floe_endpoint **items, size_t count) {
  floe_endpoint *copies;
  FLOE_TRY(FLOE_NEW(arena, copies, count));
  for (size_t i = 0; i < count; i++) {
    copies[i] = (*items)[i];
    FLOE_TRY(floe_endpoints_copy(arena, &copies[i].components, copies[i].component_count));
  }
  *items = copies;
  return FLOE_OK;
}

floe_status floe_signature_copy(floe_arena *arena, const floe_signature *signature,
                                floe_signature *copy) {
  *copy = *signature;
  copy->inputs.capacity = copy->inputs.count;
  copy->outputs.capacity = copy->outputs.count;
  FLOE_TRY(floe_endpoints_copy(arena, &copy->inputs.items, copy->inputs.count));
  return floe_endpoints_copy(arena, &copy->outputs.items, copy->outputs.count);
}

static floe_status copy_names(floe_arena *arena, floe_names *names) {
  floe_names original = *names;
  *names = (floe_names){0};
  for (size_t i = 0; i < original.count; i++) {
    FLOE_TRY(FLOE_PUSH(arena, names, original.items[i]));
  }
  return FLOE_OK;
}

floe_status floe_serving_copy(floe_arena *arena, const floe_serving *serving, floe_serving *copy) {
  *copy = *serving;
  FLOE_TRY(copy_names(arena, &copy->tags));
  FLOE_TRY(copy_names(arena, &copy->initializers));
  memset(&copy->assets, 0, sizeof copy->assets);
  for (size_t i = 0; i < serving->assets.count; i++) {
    FLOE_TRY(FLOE_PUSH(arena, &copy->assets, serving->assets.items[i]));
  }
  memset(&copy->signatures, 0, sizeof copy->signatures);
  for (size_t i = 0; i < serving->signatures.count; i++) {
    floe_signature signature;
    FLOE_TRY(floe_signature_copy(arena, &serving->signatures.items[i], &signature));
    FLOE_TRY(FLOE_PUSH(arena, &copy->signatures, signature));
  }
  return FLOE_OK;
}
