#include "program/error.h"

static const struct {
  const char *name;
  int http_status;
} codes[RPC_CODE_COUNT] = {
    [RPC_OK] = {"OK", 200},
    [RPC_CANCELLED] = {"CANCELLED", 499},
    [RPC_UNKNOWN] = {"UNKNOWN", 500},
    [RPC_INVALID_ARGUMENT] = {"INVALID_ARGUMENT", 400},
    [RPC_DEADLINE_EXCEEDED] = {"DEADLINE_EXCEEDED", 504},
    [RPC_NOT_FOUND] = {"NOT_FOUND", 404},
    [RPC_ALREADY_EXISTS] = {"ALREADY_EXISTS", 409},
    [RPC_PERMISSION_DENIED] = {"PERMISSION_DENIED", 403},
    [RPC_RESOURCE_EXHAUSTED] = {"RESOURCE_EXHAUSTED", 429},
    [RPC_FAILED_PRECONDITION] = {"FAILED_PRECONDITION", 400},
    [RPC_ABORTED] = {"ABORTED", 409},
    [RPC_OUT_OF_RANGE] = {"OUT_OF_RANGE", 400},
    [RPC_UNIMPLEMENTED] = {"UNIMPLEMENTED", 501},
    [RPC_INTERNAL] = {"INTERNAL", 500},
    [RPC_UNAVAILABLE] = {"UNAVAILABLE", 503},
    [RPC_DATA_LOSS] = {"DATA_LOSS", 500},
};

const char *rpc_code_name(rpc_code code) {
  return codes[code].name;
}

int rpc_code_http_status(rpc_code code) {
  return codes[code].http_status;
}

// `cause` may be NULL.
static rpc_error *make_error(rpc_code code, const char *cause, const char *format, va_list values) {
  FLOE_SCOPED_BUFFER(text);
  floe_buffer_vprintf(&text, format, values);
  if (cause) {
    floe_buffer_printf(&text, ": %s", cause);
  }
  rpc_error *error = allocate(1, sizeof *error + text.size + 1);
  error->code = code;
  memcpy(error->message, floe_buffer_text(&text), text.size);
  return error;
}

rpc_error *fail(rpc_code code, const char *format, ...) {
  va_list values;
  va_start(values, format);
  rpc_error *error = make_error(code, NULL, format, values);
  va_end(values);
  return error;
}

rpc_error *annotate(rpc_error *error, const char *format, ...) {
  va_list values;
  va_start(values, format);
  rpc_error *annotated = make_error(error->code, error->message, format, values);
  va_end(values);
  free(error);
  return annotated;
}

static rpc_code code_of(floe_status status) {
  switch (floe_status_code(status)) {
  case FLOE_INVALID:
  case FLOE_LIMIT:
    return RPC_INVALID_ARGUMENT;
  case FLOE_NOT_FOUND:
    return RPC_NOT_FOUND;
  case FLOE_EXISTS:
    return RPC_ALREADY_EXISTS;
  case FLOE_DAMAGED:
    return RPC_DATA_LOSS;
  case FLOE_UNSUPPORTED:
    return RPC_UNIMPLEMENTED;
  case FLOE_NO_MEMORY:
    return RPC_RESOURCE_EXHAUSTED;
  case FLOE_CANCELLED:
    return RPC_CANCELLED;
  case FLOE_TIMED_OUT:
    return RPC_DEADLINE_EXCEEDED;
  case FLOE_IO:
    return RPC_INTERNAL;
  default:
    return RPC_FAILED_PRECONDITION;
  }
}

static rpc_error *reword(floe_status status, const floe_option_name *names) {
  if (status == FLOE_OK) {
    return NULL;
  }
  char *message = require_memory(floe_status_reword(status, names));
  rpc_error *error = fail(code_of(status), "%s", message);
  free(message);
  floe_status_free(status);
  return error;
}

rpc_error *from_status(floe_status status) {
  static const floe_option_name none[] = {{0}};
  return reword(status, none);
}

rpc_error *from_status_for_operator(floe_status status) {
  static const floe_option_name flags[] = {
      {"assets", "--assets"},
      {"checkpoint", "--checkpoint"},
      {"inputs", "--inputs"},
      {"initializers", "--initializers"},
      {"outputs", "--outputs"},
      {"signature", "--signature"},
      {"tags", "--saved_model_tags"},
      {"values", "--set NAME=VALUE"},
      {0},
  };
  return reword(status, flags);
}

rpc_error *check_buffer(const floe_buffer *buffer) {
  return buffer->failed ? fail(RPC_RESOURCE_EXHAUSTED, "out of memory") : NULL;
}
