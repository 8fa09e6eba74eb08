// A growing run of bytes. Appending never fails: a lack of memory is kept, and asked for once at
// the end with floe_buffer_status.

#pragma once

#include <stdarg.h>

#include "base/bytes.h"
#include "base/status.h"

// Starts as {0}.
typedef struct floe_buffer {
  char *data;
  size_t size;
  size_t capacity;
  bool failed;
} floe_buffer;

void floe_buffer_free(floe_buffer *buffer);

// Declares an empty buffer that is freed when its scope ends.
#define FLOE_SCOPED_BUFFER(name) __attribute__((cleanup(floe_buffer_free))) floe_buffer name = {0}

bool floe_buffer_grow(floe_buffer *buffer, size_t extra);

// Adds `size` bytes for the caller to fill, or returns NULL.
static inline char *floe_buffer_extend(floe_buffer *buffer, size_t size) {
  if (size >= buffer->capacity - buffer->size && !floe_buffer_grow(buffer, size)) {
    return NULL;
  }
  buffer->size += size;
  return buffer->data + buffer->size - size;
}

static inline void floe_buffer_append(floe_buffer *buffer, const void *data, size_t size) {
  char *target = floe_buffer_extend(buffer, size);
  if (target) {
    floe_copy(target, data, size);
  }
}

static inline void floe_buffer_append_text(floe_buffer *buffer, const char *text) {
  floe_buffer_append(buffer, text, strlen(text));
}

static inline void floe_buffer_append_char(floe_buffer *buffer, char character) {
  floe_buffer_append(buffer, &character, 1);
}

// Appends `text` with its control characters, and bytes that are no UTF-8, spelt as \xNN, so that a
// terminal only shows them.
void floe_buffer_append_printable(floe_buffer *buffer, floe_bytes text);

FLOE_PRINTF(2) void floe_buffer_printf(floe_buffer *buffer, const char *format, ...);
void floe_buffer_vprintf(floe_buffer *buffer, const char *format, va_list arguments);

// The contents with a NUL after them. Like floe_buffer_bytes, valid until the next append.
const char *floe_buffer_text(floe_buffer *buffer);

static inline floe_bytes floe_buffer_bytes(const floe_buffer *buffer) {
  return (floe_bytes){buffer->data, buffer->size};
}

static inline floe_status floe_buffer_status(const floe_buffer *buffer) {
  return buffer->failed ? floe_no_memory() : FLOE_OK;
}
