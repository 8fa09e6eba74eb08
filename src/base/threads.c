#include "base/threads.h"

#include <stdlib.h>

struct floe_threads {
  int count;
};

floe_status floe_threads_create(int count, floe_threads **threads) {
  *threads = calloc(1, sizeof **threads);
  if (!*threads) {
    return floe_no_memory();
  }
  (*threads)->count = count ? count : 1;
  return FLOE_OK;
}

void floe_threads_destroy(floe_threads *threads) {
  free(threads);
}

int floe_threads_count(const floe_threads *threads) {
  return threads ? threads->count : 1;
}

void floe_parallel(floe_threads *threads, int64_t count, int64_t grain, floe_task *task,
                   void *argument) {
  (void)threads;
  (void)grain;
  if (count > 0) {
    task(argument, 0, count, 0);
  }
}
