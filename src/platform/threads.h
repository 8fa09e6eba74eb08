// A pool of worker threads, which shares a number of cores among those who call it.
//
// A caller always works on its own loop, and takes one core for that. The cores that no caller
// takes go to workers, which are lent out anew for each loop, in equal parts. So a lone run has all
// cores, and from as many runs as cores on, each has one thread and the workers sleep.
//
// Load changes only who does the work. How a kernel divides it, and so its result, depends on
// floe_threads_count alone.

#pragma once

#include <stdint.h>

#include "base/status.h"

typedef struct floe_threads floe_threads;

// `count` includes the calling thread; 0 means the processors that the process may use. Workers
// start when first needed, and again in a child after fork.
FLOE_MUST_USE floe_status floe_threads_create(int count, floe_threads **threads);

// Accepts NULL, as the functions below do.
void floe_threads_destroy(floe_threads *threads);

// 1 for NULL.
int floe_threads_count(const floe_threads *threads);

// These go around a run, to say that its thread takes a core even between its parallel loops.
void floe_threads_begin_run(floe_threads *threads);
void floe_threads_end_run(floe_threads *threads);

// Does items [begin, end). Within one loop, no two calls that run at once have the same `worker`,
// so it can pick a thread's scratch memory. It is below floe_threads_count, and 0 for the caller.
typedef void floe_task(void *argument, int64_t begin, int64_t end, int worker);

// Runs the task over [0, count), in ranges of at least `grain` items but for the last, and returns
// when all are done. The caller does all the work itself if no worker is free, or if `count` is at
// most `grain`.
void floe_parallel(floe_threads *threads, int64_t count, int64_t grain, floe_task *task,
                   void *argument);

// Keeps a task's `status` in the `failure` that a loop's tasks share, unless that has one already.
void floe_note_first_failure(_Atomic(floe_status) *failure, floe_status status);
