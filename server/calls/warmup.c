#include "calls/warmup.h"

#include "calls/grpc_messages.h"
#include "floe/model.h"
#include "program/settings.h"

// As in TensorFlow Serving.
#define MAX_RECORDS 1000
// Made-up inputs may send a model into a long loop.
#define MADE_UP_SECONDS 10

typedef struct replay {
  servable *model;
  rpc_error *error;
} replay;

// Finds the request in a PredictionLog.
static rpc_error *read_log(floe_bytes record, api_method *method, floe_bytes *message) {
  static const struct {
    uint32_t tag;
    api_method method;
  } logs[] = {
      {FLOE_PROTO_BYTES(2), API_CLASSIFY},
      {FLOE_PROTO_BYTES(3), API_REGRESS},
      {FLOE_PROTO_BYTES(4), API_MULTI_INFERENCE},
      {FLOE_PROTO_BYTES(6), API_PREDICT},
  };
  for (size_t i = 0; i < COUNT(logs); i++) {
    floe_proto_field log;
    floe_proto_field request;
    if (floe_proto_find(record, logs[i].tag, &log) && log.tag &&
        floe_proto_find(log.bytes, FLOE_PROTO_BYTES(1), &request)) {
      *method = logs[i].method;
      *message = request.bytes;
      return NULL;
    }
  }
  return fail(RPC_INVALID_ARGUMENT, "it is no PredictionLog of a prediction, a classification, a "
                                    "regression or a multi-inference");
}

static rpc_error *run_request(servable *model, api_method method, floe_bytes message) {
  call *request = call_create(PROTOCOL_GRPC);
  request->method = method;
  request->servable = servable_retain(model);
  floe_buffer_append(&request->request, message.data, message.size);
  rpc_error *error = grpc_read_spec(request);
  if (!error) {
    error = call_execute(request);
  }
  call_destroy(request);
  return error;
}

static rpc_error *replay_record(servable *model, floe_bytes record) {
  REQUIRE(model->warmup_records < MAX_RECORDS, "there may be at most %d", MAX_RECORDS);
  api_method method;
  floe_bytes message;
  TRY(read_log(record, &method, &message));
  for (int64_t i = 0; i == 0 || i < settings.warmup_iterations; i++) {
    TRY(run_request(model, method, message));
  }
  model->warmup_records++;
  return NULL;
}

static void visit_record(floe_bytes record, void *argument) {
  replay *state = argument;
  if (!state->error) {
    state->error = replay_record(state->model, record);
  }
}

static rpc_error *replay_file(servable *model, const char *path) {
  replay state = {model};
  rpc_error *unreadable = from_status(floe_proto_read_records(path, visit_record, &state));
  if (!state.error) {
    return unreadable;
  }
  free(unreadable);
  return annotate(state.error, "'%s': record %" PRId64, path, model->warmup_records + 1);
}

// A failure says nothing about the model, since the inputs may make no sense to it.
static void run_made_up(servable *model, signature *chosen, int count) {
  floe_model *view = NULL;
  inference run = {0};
  rpc_error *error = inference_start(&run, model, chosen);
  if (!error) {
    error = from_status(floe_session_model(model->session, &chosen->spec, &view));
  }
  if (!error) {
    error = from_status(floe_model_feed(view, (const char *[]){NULL}, true, run.inputs));
  }
  for (int i = 0; i < count && !error; i++) {
    error = inference_run(&run, &(floe_run_options){.timeout = MADE_UP_SECONDS});
    for (size_t k = 0; k < chosen->outputs.count; k++) {
      floe_tensor_release(run.outputs[k]);
      run.outputs[k] = NULL;
    }
  }
  free(error);
  inference_clear(&run);
  floe_model_destroy(view);
}

rpc_error *warm_up(servable *model) {
  double start = now();
  char *path = servable_extra_asset(model, "tf_serving_warmup_requests");
  rpc_error *error = path ? replay_file(model, path) : NULL;
  for (size_t i = 0; i < model->signature_count && !path; i++) {
    signature *chosen = &model->signatures[i];
    if (chosen->callable && !floe_callable_changes_state(chosen->callable)) {
      // Weights are packed at their second use, and signatures share them.
      run_made_up(model, chosen, model->signature_count == 1 ? 2 : 1);
    }
  }
  free(path);
  model->warmup_seconds = now() - start;
  return error;
}
