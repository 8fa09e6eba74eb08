// The protobuf messages of the gRPC API.

#pragma once

#include "calls/call.h"

// Sets the call's spec from a request of any method that is for a model.
rpc_error *grpc_read_spec(call *request);

// From the request to the call's inference, and from that to the reply.
rpc_error *grpc_read_predict(call *request);
rpc_error *grpc_write_predict(call *request);
rpc_error *grpc_read_examples(call *request);
rpc_error *grpc_write_results(call *request);

// Reads, runs and answers each task in turn.
rpc_error *grpc_multi_inference(call *request);

rpc_error *grpc_answer_metadata(call *request);
rpc_error *grpc_answer_health(call *request, bool is_serving);

// Lists the versions from `first` up to `end`, which may be NULL.
void grpc_write_status(floe_buffer *message, const model_version *first, const model_version *end);

// Gives the request's ModelServerConfig.
rpc_error *grpc_read_reload(const call *request, floe_bytes *config);
void grpc_write_reload(call *request);
