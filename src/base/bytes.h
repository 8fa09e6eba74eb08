// Views of bytes, and small arithmetic that everything needs.

#pragma once

#include <inttypes.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "floe/dtype.h"

#define FLOE_COUNT(array) (sizeof(array) / sizeof(array)[0])
#define FLOE_MIN(a, b) ((a) < (b) ? (a) : (b))
#define FLOE_MAX(a, b) ((a) > (b) ? (a) : (b))

// The two arguments that "%.*s" takes. Long text is cut, since this is for messages.
#define FLOE_SHOW(bytes) (int)FLOE_MIN((bytes).size, 500), (bytes).data ? (bytes).data : ""

static inline floe_bytes floe_bytes_of(const char *text) {
  return (floe_bytes){text, strlen(text)};
}

static inline bool floe_bytes_equal(floe_bytes a, floe_bytes b) {
  return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool floe_bytes_is(floe_bytes bytes, const char *text) {
  return floe_bytes_equal(bytes, floe_bytes_of(text));
}

// Orders as memcmp does, a prefix first.
static inline int floe_bytes_compare(floe_bytes a, floe_bytes b) {
  size_t shared = FLOE_MIN(a.size, b.size);
  int order = shared ? memcmp(a.data, b.data, shared) : 0;
  return order ? order : (a.size > b.size) - (a.size < b.size);
}

// All but the first `count` bytes, of which there must be that many.
static inline floe_bytes floe_bytes_skip(floe_bytes bytes, size_t count) {
  return count ? (floe_bytes){bytes.data + count, bytes.size - count} : bytes;
}

static inline bool floe_bytes_starts_with(floe_bytes bytes, const char *prefix) {
  size_t size = strlen(prefix);
  return bytes.size >= size && floe_bytes_is((floe_bytes){bytes.data, size}, prefix);
}

static inline bool floe_bytes_ends_with(floe_bytes bytes, const char *suffix) {
  size_t size = strlen(suffix);
  return bytes.size >= size && floe_bytes_is(floe_bytes_skip(bytes, bytes.size - size), suffix);
}

static inline bool floe_text_equal(const char *a, const char *b) {
  return a[0] == b[0] && strcmp(a, b) == 0;
}

// memcpy that accepts null pointers with a size of 0.
static inline void floe_copy(void *target, const void *source, size_t size) {
  if (size) {
    memcpy(target, source, size);
  }
}

// For a >= 0 and b > 0.
static inline int64_t floe_divide_up(int64_t a, int64_t b) {
  return a / b + (a % b != 0);
}
