#include "calls/call.h"

#include <math.h>

#include "calls/examples.h"
#include "calls/grpc_messages.h"
#include "calls/rest_messages.h"
#include "program/settings.h"

// What one call may take of the event loop.
#define LOOP_TENSOR_BYTES (16 << 10)
#define LOOP_RUN_SECONDS 1e-3

call *call_create(api_protocol protocol) {
  call *request = allocate(1, sizeof *request);
  request->protocol = protocol;
  request->start = now();
  request->deadline = INFINITY;
  request->queued_seconds = -1;
  return request;
}

void call_destroy(call *request) {
  inference_clear(&request->inference);
  servable_release(request->servable);
  floe_buffer_free(&request->request);
  floe_buffer_free(&request->path);
  floe_buffer_free(&request->reply);
  free(request->error);
  free(request);
}

static rpc_error *needs_worker(void) {
  return fail(RPC_NEEDS_WORKER, "the call is too slow for the event loop");
}

static rpc_error *check_method_name(const signature *chosen, api_method method) {
  bool classifies = strcmp(chosen->method, METHOD_CLASSIFY) == 0;
  bool regresses = strcmp(chosen->method, METHOD_REGRESS) == 0;
  bool suits = classifies || regresses || strcmp(chosen->method, METHOD_PREDICT) == 0;
  if (method != API_PREDICT) {
    suits = method == API_CLASSIFY ? classifies : regresses;
  }
  REQUIRE(suits, "the signature '%s' has the method name '%s', which does not suit the request",
          chosen->key, chosen->method);
  return NULL;
}

rpc_error *call_choose_signature(call *request, floe_bytes key, api_method method) {
  signature *chosen = servable_find_signature(request->servable, key);
  if (!chosen) {
    floe_bytes name = key.size ? key : bytes_of(DEFAULT_SIGNATURE);
    return fail(method == API_PREDICT ? RPC_FAILED_PRECONDITION : RPC_INVALID_ARGUMENT,
                "Serving signature key \"%.*s\" not found.", SHOW(name));
  }
  if (settings.checks_method_names) {
    TRY(check_method_name(chosen, method));
  }
  if (method != API_PREDICT) {
    TRY(examples_check_signature(chosen, method));
  }
  if (request->is_on_loop && !atomic_load_explicit(&chosen->is_quick, memory_order_relaxed)) {
    return needs_worker();
  }
  inference_clear(&request->inference);
  return inference_start(&request->inference, request->servable, chosen);
}

size_t call_tensor_allowance(const call *request) {
  return request->is_on_loop ? LOOP_TENSOR_BYTES : (size_t)settings.max_request_bytes;
}

rpc_error *call_decode(call *request) {
  if (request->protocol == PROTOCOL_REST) {
    return request->method == API_PREDICT ? rest_read_predict(request)
                                          : rest_read_examples(request);
  }
  return request->method == API_PREDICT ? grpc_read_predict(request) : grpc_read_examples(request);
}

rpc_error *call_encode(call *request) {
  if (request->protocol == PROTOCOL_REST) {
    TRY(request->method == API_PREDICT ? rest_write_predict(request) : rest_write_results(request));
  } else {
    TRY(request->method == API_PREDICT ? grpc_write_predict(request) : grpc_write_results(request));
  }
  inference_clear(&request->inference);
  return check_buffer(&request->reply);
}

rpc_error *call_check_wanted(const call *request) {
  if (now() >= request->deadline) {
    return fail(RPC_DEADLINE_EXCEEDED, "the deadline has passed");
  }
  return request->is_cancelled ? fail(RPC_CANCELLED, "the request was cancelled") : NULL;
}

floe_run_options call_options(double deadline, floe_cancel_callback *is_abandoned, void *argument) {
  floe_cancel *cancel = NULL;
  floe_status_free(floe_cancel_create(&cancel));
  floe_cancel_set_callback(require_memory(cancel), is_abandoned, argument);
  // A timeout of 0 would be none.
  return (floe_run_options){cancel, isinf(deadline) ? 0 : fmax(deadline - now(), 1e-9)};
}

void call_options_free(floe_run_options *options) {
  floe_cancel_destroy((floe_cancel *)options->cancel);
}

static bool is_cancelled(void *request) {
  return ((const call *)request)->is_cancelled;
}

static rpc_error *run_on_worker(call *request) {
  floe_run_options options = call_options(request->deadline, is_cancelled, request);
  rpc_error *error = inference_run(&request->inference, &options);
  call_options_free(&options);
  return error;
}

// Counts a string's text too.
static size_t output_bytes(const inference *run) {
  size_t size = 0;
  for (size_t i = 0; i < run->signature->outputs.count; i++) {
    const floe_tensor *tensor = run->outputs[i];
    size += (size_t)floe_tensor_count(tensor) * floe_dtype_size(floe_tensor_dtype(tensor));
    if (floe_tensor_dtype(tensor) == FLOE_STRING) {
      const floe_bytes *strings = floe_tensor_data(tensor);
      for (int64_t k = 0; k < floe_tensor_count(tensor) && size <= LOOP_TENSOR_BYTES; k++) {
        size += strings[k].size;
      }
    }
  }
  return size;
}

// Only models without state run on the loop, so a run that is given up can be repeated.
static rpc_error *run_on_loop(call *request) {
  inference *run = &request->inference;
  if (!inference_is_ready(run)) {
    return needs_worker();
  }
  rpc_error *error = inference_run(run, &(floe_run_options){.timeout = LOOP_RUN_SECONDS});
  bool is_too_much =
      error ? error->code == RPC_DEADLINE_EXCEEDED : output_bytes(run) > LOOP_TENSOR_BYTES;
  if (is_too_much) {
    free(error);
    return needs_worker();
  }
  return error;
}

rpc_error *call_run(call *request) {
  rpc_error *error = request->is_on_loop ? run_on_loop(request) : run_on_worker(request);
  double seconds = request->inference.seconds;
  if (seconds > 0) {
    request->run_seconds += seconds;
    signature_note_time(request->inference.signature, seconds);
  }
  return error;
}

rpc_error *call_execute(call *request) {
  if (request->method == API_MULTI_INFERENCE) {
    return grpc_multi_inference(request);
  }
  TRY(call_decode(request));
  TRY(call_run(request));
  return call_encode(request);
}
