#include "base/status.h"

#include <stdlib.h>

#include "base/buffer.h"

struct floe_error {
  floe_code code;
  const char *message;
};

static const struct floe_error no_memory = {FLOE_NO_MEMORY, "out of memory"};

floe_status floe_no_memory(void) {
  return (floe_status)&no_memory;
}

// Messages quote a model's text, so they are escaped here, once for all of them.
static floe_status make_error(floe_code code, const char *format, va_list arguments,
                              const char *cause) {
  FLOE_SCOPED_BUFFER(raw);
  FLOE_SCOPED_BUFFER(message);
  floe_buffer_vprintf(&raw, format, arguments);
  floe_buffer_append_printable(&message, floe_buffer_bytes(&raw));
  if (cause) {
    floe_buffer_printf(&message, ": %s", cause);
  }
  floe_status error =
      raw.failed || message.failed ? NULL : malloc(sizeof *error + message.size + 1);
  if (!error) {
    return floe_no_memory();
  }
  error->code = code;
  error->message = memcpy(error + 1, floe_buffer_text(&message), message.size + 1);
  return error;
}

floe_status floe_fail(floe_code code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  floe_status error = make_error(code, format, arguments, NULL);
  va_end(arguments);
  return error;
}

floe_status floe_fail_errno(const char *format, ...) {
  floe_code code = errno == ENOENT   ? FLOE_NOT_FOUND
                   : errno == EEXIST ? FLOE_EXISTS
                   : errno == ENOMEM ? FLOE_NO_MEMORY
                                     : FLOE_IO;
  const char *reason = strerror(errno);
  va_list arguments;
  va_start(arguments, format);
  floe_status error = make_error(code, format, arguments, reason);
  va_end(arguments);
  return error;
}

floe_status floe_annotate(floe_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  floe_status error = make_error(status->code, format, arguments, status->message);
  va_end(arguments);
  floe_status_free(status);
  return error;
}

floe_status floe_status_forgive(floe_status status) {
  floe_code code = floe_status_code(status);
  if (code == FLOE_NO_MEMORY || code == FLOE_CANCELLED) {
    return status;
  }
  floe_status_free(status);
  return FLOE_OK;
}

floe_code floe_status_code(floe_status status) {
  return status ? status->code : FLOE_NO_ERROR;
}

const char *floe_status_message(floe_status status) {
  return status ? status->message : "no error";
}

void floe_status_free(floe_status status) {
  if (status != &no_memory) {
    free(status);
  }
}
