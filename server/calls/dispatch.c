#include "calls/dispatch.h"

#include <math.h>

#include "calls/completion.h"
#include "calls/grpc_messages.h"
#include "calls/rest_messages.h"
#include "calls/scheduler.h"
#include "models/loader.h"
#include "program/settings.h"
#include "reports/metrics.h"

// A larger request takes too long even to parse on the loop.
#define LOOP_REQUEST_BYTES (8 << 10)

static struct event_base *event_loop;
static bool is_draining;
static size_t pending_count;

static rpc_error *write_status(call *request) {
  model_spec spec = request->spec;
  REQUIRE(spec.name.size, "Missing ModelSpec");
  const model_entry *model = registry_find(spec.name);
  TRY(registry_resolve_label(model, &spec));
  const model_version *first = model ? model->versions : NULL;
  const model_version *end = NULL;
  if (spec.has_version) {
    first = registry_find_version(model, spec.version);
    if (!first) {
      return fail(RPC_NOT_FOUND, "Could not find version %" PRId64 " of model %.*s", spec.version,
                  SHOW(spec.name));
    }
    end = first->next;
  }
  if (!first) {
    return fail(RPC_NOT_FOUND, "Could not find any versions of model %.*s", SHOW(spec.name));
  }
  if (request->protocol == PROTOCOL_REST) {
    rest_write_status(&request->reply, first, end);
  } else {
    grpc_write_status(&request->reply, first, end);
  }
  return NULL;
}

static rpc_error *answer_status(call *request) {
  registry_lock();
  rpc_error *error = write_status(request);
  registry_unlock();
  return error;
}

// Whoever wrote batching parameters gets batches, however small the model.
static bool may_run_on_loop(const call *request) {
  const servable *model = request->servable;
  return request->request.size <= LOOP_REQUEST_BYTES && request->method != API_MULTI_INFERENCE &&
         !model->changes_state && !model->batching.is_from_file;
}

// Returns RPC_NEEDS_WORKER, with the call as it was, if it is no quick one.
static rpc_error *try_on_loop(call *request) {
  request->is_on_loop = true;
  rpc_error *error = call_execute(request);
  request->is_on_loop = false;
  inference_clear(&request->inference);
  if (error && error->code == RPC_NEEDS_WORKER) {
    request->run_seconds = 0;
  }
  return error;
}

// A worker that has the call stops by itself.
static void end_wait(call *request) {
  if (request->method != API_RELOAD && scheduler_withdraw(request)) {
    request->error = call_check_wanted(request);
    if (!request->error) {
      request->error = fail(RPC_DEADLINE_EXCEEDED, "the deadline has passed");
    }
    completion_post(request);
  }
}

static void on_deadline(evutil_socket_t fd, short events, void *request) {
  (void)fd;
  (void)events;
  end_wait(request);
}

static rpc_error *hand_to_worker(call *request) {
  double seconds = fmax(request->deadline - now(), 0);
  TRY(scheduler_submit(request));
  if (isfinite(seconds)) {
    request->timer = require_memory(evtimer_new(event_loop, on_deadline, request));
    event_add(request->timer,
              &(struct timeval){(time_t)seconds, (suseconds_t)(fmod(seconds, 1) * 1e6)});
  }
  return NULL;
}

static rpc_error *route_to_model(call *request, bool *is_pending) {
  if (request->protocol == PROTOCOL_GRPC) {
    TRY(grpc_read_spec(request));
  }
  if (request->method == API_STATUS) {
    return answer_status(request);
  }
  TRY(registry_acquire(request->spec, &request->servable));
  if (request->method == API_METADATA) {
    return request->protocol == PROTOCOL_REST ? rest_write_metadata(request)
                                              : grpc_answer_metadata(request);
  }
  if (may_run_on_loop(request)) {
    rpc_error *error = try_on_loop(request);
    if (!error || error->code != RPC_NEEDS_WORKER) {
      return error;
    }
    free(error);
  }
  TRY(hand_to_worker(request));
  *is_pending = true;
  return NULL;
}

static rpc_error *route(call *request, bool *is_pending) {
  if (request->method == API_HEALTH) {
    return grpc_answer_health(request, !is_draining);
  }
  if (request->method != API_RELOAD) {
    return route_to_model(request, is_pending);
  }
  if (!request->is_from_this_machine && !settings.allows_remote_reload) {
    return fail(RPC_PERMISSION_DENIED, "a config is taken only from the server's own machine, "
                                       "unless it is started with --allow_remote_reload");
  }
  TRY(loader_submit(request));
  *is_pending = true;
  return NULL;
}

// Keeps only the answer, so that a client who is slow to read it holds no model.
static void conclude(call *request) {
  if (!request->error) {
    request->error = check_buffer(&request->reply);
  }
  metrics_record(request);
  inference_clear(&request->inference);
  servable_release(request->servable);
  request->servable = NULL;
  request->spec = (model_spec){0};
  floe_buffer_free(&request->request);
}

static void receive(call *request) {
  if (request->timer) {
    event_free(request->timer);
    request->timer = NULL;
  }
  pending_count--;
  conclude(request);
  request->on_answer(request);
}

bool dispatch(call *request) {
  bool is_pending = false;
  rpc_error *error = request->error ? request->error : route(request, &is_pending);
  if (is_pending) {
    pending_count++;
    return false;
  }
  request->error = error;
  conclude(request);
  return true;
}

void dispatch_abandon(call *request) {
  request->is_cancelled = true;
  end_wait(request);
}

rpc_error *dispatch_start(struct event_base *loop, int processors) {
  event_loop = loop;
  TRY(completion_start(loop, receive));
  scheduler_start(processors);
  return NULL;
}

void dispatch_stop(void) {
  scheduler_stop();
  completion_stop();
}

void dispatch_begin_draining(void) {
  is_draining = true;
}

size_t dispatch_pending_count(void) {
  return pending_count;
}
