#include "models/registry.h"

model_entry *registry_models;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void registry_lock(void) {
  pthread_mutex_lock(&lock);
}

void registry_unlock(void) {
  pthread_mutex_unlock(&lock);
}

model_entry *registry_find(floe_bytes name) {
  model_entry *model = registry_models;
  while (model && !bytes_are(name, model->name)) {
    model = model->next;
  }
  return model;
}

model_version *registry_find_version(const model_entry *model, int64_t number) {
  model_version *version = model ? model->versions : NULL;
  while (version && version->number != number) {
    version = version->next;
  }
  return version;
}

rpc_error *registry_resolve_label(const model_entry *model, model_spec *spec) {
  if (spec->label.size == 0) {
    return NULL;
  }
  const version_label *label = model_config_label(model ? model->config : NULL, spec->label);
  REQUIRE(label, "Unrecognized servable version label: %.*s", SHOW(spec->label));
  spec->has_version = true;
  spec->version = label->version;
  return NULL;
}

// Clients match on these messages, so they are TensorFlow Serving's.
static rpc_error *acquire(model_spec spec, servable **found) {
  REQUIRE(spec.name.size, "Missing ModelSpec");
  const model_entry *model = registry_find(spec.name);
  TRY(registry_resolve_label(model, &spec));
  for (const model_version *version = model ? model->versions : NULL; version;
       version = version->next) {
    if (version->servable && (!spec.has_version || version->number == spec.version)) {
      *found = servable_retain(version->servable);
      return NULL;
    }
  }
  if (spec.has_version) {
    return fail(RPC_NOT_FOUND, "Servable not found for request: Specific(%.*s, %" PRId64 ")",
                SHOW(spec.name), spec.version);
  }
  return fail(RPC_NOT_FOUND, "Servable not found for request: Latest(%.*s)", SHOW(spec.name));
}

rpc_error *registry_acquire(model_spec spec, servable **found) {
  registry_lock();
  rpc_error *error = acquire(spec, found);
  registry_unlock();
  return error;
}

const char *version_state_name(version_state state) {
  switch (state) {
  case VERSION_LOADING:
    return "LOADING";
  case VERSION_AVAILABLE:
    return "AVAILABLE";
  case VERSION_UNLOADING:
    return "UNLOADING";
  default:
    return "END";
  }
}
