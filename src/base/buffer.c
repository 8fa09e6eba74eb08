#include "base/buffer.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

void floe_buffer_free(floe_buffer *buffer) {
  free(buffer->data);
  *buffer = (floe_buffer){0};
}

// There is always one spare byte, for floe_buffer_text's NUL.
bool floe_buffer_grow(floe_buffer *buffer, size_t extra) {
  size_t capacity = FLOE_MAX(2 * buffer->capacity, buffer->size + extra + 128);
  bool may_grow =
      !buffer->failed && extra <= SIZE_MAX / 4 && floe_memory_suffices(capacity - buffer->capacity);
  char *data = may_grow ? realloc(buffer->data, capacity) : NULL;
  if (!data) {
    buffer->failed = true;
    return false;
  }
  buffer->data = data;
  buffer->capacity = capacity;
  return true;
}

void floe_buffer_append_printable(floe_buffer *buffer, floe_bytes text) {
  const unsigned char *bytes = (const unsigned char *)text.data;
  for (size_t i = 0; i < text.size; i++) {
    bool is_c1_control = bytes[i] == 0xc2 && i + 1 < text.size && (bytes[i + 1] & 0xe0) == 0x80;
    if (is_c1_control) {
      floe_buffer_printf(buffer, "\\xc2\\x%02x", bytes[++i]);
    } else if (bytes[i] < ' ' || bytes[i] == 0x7f) {
      floe_buffer_printf(buffer, "\\x%02x", bytes[i]);
    } else {
      floe_buffer_append_char(buffer, text.data[i]);
    }
  }
}

void floe_buffer_vprintf(floe_buffer *buffer, const char *format, va_list arguments) {
  char line[256];
  va_list again;
  va_copy(again, arguments);
  int size = vsnprintf(line, sizeof line, format, arguments);
  char *target = floe_buffer_extend(buffer, size < 0 ? SIZE_MAX : (size_t)size);
  if (target && (size_t)size < sizeof line) {
    memcpy(target, line, (size_t)size);
  } else if (target) {
    vsnprintf(target, (size_t)size + 1, format, again);
  }
  va_end(again);
}

void floe_buffer_printf(floe_buffer *buffer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  floe_buffer_vprintf(buffer, format, arguments);
  va_end(arguments);
}

const char *floe_buffer_text(floe_buffer *buffer) {
  if (!buffer->data) {
    return "";
  }
  buffer->data[buffer->size] = '\0';
  return buffer->data;
}
