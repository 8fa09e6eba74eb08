// Sessions, their options and their partial runs.

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

#include "shell.h"

// Most steps have no more feeds and fetches than this, and are run without allocating a list.
#define FEW_TENSORS 32

// A partial run ends when its last feed, fetch and target have come.
typedef struct pending_run {
  char handle[24];
  floe_partial_run *run;
  size_t items_left;
  struct pending_run *next;
} pending_run;

struct TF_Session {
  floe_dataflow_session *session;
  double timeout;
  atomic_bool is_closed;
  pthread_mutex_t lock; // Held by a partial run.
  pending_run *pending;
  uint64_t partial_run_count;
};

TF_SessionOptions *TF_NewSessionOptions(void) {
  return calloc(1, sizeof(TF_SessionOptions));
}

void TF_SetTarget(TF_SessionOptions *options, const char *target) {
  options->is_remote = target && *target;
}

void TF_SetConfig(TF_SessionOptions *options, const void *proto, size_t length, TF_Status *status) {
  report_parse(status, floe_config_proto_decode((floe_bytes){proto, length}, &options->config));
}

void TF_DeleteSessionOptions(TF_SessionOptions *options) {
  free(options);
}

floe_status shared_runtime(int threads, floe_runtime **runtime) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static floe_runtime *shared;
  *runtime = NULL;
  if (threads) {
    return FLOE_OK;
  }
  pthread_mutex_lock(&lock);
  floe_status status = shared ? FLOE_OK : floe_runtime_create(NULL, &shared);
  *runtime = shared;
  pthread_mutex_unlock(&lock);
  return status;
}

// A session that has yet to be given its graph, and floe's options for that.
static TF_Session *start_session(const TF_SessionOptions *given, floe_options *options,
                                 TF_Status *status) {
  given = given ? given : &(TF_SessionOptions){0};
  if (given->is_remote) {
    fail(status, TF_UNIMPLEMENTED, "floe runs only in this process, so a session takes no target");
    return NULL;
  }
  const char *precision = getenv("FLOE_PRECISION");
  options->precision = precision && *precision ? precision : NULL;
  options->threads = given->config.threads;
  if (!report(status, shared_runtime(options->threads, &options->runtime))) {
    return NULL;
  }
  TF_Session *session = calloc(1, sizeof *session);
  if (check_memory(status, session)) {
    pthread_mutex_init(&session->lock, NULL);
    session->timeout = given->config.timeout;
  }
  return session;
}

TF_Session *TF_NewSession(TF_Graph *graph, const TF_SessionOptions *given, TF_Status *status) {
  floe_options options = {0};
  TF_Session *session = start_session(given, &options, status);
  if (session &&
      !report(status, floe_dataflow_session_create(graph_of(graph), &options, &session->session))) {
    TF_DeleteSession(session, NULL);
    return NULL;
  }
  return session;
}

TF_Session *TF_LoadSessionFromSavedModel(const TF_SessionOptions *given,
                                         const TF_Buffer *run_options, const char *folder,
                                         const char *const *tags, int tag_count, TF_Graph *graph,
                                         TF_Buffer *meta_graph_def, TF_Status *status) {
  const char **tag_list = new_array(count_of(tag_count) + 1, sizeof *tag_list);
  floe_options options = {.tags = tag_list};
  floe_bytes meta_graph;
  for (int i = 0; tag_list && i < tag_count; i++) {
    tag_list[i] = tags[i];
  }
  TF_Session *session =
      check_memory(status, tag_list) ? start_session(given, &options, status) : NULL;
  bool is_loaded =
      session &&
      report_parse(status, floe_run_options_decode(buffer_bytes(run_options), &(double){0})) &&
      report(status, floe_dataflow_session_load(graph_of(graph), folder, &options,
                                                &session->session, &meta_graph));
  free(tag_list);
  if (is_loaded && meta_graph_def) {
    is_loaded = copy_to_buffer(meta_graph_def, meta_graph, status);
  }
  if (!is_loaded) {
    TF_DeleteSession(session, NULL);
    return NULL;
  }
  return session;
}

void TF_CloseSession(TF_Session *session, TF_Status *status) {
  session->is_closed = true;
  succeed(status);
}

static void end_partial_run(pending_run **place) {
  pending_run *done = *place;
  *place = done->next;
  floe_partial_run_destroy(done->run);
  free(done);
}

void TF_DeleteSession(TF_Session *session, TF_Status *status) {
  succeed(status);
  if (!session) {
    return;
  }
  while (session->pending) {
    end_partial_run(&session->pending);
  }
  floe_dataflow_session_destroy(session->session);
  pthread_mutex_destroy(&session->lock);
  free(session);
}

// A session always sees all of its graph.
void TF_ExtendSession(TF_Session *session, TF_Status *status) {
  succeed(status);
}

static bool check_open(const TF_Session *session, TF_Status *status) {
  if (session->is_closed) {
    fail(status, TF_CANCELLED, "the session was closed");
  }
  return !session->is_closed;
}

// One step, or a part of one if `partial` is not NULL.
typedef struct {
  floe_dataflow_step step;
  floe_run_options options;
  floe_partial_run *partial;
} request;

