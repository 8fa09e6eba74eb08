// A pool of worker threads.

#pragma once

#include <stdint.h>

#include "base/status.h"

typedef struct floe_threads floe_threads;

// `count` includes the calling thread; 0 means the processors that the process may use. Workers
// start when first needed, and again in a child after fork.
FLOE_MUST_USE floe_status floe_threads_create(int count, floe_threads **threads);

// Accepts NULL.
void floe_threads_destroy(floe_threads *threads);

// 1 for NULL.
int floe_threads_count(const floe_threads *threads);

// Does items [begin, end). No two calls that run at once have the same `worker`, which is below
// floe_threads_count: it picks a thread's scratch memory.
typedef void floe_task(void *argument, int64_t begin, int64_t end, int worker);

// Runs the task over [0, count), in ranges of at least `grain` items but for the last, and returns
// when all are done. The caller does all the work itself if `threads` is NULL or busy with another
// call, or if `count` is at most `grain`.
void floe_parallel(floe_threads *threads, int64_t count, int64_t grain, floe_task *task,
                   void *argument);
