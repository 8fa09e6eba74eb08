#include "base/buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <utf8proc.h>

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

// False for control codes, for marks that reverse the direction of text, and for what XML forbids.
static bool is_printable(int32_t code) {
  return code >= ' ' && !(code >= 0x7f && code < 0xa0) && !(code >= 0x202a && code <= 0x202e) &&
         !(code >= 0x2066 && code <= 0x2069) && code != 0xfffe && code != 0xffff;
}

void floe_buffer_append_printable(floe_buffer *buffer, floe_bytes text) {
  while (text.size) {
    const uint8_t *bytes = (const uint8_t *)text.data;
    int32_t code;
    utf8proc_ssize_t length = utf8proc_iterate(bytes, (utf8proc_ssize_t)text.size, &code);
    if (length > 0 && is_printable(code)) {
      floe_buffer_append(buffer, bytes, (size_t)length);
    } else {
      floe_buffer_printf(buffer, "\\x%02x", bytes[0]);
      length = 1;
    }
    text = floe_bytes_skip(text, (size_t)length);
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
