#include "base/status.h"

#include <stdlib.h>

#include "base/buffer.h"

struct floe_error {
  floe_code code;
  const char *message; // What went wrong, and then the advice in the words of a C program.
  size_t cause_size;   // Of the part before the advice.
  const char *advice;  // As floe_advise took it, or NULL.
};

#define NO_MEMORY "out of memory"

static const struct floe_error no_memory = {FLOE_NO_MEMORY, NO_MEMORY, sizeof NO_MEMORY - 1};

floe_status floe_no_memory(void) {
  return (floe_status)&no_memory;
}

static floe_bytes cause_of(floe_status status) {
  return (floe_bytes){status->message, status->cause_size};
}

// Takes what comes before `separator` off `text`, and the separator, if there is one.
static floe_bytes take_until(floe_bytes *text, const char *separator) {
  const char *found = memmem(text->data, text->size, separator, strlen(separator));
  floe_bytes part = {text->data, found ? (size_t)(found - text->data) : text->size};
  *text = floe_bytes_skip(*text, found ? part.size + strlen(separator) : part.size);
  return part;
}

// Without `names`, as a C program knows the option. False if the caller has no such option.
static bool append_option(floe_buffer *text, floe_bytes member, const floe_option_name *names) {
  if (!names) {
    floe_buffer_printf(text, "the option '%.*s'", FLOE_SHOW(member));
    return true;
  }
  for (; names->member; names++) {
    if (floe_bytes_is(member, names->member)) {
      floe_buffer_append_text(text, names->name);
      return true;
    }
  }
  return false;
}

static void append_piece_of_advice(floe_buffer *text, floe_bytes piece,
                                   const floe_option_name *names) {
  size_t size_before = text->size;
  floe_buffer_append_text(text, "; ");
  while (piece.size) {
    floe_bytes words = take_until(&piece, "{");
    floe_buffer_append(text, words.data, words.size);
    if (piece.size && !append_option(text, take_until(&piece, "}"), names)) {
      text->size = size_before;
      return;
    }
  }
}

static void append_advice(floe_buffer *text, const char *advice, const floe_option_name *names) {
  floe_bytes rest = floe_bytes_of(advice ? advice : "");
  while (rest.size) {
    append_piece_of_advice(text, take_until(&rest, "; "), names);
  }
}

// `text` holds the cause, and gets the advice appended.
static floe_status make_error(floe_code code, floe_buffer *text, const char *advice) {
  size_t cause_size = text->size;
  append_advice(text, advice, NULL);
  floe_status error = text->failed ? NULL : malloc(sizeof *error + text->size + 1);
  if (!error) {
    return floe_no_memory();
  }
  const char *message = memcpy(error + 1, floe_buffer_text(text), text->size + 1);
  *error = (struct floe_error){code, message, cause_size, advice};
  return error;
}

// Messages quote a model's text, so they are escaped here, once for all of them.
static floe_status format_error(floe_code code, const char *format, va_list arguments,
                                floe_bytes cause, const char *advice) {
  FLOE_SCOPED_BUFFER(raw);
  FLOE_SCOPED_BUFFER(text);
  floe_buffer_vprintf(&raw, format, arguments);
  if (raw.failed) {
    return floe_no_memory();
  }
  floe_buffer_append_printable(&text, floe_buffer_bytes(&raw));
  if (cause.size) {
    floe_buffer_append_text(&text, ": ");
    floe_buffer_append(&text, cause.data, cause.size);
  }
  return make_error(code, &text, advice);
}

floe_status floe_fail(floe_code code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  floe_status error = format_error(code, format, arguments, (floe_bytes){0}, NULL);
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
  floe_status error = format_error(code, format, arguments, floe_bytes_of(reason), NULL);
  va_end(arguments);
  return error;
}

floe_status floe_annotate(floe_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  floe_status error =
      format_error(status->code, format, arguments, cause_of(status), status->advice);
  va_end(arguments);
  floe_status_free(status);
  return error;
}

floe_status floe_advise(floe_status status, const char *advice) {
  if (status == &no_memory) {
    return status;
  }
  FLOE_SCOPED_BUFFER(text);
  floe_buffer_append(&text, status->message, status->cause_size);
  floe_status error = make_error(status->code, &text, advice);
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

char *floe_status_reword(floe_status status, const floe_option_name *names) {
  if (!status) {
    return strdup(floe_status_message(status));
  }
  FLOE_SCOPED_BUFFER(text);
  floe_buffer_append(&text, status->message, status->cause_size);
  append_advice(&text, status->advice, names);
  return text.failed ? NULL : strdup(floe_buffer_text(&text));
}

void floe_status_free(floe_status status) {
  if (status != &no_memory) {
    free(status);
  }
}
