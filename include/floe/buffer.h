// A growing run of bytes, which floe's writers of JSON and protobuf append to. Appending never
// fails: a lack of memory sets `failed`, which the caller checks once at the end.

#ifndef FLOE_BUFFER_H
#define FLOE_BUFFER_H

#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

#include "floe/dtype.h"

#ifdef __cplusplus
extern "C" {
#endif

// Starts as {0}.
typedef struct floe_buffer {
  char *data;
  size_t size;
  size_t capacity;
  bool failed;
} floe_buffer;

// Leaves the buffer empty and ready for use.
FLOE_API void floe_buffer_free(floe_buffer *buffer);

// Declares an empty buffer that is freed when its scope ends.
#define FLOE_SCOPED_BUFFER(name) __attribute__((cleanup(floe_buffer_free))) floe_buffer name = {0}

// Makes room for `extra` more bytes and a NUL, or returns false.
FLOE_API bool floe_buffer_grow(floe_buffer *buffer, size_t extra);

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
  if (target && size) {
    memcpy(target, data, size);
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
FLOE_API void floe_buffer_append_printable(floe_buffer *buffer, floe_bytes text);

FLOE_API void floe_buffer_printf(floe_buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
FLOE_API void floe_buffer_vprintf(floe_buffer *buffer, const char *format, va_list arguments);

// The contents with a NUL after them. Like floe_buffer_bytes, valid until the next append.
FLOE_API const char *floe_buffer_text(floe_buffer *buffer);

static inline floe_bytes floe_buffer_bytes(const floe_buffer *buffer) {
  floe_bytes bytes = {buffer->data, buffer->size};
  return bytes;
}

#ifdef __cplusplus
}
#endif

#endif
