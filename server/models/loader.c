#include "models/loader.h"

#include <math.h>

#include "calls/completion.h"
#include "calls/grpc_messages.h"
#include "models/versions.h"
#include "program/settings.h"

// How often to look whether a retired version's last call has ended.
#define SWEEP_SECONDS 0.01
// The longest sleep, when nothing is polled.
#define IDLE_SECONDS 60
#define MAX_WAITING_RELOADS 64

static server_config *current;
static batching_config batching;

// The config file's last contents that were refused, so that they are not tried at every poll.
static floe_buffer refused;
static double refused_at;
static char *last_complaint;

static pthread_t thread;
static bool is_started;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // For the rest.
static pthread_cond_t wake = PTHREAD_COND_INITIALIZER;
static TAILQ_HEAD(, call) reloads = TAILQ_HEAD_INITIALIZER(reloads);
static int reload_count;
static bool should_stop;

// Returns the error of the first model that has nothing to serve. One that only waits for its first
// version comes last.
static rpc_error *load_models(const server_config *config) {
  rpc_error *first = NULL;
  for (size_t i = 0; i < config->model_count; i++) {
    rpc_error *error = versions_load(&config->models[i], &batching);
    if (error && (!first || first->code == RPC_UNAVAILABLE)) {
      free(first);
      first = error;
    } else {
      free(error);
    }
  }
  return first;
}

// A label may move only to a version that serves.
static rpc_error *check_labels(const model_config *config) {
  const model_entry *model = registry_find(bytes_of(config->name));
  for (size_t i = 0; i < config->label_count; i++) {
    const version_label *label = &config->labels[i];
    const version_label *old = model_config_label(model->config, bytes_of(label->name));
    const model_version *version = registry_find_version(model, label->version);
    bool moves = !old || old->version != label->version;
    if (moves && !(version && version->servable && version->is_wanted)) {
      return fail(RPC_FAILED_PRECONDITION,
                  "the label '%s' names version %" PRId64 " of model '%s', which is not available",
                  label->name, label->version, config->name);
    }
  }
  return NULL;
}

static void look_for_versions(void) {
  free(load_models(current));
  versions_adopt(current);
}

// Takes over `config`. A bad label leaves the old config in force. A model that fails to load does
// not, since it is tried again, and should not hold back the others.
static rpc_error *apply(server_config *config) {
  rpc_error *load_error = load_models(config);
  rpc_error *label_error = NULL;
  for (size_t i = 0; i < config->model_count; i++) {
    if (!label_error && !settings.allows_labels_for_unavailable) {
      label_error = check_labels(&config->models[i]);
    }
  }
  if (label_error) {
    free(load_error);
    server_config_destroy(config);
    if (current) {
      look_for_versions();
    }
    return label_error;
  }
  versions_adopt(config);
  server_config_destroy(current);
  current = config;
  return load_error;
}

static rpc_error *apply_message(floe_bytes message) {
  server_config *config;
  TRY(server_config_parse(message, &config));
  return apply(config);
}

static bool is_in_force(floe_bytes message) {
  return current && bytes_equal(message, floe_buffer_bytes(&current->message));
}

static rpc_error *apply_file(void) {
  FLOE_SCOPED_BUFFER(contents);
  TRY(config_read(CONFIG_MODEL_SERVER, settings.model_config_file, &contents));
  floe_bytes message = floe_buffer_bytes(&contents);
  bool was_just_refused = refused_at > 0 && bytes_equal(message, floe_buffer_bytes(&refused)) &&
                          now() - refused_at < (double)settings.load_retry_micros * 1e-6;
  if (is_in_force(message) || was_just_refused) {
    return NULL;
  }
  rpc_error *error = apply_message(message);
  if (!is_in_force(message)) {
    refused.size = 0;
    floe_buffer_append(&refused, message.data, message.size);
    refused_at = now();
  }
  return error ? annotate(error, "'%s'", settings.model_config_file) : NULL;
}

static void poll_file(void) {
  rpc_error *error = apply_file();
  if (error && (!last_complaint || strcmp(last_complaint, error->message) != 0)) {
    log_line("%s", error->message);
  }
  free(last_complaint);
  last_complaint = error ? format_text("%s", error->message) : NULL;
  free(error);
}

static void answer_reload(call *request) {
  floe_bytes message;
  request->error = grpc_read_reload(request, &message);
  if (!request->error) {
    request->error = apply_message(message);
  }
  if (request->error) {
    log_line("a client's config failed: %s", request->error->message);
  } else {
    log_line("took a client's config");
    grpc_write_reload(request);
  }
  versions_sweep();
  completion_post(request);
}

// When to poll next. A period of 0 or less means never.
static double next_poll(int64_t period) {
  return period > 0 ? now() + (double)period : INFINITY;
}

// Sleeps until `time`, or until there is a reload to give. False if the thread should end.
static bool wait_for_work(double time, call **reload) {
  pthread_mutex_lock(&lock);
  if (TAILQ_EMPTY(&reloads) && !should_stop) {
    wait_until(&wake, &lock, time);
  }
  *reload = TAILQ_FIRST(&reloads);
  if (*reload) {
    TAILQ_REMOVE(&reloads, *reload, in_list);
    reload_count--;
  }
  bool goes_on = *reload || !should_stop;
  pthread_mutex_unlock(&lock);
  return goes_on;
}

static void *run_loader(void *unused) {
  (void)unused;
  int64_t file_period = settings.model_config_file ? settings.config_poll_seconds : 0;
  double file_time = next_poll(file_period);
  double folder_time = next_poll(settings.folder_poll_seconds);
  while (true) {
    double sweep_time = now() + (versions_sweep() ? SWEEP_SECONDS : IDLE_SECONDS);
    call *reload;
    if (!wait_for_work(fmin(sweep_time, fmin(file_time, folder_time)), &reload)) {
      return NULL;
    }
    if (reload) {
      answer_reload(reload);
    }
    if (now() >= file_time) {
      poll_file();
      file_time = next_poll(file_period);
    }
    if (now() >= folder_time) {
      look_for_versions();
      folder_time = next_poll(settings.folder_poll_seconds);
    }
  }
}

rpc_error *loader_load_first(void) {
  TRY(batching_config_read(settings.batching_parameters_file, &batching));
  rpc_error *error =
      settings.model_config_file
          ? apply_file()
          : apply(server_config_of_one(settings.model_name, settings.model_base_path));
  if (error && error->code == RPC_UNAVAILABLE && settings.folder_poll_seconds > 0) {
    free(error);
    // Logs what it waits for.
    look_for_versions();
    return NULL;
  }
  return error;
}

void loader_start(void) {
  is_started = pthread_create(&thread, NULL, run_loader, NULL) == 0;
  require_memory(is_started ? &thread : NULL);
}

rpc_error *loader_submit(call *request) {
  pthread_mutex_lock(&lock);
  bool has_room = reload_count < MAX_WAITING_RELOADS;
  if (has_room) {
    TAILQ_INSERT_TAIL(&reloads, request, in_list);
    reload_count++;
    pthread_cond_signal(&wake);
  }
  pthread_mutex_unlock(&lock);
  return has_room ? NULL : fail(RPC_UNAVAILABLE, "too many configs are waiting to be loaded");
}

void loader_stop(void) {
  pthread_mutex_lock(&lock);
  should_stop = true;
  pthread_cond_signal(&wake);
  pthread_mutex_unlock(&lock);
  if (is_started) {
    pthread_join(thread, NULL);
  }
  versions_clear();
  server_config_destroy(current);
  current = NULL;
}
