// Failures as clients see them: one of gRPC's codes, and a message.

#pragma once

#include "program/system.h"

typedef enum rpc_code {
  RPC_OK,
  RPC_CANCELLED,
  RPC_UNKNOWN,
  RPC_INVALID_ARGUMENT,
  RPC_DEADLINE_EXCEEDED,
  RPC_NOT_FOUND,
  RPC_ALREADY_EXISTS,
  RPC_PERMISSION_DENIED,
  RPC_RESOURCE_EXHAUSTED,
  RPC_FAILED_PRECONDITION,
  RPC_ABORTED,
  RPC_OUT_OF_RANGE,
  RPC_UNIMPLEMENTED,
  RPC_INTERNAL,
  RPC_UNAVAILABLE,
  RPC_DATA_LOSS,
  RPC_CODE_COUNT,
} rpc_code;

// A function that returns one gives NULL for success. Its receiver frees it with free.
typedef struct rpc_error {
  rpc_code code;
  char message[];
} rpc_error;

#define FAILURE __attribute__((cold, returns_nonnull, warn_unused_result))

FAILURE PRINTF(2) rpc_error *fail(rpc_code code, const char *format, ...);

// Takes over `error`, and returns it as "context: message".
FAILURE PRINTF(2) rpc_error *annotate(rpc_error *error, const char *format, ...);

// Takes over a status of the library, which may be FLOE_OK. Its advice is left out, since a client
// can set no option.
rpc_error *from_status(floe_status status);

// The same for the log, with advice that names the server's flags.
rpc_error *from_status_for_operator(floe_status status);

// An error if the buffer ran out of memory.
rpc_error *check_buffer(const floe_buffer *buffer);

// Such as "NOT_FOUND".
const char *rpc_code_name(rpc_code code);
int rpc_code_http_status(rpc_code code);

// Returns from the enclosing function if the expression gives an error.
#define TRY(expression)                                                                            \
  do {                                                                                             \
    rpc_error *failure_ = (expression);                                                            \
    if (failure_) {                                                                                \
      return failure_;                                                                             \
    }                                                                                              \
  } while (0)

// Returns RPC_INVALID_ARGUMENT with a printf-style message unless the condition holds.
#define REQUIRE(condition, ...)                                                                    \
  do {                                                                                             \
    if (!(condition)) {                                                                            \
      return fail(RPC_INVALID_ARGUMENT, __VA_ARGS__);                                              \
    }                                                                                              \
  } while (0)
