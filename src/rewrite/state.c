#include "rewrite/state.h"

static floe_status load(floe_compilation *compilation, floe_resources *resources,
                        bool initializes) {
  if (compilation->state.load) {
    FLOE_TRY_IN(compilation->state.load(compilation, resources, initializes),
                "loading the model's state");
  }
  return FLOE_OK;
}

floe_status floe_state_load(floe_compilation *compilation) {
  if (!compilation->has_state) {
    FLOE_TRY(load(compilation, compilation->context->environment->resources, true));
    compilation->has_state = true;
  }
  return FLOE_OK;
}

floe_status floe_state_restore(floe_compilation *compilation, floe_resources *resources) {
  return load(compilation, resources, false);
}

floe_status floe_state_value(floe_resources *resources, const floe_node *node,
                             floe_tensor **value) {
  FLOE_SCOPED_TENSOR(handle);
  *value = NULL;
  FLOE_TRY(floe_resources_obtain(resources, node, NULL, &handle));
  if (!handle || handle->object->class != &floe_variable_class) {
    return FLOE_OK;
  }
  return floe_status_forgive(floe_variable_read((floe_variable *)handle->object, value));
}
