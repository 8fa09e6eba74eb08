#include "models/versions.h"

#include <malloc.h>

#include "calls/warmup.h"
#include "program/settings.h"

// A copy that stalls may leave a version that loads, but with half of a vocabulary. So for this
// long after a load, files that grow cause another.
#define WATCH_SECONDS 600
// How many ended versions of a model its status lists, and for how long a removed model has one.
#define KEPT_ENDED_VERSIONS 8
#define KEPT_MODEL_SECONDS 600

static servable *retired;

static model_entry *obtain_model(const char *name) {
  model_entry **place = &registry_models;
  while (*place && strcmp((*place)->name, name) != 0) {
    place = &(*place)->next;
  }
  if (!*place) {
    model_entry *model = allocate(1, sizeof *model);
    model->name = format_text("%s", name);
    registry_lock();
    *place = model;
    registry_unlock();
  }
  return *place;
}

static model_version *obtain_version(model_entry *model, int64_t number) {
  model_version **place = &model->versions;
  while (*place && (*place)->number > number) {
    place = &(*place)->next;
  }
  if (!*place || (*place)->number != number) {
    model_version *version = allocate(1, sizeof *version);
    *version = (model_version){.number = number, .state = VERSION_LOADING, .next = *place};
    registry_lock();
    *place = version;
    registry_unlock();
  }
  return *place;
}

// The caller holds the registry's lock.
static void retire(model_version *version) {
  version->servable->next_retired = retired;
  retired = version->servable;
  version->servable = NULL;
  version->state = VERSION_UNLOADING;
}

static bool may_retry(const load_attempt *attempt) {
  bool has_tries = settings.max_load_retries < 0 || attempt->failures <= settings.max_load_retries;
  return has_tries && now() - attempt->time >= (double)settings.load_retry_micros * 1e-6;
}

static bool needs_load(const model_version *version, const char *path) {
  const load_attempt *attempt = &version->attempt;
  if (!attempt->path || strcmp(attempt->path, path) != 0) {
    return true;
  }
  if (attempt->failures > 0) {
    return may_retry(attempt) || !folder_summary_equal(attempt->files, folder_summarize(path));
  }
  if (!version->servable) {
    return true;
  }
  // Loading again would lose the state.
  bool is_watched = now() - attempt->time < WATCH_SECONDS && !version->servable->changes_state;
  return is_watched && folder_summarize(path).bytes > attempt->files.bytes;
}

static rpc_error *load_and_warm_up(const model_entry *model, const model_version *version,
                                   const batching_config *batching, servable **loaded) {
  const load_attempt *attempt = &version->attempt;
  TRY(servable_load(model->name, version->number, attempt->path, batching, loaded));
  rpc_error *error = settings.warms_up ? warm_up(*loaded) : NULL;
  if (!error && folder_summarize(attempt->path).bytes > attempt->files.bytes) {
    error = fail(RPC_UNAVAILABLE, "'%s' is still being written", attempt->path);
  }
  if (error) {
    servable_destroy(*loaded);
    *loaded = NULL;
  }
  return error;
}

static void load(const model_entry *model, model_version *version, const char *path,
                 const batching_config *batching) {
  load_attempt *attempt = &version->attempt;
  folder_summary files = folder_summarize(path);
  int64_t failures = folder_summary_equal(files, attempt->files) ? attempt->failures : 0;
  free(attempt->path);
  *attempt = (load_attempt){format_text("%s", path), files, now()};
  registry_lock();
  version->state = version->servable ? VERSION_AVAILABLE : VERSION_LOADING;
  registry_unlock();

  servable *loaded = NULL;
  rpc_error *error = load_and_warm_up(model, version, batching, &loaded);

  registry_lock();
  if (loaded && version->servable) {
    retire(version);
  }
  version->servable = loaded ? loaded : version->servable;
  version->state = version->servable ? VERSION_AVAILABLE : VERSION_END;
  free(version->error);
  version->error = error;
  registry_unlock();
  if (error) {
    attempt->failures = failures + 1;
    log_line("failed to load %s version %" PRId64 ": %s", model->name, version->number,
             error->message);
  } else {
    log_line("loaded %s version %" PRId64 " from '%s' in %.0f ms", model->name, version->number,
             path, (now() - attempt->time) * 1e3);
  }
}

static bool policy_allows(const model_config *config, int64_t number, int64_t wanted_so_far) {
  if (config->policy == POLICY_LATEST) {
    return wanted_so_far < config->latest_count;
  }
  bool is_named = false;
  for (size_t i = 0; i < config->specific_count; i++) {
    is_named |= config->specific[i] == number;
  }
  return config->policy == POLICY_ALL || is_named;
}

