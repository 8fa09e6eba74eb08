// Small needs of every part of the server: memory, time and the log.

#pragma once

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "floe/buffer.h"

#define COUNT(array) (sizeof(array) / sizeof(array)[0])
#define PRINTF(format_index) __attribute__((format(printf, format_index, format_index + 1)))

// The two arguments that "%.*s" takes. Long text is cut, since this is for messages.
#define SHOW(bytes) (int)((bytes).size < 200 ? (bytes).size : 200), (bytes).data ? (bytes).data : ""

static inline floe_bytes bytes_of(const char *text) {
  return (floe_bytes){text, strlen(text)};
}

static inline bool bytes_equal(floe_bytes a, floe_bytes b) {
  return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool bytes_are(floe_bytes bytes, const char *text) {
  return bytes_equal(bytes, bytes_of(text));
}

// These are for small records, and end the program if there is no memory even for those. What a
// request can make large goes into buffers and tensors, which fail with an error.
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void *reallocate(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
PRINTF(1) char *format_text(const char *format, ...) __attribute__((returns_nonnull));
void *require_memory(void *memory) __attribute__((returns_nonnull));

// Adds a zeroed item to an array that has `count`, and gives its address.
#define APPEND(items, count)                                                                       \
  ((items) = reallocate(items, (count) + 1, sizeof *(items)),                                      \
   (__typeof__(items))memset(&(items)[(count)++], 0, sizeof *(items)))

// Seconds on the monotonic clock.
double now(void);

// Waits on a condition until a time of that clock.
void wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, double time);

// Reads a decimal number that has nothing but digits.
bool parse_digits(floe_bytes text, int64_t *number);

// One line on stderr, after the time. Control characters are spelt out.
PRINTF(1) void log_line(const char *format, ...);
