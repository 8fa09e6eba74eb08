// The paths and the JSON of the REST API.

#pragma once

#include "calls/call.h"

// Sets the call's method and spec from a path under /v1/, which is still percent-encoded.
rpc_error *rest_read_path(call *request, const char *http_method, const char *path);

// From the request to the call's inference, and from that to the reply.
rpc_error *rest_read_predict(call *request);
rpc_error *rest_write_predict(call *request);
rpc_error *rest_read_examples(call *request);
rpc_error *rest_write_results(call *request);

rpc_error *rest_write_metadata(call *request);

// Lists the versions from `first` up to `end`, which may be NULL.
void rest_write_status(floe_buffer *json, const model_version *first, const model_version *end);

// Replaces the reply by the call's error.
void rest_write_error(call *request);