static rpc_error *load_stored(model_entry *model, const model_config *config,
                              const stored_versions *stored, const batching_config *batching) {
  int64_t wanted = 0;
  const model_version *first_failed = NULL;
  for (size_t i = 0; i < stored->count; i++) {
    const stored_version *found = &stored->items[i];
    if (!policy_allows(config, found->number, wanted)) {
      continue;
    }
    model_version *version = obtain_version(model, found->number);
    if (needs_load(version, found->path)) {
      load(model, version, found->path, batching);
    }
    version->is_wanted = true;
    if (!version->error ||
        (version->servable && strcmp(version->servable->path, found->path) == 0)) {
      wanted++;
    } else if (!first_failed) {
      first_failed = version;
    }
  }
  if (wanted > 0) {
    return NULL;
  }
  if (first_failed) {
    return fail(first_failed->error->code, "version %" PRId64 ": %s", first_failed->number,
                first_failed->error->message);
  }
  return fail(RPC_UNAVAILABLE, "'%s' has no %s yet", config->base_path,
              stored->count ? "version that the policy names" : "numbered version");
}

// Logs a lasting trouble only once.
static void complain(model_entry *model, const rpc_error *error) {
  if (error && (!model->last_complaint || strcmp(model->last_complaint, error->message) != 0)) {
    log_line("%s", error->message);
  }
  free(model->last_complaint);
  model->last_complaint = error ? format_text("%s", error->message) : NULL;
}

rpc_error *versions_load(const model_config *config, const batching_config *batching) {
  model_entry *model = obtain_model(config->name);
  model->last_wanted = now();
  for (model_version *version = model->versions; version; version = version->next) {
    version->is_wanted = false;
  }
  stored_versions stored = {0};
  rpc_error *error = folder_list_versions(config->base_path, &stored);
  if (!error) {
    error = load_stored(model, config, &stored, batching);
  }
  // A version that failed has had its line in the log.
  bool is_news = stored.count == 0 || (error && error->code == RPC_UNAVAILABLE);
  stored_versions_free(&stored);
  if (error) {
    error = annotate(error, "model '%s'", model->name);
    for (model_version *version = model->versions; version; version = version->next) {
      version->is_wanted |= version->servable != NULL;
    }
  }
  // At the start, the error ends the program instead.
  complain(model, is_news && model->config ? error : NULL);
  return error;
}

void versions_adopt(const server_config *config) {
  registry_lock();
  for (model_entry *model = registry_models; model; model = model->next) {
    model->config = NULL;
    for (size_t i = 0; i < config->model_count && !model->config; i++) {
      if (strcmp(config->models[i].name, model->name) == 0) {
        model->config = &config->models[i];
      }
    }
    for (model_version *version = model->versions; version; version = version->next) {
      version->is_wanted = version->is_wanted && model->config;
      if (version->servable && !version->is_wanted) {
        retire(version);
      }
    }
  }
  registry_unlock();
}

static bool is_retiring(const model_entry *model, const model_version *version) {
  for (const servable *old = retired; old; old = old->next_retired) {
    if (old->version == version->number && strcmp(old->name, model->name) == 0) {
      return true;
    }
  }
  return false;
}

// Marks the versions that have ended, and forgets all but the newest `kept` of those.
static void prune_versions(model_entry *model, int kept) {
  for (model_version **place = &model->versions; *place;) {
    model_version *version = *place;
    if (version->state == VERSION_UNLOADING && !is_retiring(model, version)) {
      version->state = VERSION_END;
    }
    if (version->state == VERSION_END && !version->is_wanted && kept-- <= 0) {
      *place = version->next;
      free(version->attempt.path);
      free(version->error);
      free(version);
    } else {
      place = &version->next;
    }
  }
}

static void prune_models(double kept_seconds) {
  registry_lock();
  for (model_entry **place = &registry_models; *place;) {
    model_entry *model = *place;
    bool is_long_gone = !model->config && now() - model->last_wanted >= kept_seconds;
    prune_versions(model, is_long_gone ? 0 : KEPT_ENDED_VERSIONS);
    if (is_long_gone && !model->versions) {
      *place = model->next;
      free(model->last_complaint);
      free(model->name);
      free(model);
    } else {
      place = &model->next;
    }
  }
  registry_unlock();
}

bool versions_sweep(void) {
  bool has_freed = false;
  for (servable **place = &retired; *place;) {
    servable *old = *place;
    if (old->references > 1) {
      place = &old->next_retired;
      continue;
    }
    *place = old->next_retired;
    log_line("unloaded %s version %" PRId64, old->name, old->version);
    servable_destroy(old);
    has_freed = true;
  }
  if (has_freed) {
    malloc_trim(0);
  }
  prune_models(KEPT_MODEL_SECONDS);
  return retired != NULL;
}

void versions_clear(void) {
  versions_adopt(&(server_config){0});
  versions_sweep();
  prune_models(0);
}
