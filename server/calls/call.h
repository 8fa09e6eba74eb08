// One request and its answer, by either protocol.
//
// The event loop makes a call, fills in its request, and later destroys it. In between, a worker or
// the loader may own it, and the loop touches only `is_cancelled`, `timer` and the last two
// members.

#pragma once

#include "calls/inference.h"
#include "models/registry.h"

typedef enum api_method {
  API_PREDICT,
  API_CLASSIFY,
  API_REGRESS,
  API_MULTI_INFERENCE,
  API_METADATA,
  API_STATUS,
  API_RELOAD,
  API_HEALTH,
  API_METHOD_COUNT,
} api_method;

typedef enum api_protocol {
  PROTOCOL_REST,
  PROTOCOL_GRPC,
  PROTOCOL_COUNT,
} api_protocol;

typedef struct batch_counts {
  int64_t own_rows;
  // Of the whole batch. Its first call carries them to the metrics.
  int64_t rows;
  int64_t padding;
} batch_counts;

typedef struct call {
  api_protocol protocol;
  api_method method;
  floe_buffer request;
  model_spec spec; // Points into the request, or into `path`.
  floe_buffer path;
  double start;
  double deadline; // INFINITY for none.
  bool is_from_this_machine;

  servable *servable;
  inference inference;
  bool is_on_loop; // Nothing slow may be done for it.
  bool is_in_rows; // It came as REST's "instances".
  int64_t example_count;
  double run_seconds;
  double queued_seconds; // Negative unless it was batched.
  batch_counts batch;

  floe_buffer reply;
  rpc_error *error;

  TAILQ_ENTRY(call) in_list; // A queue, a batch, or the completed calls.
  bool is_queued;            // The scheduler's lock guards it.
  atomic_bool is_cancelled;
  struct event *timer;
  size_t charged_bytes; // See net/body.h.
  // Called on the loop when an answer comes later.
  void (*on_answer)(struct call *);
  void *owner;
} call;

typedef TAILQ_HEAD(call_list, call) call_list;

call *call_create(api_protocol protocol);
void call_destroy(call *request);

// Starts the call's inference with the signature of this key, if that suits `method`.
rpc_error *call_choose_signature(call *request, floe_bytes key, api_method method);

// The steps of a prediction, a classification or a regression, once the call has its servable.
rpc_error *call_decode(call *request);
rpc_error *call_run(call *request);
rpc_error *call_encode(call *request);

// All three, or a whole multi-inference.
rpc_error *call_execute(call *request);

// An error if the client has gone, or the deadline has passed.
rpc_error *call_check_wanted(const call *request);

// Options that stop a run at the deadline, or once `is_abandoned` says so. The caller destroys
// their cancel with call_options_free.
floe_run_options call_options(double deadline, floe_cancel_callback *is_abandoned, void *argument);
void call_options_free(floe_run_options *options);

// The most bytes of tensors that the call may be decoded into, or encoded from on the loop.
size_t call_tensor_allowance(const call *request);

// A call on the loop that turns out to need more fails with this code, and starts again on a
// worker.
#define RPC_NEEDS_WORKER RPC_ABORTED
