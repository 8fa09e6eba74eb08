// A libFuzzer target for the server's decoders. An input's first byte picks the method, and the
// rest is the request: JSON, or protobuf if FLOE_FUZZ_GRPC is set. No model runs. A prediction's
// inputs become its outputs, so that the encoders are under test too.

#include "calls/grpc_messages.h"
#include "calls/rest_messages.h"
#include "program/settings.h"

#define SPECS(items)                                                                               \
  { items, COUNT(items) }

static const floe_tensor_spec one[] = {{"x", "x:0", FLOE_FLOAT32, -1}};
static const floe_tensor_spec many[] = {
    {"s", "s:0", FLOE_STRING, -1},
    {"i", "i:0", FLOE_INT8, -1, .has_default = true},
    {"u", "u:0", FLOE_UINT64, -1, .has_default = true},
    {"b", "b:0", FLOE_BOOL, -1, .has_default = true},
    {"h", "h:0", FLOE_FLOAT16, -1, .has_default = true},
    {"d", "d:0", FLOE_FLOAT64, -1, .has_default = true},
};
static const floe_tensor_spec records[] = {{"inputs", "inputs:0", FLOE_STRING, -1}};
static const floe_tensor_spec scores[] = {{"scores", "scores:0", FLOE_FLOAT32, -1}};

static signature signatures[] = {
    {DEFAULT_SIGNATURE, METHOD_PREDICT, .inputs = SPECS(one), .outputs = SPECS(one)},
    {"many", METHOD_PREDICT, .inputs = SPECS(many), .outputs = SPECS(many)},
    {"classify", METHOD_CLASSIFY, .inputs = SPECS(records), .outputs = SPECS(scores)},
};
static servable model = {"m", .signatures = signatures, .signature_count = COUNT(signatures),
                         .default_signature = signatures};

static rpc_error *echo(call *request) {
  inference *run = &request->inference;
  for (size_t i = 0; i < run->signature->inputs.count; i++) {
    REQUIRE(run->inputs[i], "there is nothing to echo");
    run->outputs[i] = run->inputs[i];
    run->inputs[i] = NULL;
  }
  return call_encode(request);
}

static rpc_error *decode(call *request) {
  if (request->method == API_RELOAD && request->protocol == PROTOCOL_REST) {
    return rest_read_path(request, "POST", floe_buffer_text(&request->request));
  }
  if (request->method == API_RELOAD) {
    floe_bytes message;
    server_config *config;
    TRY(grpc_read_reload(request, &message));
    TRY(server_config_parse(message, &config));
    server_config_destroy(config);
    return NULL;
  }
  if (request->protocol == PROTOCOL_GRPC) {
    TRY(grpc_read_spec(request));
  }
  TRY(call_decode(request));
  return request->method == API_PREDICT ? echo(request) : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const api_method methods[] = {API_PREDICT, API_CLASSIFY, API_RELOAD};
  if (size == 0) {
    return 0;
  }
  settings.max_request_bytes = 1 << 16;
  call *request = call_create(getenv("FLOE_FUZZ_GRPC") ? PROTOCOL_GRPC : PROTOCOL_REST);
  request->method = methods[data[0] % COUNT(methods)];
  request->servable = servable_retain(&model);
  // With room only for a NUL, so that a sanitizer sees a read past the end.
  request->request = (floe_buffer){allocate(size, 1), size - 1, size};
  memcpy(request->request.data, data + 1, size - 1);
  request->error = decode(request);
  if (request->error) {
    rest_write_error(request);
  }
  call_destroy(request);
  return 0;
}
