// What the library's own threads need of the system: starting, sleeping, and surviving a fork.

#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

// Starts a thread that takes no signals, since those are for the program's own threads. It runs on
// `processors` if that is possible and not NULL. False if the system refuses.
bool floe_thread_start(void *(*function)(void *), void *argument, const cpu_set_t *processors,
                       pthread_t *thread);

// Memory for what is known about threads, or NULL. It is all zero at first, and again in a child
// after fork, which has none of its parent's threads.
void *floe_thread_state_create(size_t size);
void floe_thread_state_destroy(void *state, size_t size);

#define FLOE_FOREVER (-1)

// Sleeps if `word` has the value `expected`, until floe_futex_wake or for `nanoseconds`. It may
// also return early.
void floe_futex_wait(atomic_int *word, int expected, int64_t nanoseconds);
void floe_futex_wake(atomic_int *word);
