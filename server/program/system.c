#include "program/system.h"

#include <stdio.h>
#include <time.h>

void *require_memory(void *memory) {
  if (!memory) {
    fputs("floe: out of memory\n", stderr);
    _Exit(EXIT_FAILURE);
  }
  return memory;
}

void *allocate(size_t count, size_t size) {
  return require_memory(calloc(count ? count : 1, size));
}

void *reallocate(void *items, size_t count, size_t size) {
  return require_memory(reallocarray(items, count, size));
}

char *format_text(const char *format, ...) {
  va_list values;
  va_start(values, format);
  char *text;
  int size = vasprintf(&text, format, values);
  va_end(values);
  return require_memory(size < 0 ? NULL : text);
}

double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

void wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, double time) {
  // glibc before 2.30 takes the deadline for such a condition only by the wall clock.
  struct timespec until;
  clock_gettime(CLOCK_REALTIME, &until);
  double seconds_left = time - now();
  double seconds = (seconds_left > 0 ? seconds_left : 0) + (double)until.tv_nsec * 1e-9;
  until.tv_sec += (time_t)seconds;
  until.tv_nsec = (long)((seconds - (double)(time_t)seconds) * 1e9);
  pthread_cond_timedwait(condition, lock, &until);
}

bool parse_digits(floe_bytes text, int64_t *number) {
  *number = 0;
  for (size_t i = 0; i < text.size; i++) {
    if (text.data[i] < '0' || text.data[i] > '9' || __builtin_mul_overflow(*number, 10, number) ||
        __builtin_add_overflow(*number, text.data[i] - '0', number)) {
      return false;
    }
  }
  return text.size > 0;
}

void log_line(const char *format, ...) {
  FLOE_SCOPED_BUFFER(text);
  FLOE_SCOPED_BUFFER(printable);
  va_list values;
  va_start(values, format);
  floe_buffer_vprintf(&text, format, values);
  va_end(values);
  floe_buffer_append_printable(&printable, floe_buffer_bytes(&text));
  char stamp[32];
  strftime(stamp, sizeof stamp, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
  fprintf(stderr, "%s %s\n", stamp, floe_buffer_text(&printable));
}
