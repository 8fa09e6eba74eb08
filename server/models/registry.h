// The models that the server knows, and the state of each of their versions.
//
// Only the loader changes the registry, and holds the lock while it does. Any other thread holds
// the lock to read it.

#pragma once

#include "models/folder.h"
#include "models/servable.h"

// The numbers are those of ModelVersionStatus.State.
typedef enum version_state {
  VERSION_LOADING = 20,
  VERSION_AVAILABLE = 30,
  VERSION_UNLOADING = 40,
  VERSION_END = 50,
} version_state;

// The loader's notes on its last try at a version.
typedef struct load_attempt {
  char *path;
  folder_summary files;
  double time;
  int64_t failures; // In a row, with these files.
} load_attempt;

typedef struct model_version {
  int64_t number;
  version_state state;
  servable *servable; // While it is available.
  rpc_error *error;   // Why its last load failed, or NULL.
  load_attempt attempt;
  bool is_wanted; // Also the loader's own.
  struct model_version *next;
} model_version;

typedef struct model_entry {
  char *name;
  model_version *versions;    // The newest is first.
  const model_config *config; // NULL if the config in force does not have it.
  double last_wanted;         // The loader's own, as is the next.
  char *last_complaint;
  struct model_entry *next;
} model_entry;

// Which version of which model a request is for.
typedef struct model_spec {
  floe_bytes name;
  floe_bytes label;
  bool has_version;
  int64_t version;
  floe_bytes signature;
} model_spec;

extern model_entry *registry_models;

void registry_lock(void);
void registry_unlock(void);

// These give NULL if there is none. The caller holds the lock, or is the loader.
model_entry *registry_find(floe_bytes name);
model_version *registry_find_version(const model_entry *model, int64_t number);

// Turns the spec's label, if it has one, into its version. The caller holds the lock.
rpc_error *registry_resolve_label(const model_entry *model, model_spec *spec);

// The servable that answers for `spec`, which the caller releases. Takes the lock.
rpc_error *registry_acquire(model_spec spec, servable **found);

// Such as "AVAILABLE".
const char *version_state_name(version_state state);