// `tensors` has room for the feeds and then the fetches.
static bool run_lent(TF_Session *session, const request *asked, floe_tensor **tensors,
                     TF_Tensor **outputs, TF_Status *status) {
  const floe_dataflow_step *step = &asked->step;
  floe_tensor **results = tensors + step->feeds.count;
  floe_status result =
      asked->partial
          ? floe_partial_run_continue(asked->partial, step, tensors, results)
          : floe_dataflow_session_run(session->session, step, &asked->options, tensors, results);
  if (!report(status, result)) {
    return false;
  }
  bool has_all = true;
  for (size_t i = 0; i < step->fetches.count; i++) {
    if (has_all) {
      outputs[i] = adopt_tensor(results[i], true, status);
      has_all = outputs[i] != NULL;
    } else {
      floe_tensor_release(results[i]);
    }
  }
  for (size_t i = 0; !has_all && i < step->fetches.count; i++) {
    TF_DeleteTensor(outputs[i]);
    outputs[i] = NULL;
  }
  return has_all;
}

static bool run(TF_Session *session, const request *asked, TF_Tensor *const *inputs,
                TF_Tensor **outputs, TF_Status *status) {
  size_t feed_count = asked->step.feeds.count;
  size_t count = feed_count + asked->step.fetches.count;
  floe_tensor *few[FEW_TENSORS];
  floe_tensor **tensors = count <= FEW_TENSORS ? few : new_array(count, sizeof(floe_tensor *));
  if (!check_memory(status, tensors)) {
    return false;
  }
  size_t lent = 0;
  while (lent < feed_count && (tensors[lent] = lend_tensor(inputs[lent], status))) {
    lent++;
  }
  bool is_done = lent == feed_count && run_lent(session, asked, tensors, outputs, status);
  for (size_t i = 0; i < lent; i++) {
    floe_tensor_release(tensors[i]);
  }
  if (tensors != few) {
    free(tensors);
  }
  return is_done;
}

void TF_SessionRun(TF_Session *session, const TF_Buffer *run_options, const TF_Output *inputs,
                   TF_Tensor *const *input_values, int num_inputs, const TF_Output *outputs,
                   TF_Tensor **output_values, int num_outputs, const TF_Operation *const *targets,
                   int num_targets, TF_Buffer *run_metadata, TF_Status *status) {
  request asked = {
      {ports_of(inputs, num_inputs), ports_of(outputs, num_outputs), ops_of(targets, num_targets)},
      {.allows_file_ops = true}};
  clear_outputs(output_values, num_outputs);
  if (run_metadata && run_metadata->data) {
    fail(status, TF_INVALID_ARGUMENT, "the buffer for the run's metadata must be an empty one");
    return;
  }
  if (run_options && !report_parse(status, floe_run_options_decode(buffer_bytes(run_options),
                                                                   &asked.options.timeout))) {
    return;
  }
  if (asked.options.timeout == 0) {
    asked.options.timeout = session->timeout;
  }
  if (check_open(session, status)) {
    run(session, &asked, input_values, output_values, status);
  }
}

void TF_SessionPRunSetup(TF_Session *session, const TF_Output *inputs, int num_inputs,
                         const TF_Output *outputs, int num_outputs,
                         const TF_Operation *const *targets, int num_targets, const char **handle,
                         TF_Status *status) {
  floe_dataflow_step whole = {ports_of(inputs, num_inputs), ports_of(outputs, num_outputs),
                              ops_of(targets, num_targets)};
  pending_run *pending = calloc(1, sizeof *pending);
  *handle = NULL;
  if (!check_memory(status, pending) || !check_open(session, status) ||
      !report(status, floe_partial_run_create(session->session, &whole, &pending->run))) {
    free(pending);
    return;
  }
  pending->items_left = whole.feeds.count + whole.fetches.count + whole.targets.count;
  pthread_mutex_lock(&session->lock);
  snprintf(pending->handle, sizeof pending->handle, "%" PRIu64, ++session->partial_run_count);
  *handle = strdup(pending->handle);
  pending->next = session->pending;
  session->pending = pending;
  pthread_mutex_unlock(&session->lock);
  check_memory(status, *handle);
}

void TF_SessionPRun(TF_Session *session, const char *handle, const TF_Output *inputs,
                    TF_Tensor *const *input_values, int num_inputs, const TF_Output *outputs,
                    TF_Tensor **output_values, int num_outputs, const TF_Operation *const *targets,
                    int num_targets, TF_Status *status) {
  request asked = {
      {ports_of(inputs, num_inputs), ports_of(outputs, num_outputs), ops_of(targets, num_targets)}};
  size_t items = asked.step.feeds.count + asked.step.fetches.count + asked.step.targets.count;
  clear_outputs(output_values, num_outputs);
  pthread_mutex_lock(&session->lock);
  pending_run **place = &session->pending;
  while (*place && (!handle || strcmp((*place)->handle, handle) != 0)) {
    place = &(*place)->next;
  }
  if (!*place) {
    fail(status, TF_INVALID_ARGUMENT, "that partial run was never set up, or has ended");
  } else if (check_open(session, status)) {
    asked.partial = (*place)->run;
    if (run(session, &asked, input_values, output_values, status)) {
      (*place)->items_left -= items < (*place)->items_left ? items : (*place)->items_left;
    }
    if ((*place)->items_left == 0) {
      end_partial_run(place);
    }
  }
  pthread_mutex_unlock(&session->lock);
}

void TF_DeletePRunHandle(const char *handle) {
  free((void *)handle);
}

TF_DeviceList *TF_SessionListDevices(TF_Session *session, TF_Status *status) {
  return list_devices(status);
}
