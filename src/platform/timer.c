#include "platform/timer.h"

#include <stdlib.h>
#include <unistd.h>

#include "platform/thread.h"

enum {
  STOPPED,
  RUNNING,
  REQUESTED, // Running, and there was a request since the latest call began.
};

// All zero at first, and again in a child after fork.
typedef struct {
  atomic_int activity;
  atomic_int is_closing;
  pthread_mutex_t lock; // Guards the two below.
  pid_t process;        // In which `thread` is yet to be joined, or 0.
  pthread_t thread;
} timer_state;

struct floe_timer {
  int64_t interval_nanoseconds;
  floe_timer_callback *callback;
  void *argument;
  timer_state *state;
};

static void *run_timer(void *argument) {
  const floe_timer *timer = argument;
  timer_state *state = timer->state;
  for (;;) {
    floe_futex_wait(&state->is_closing, false, timer->interval_nanoseconds);
    if (atomic_load(&state->is_closing)) {
      return NULL;
    }
    atomic_store(&state->activity, RUNNING);
    bool wants_more = timer->callback(timer->argument);
    if (!wants_more && atomic_compare_exchange_strong(&state->activity, &(int){RUNNING}, STOPPED)) {
      return NULL;
    }
  }
}

static void join_thread(timer_state *state) {
  if (state->process == getpid()) {
    pthread_join(state->thread, NULL);
  }
  state->process = 0;
}

void floe_timer_request(floe_timer *timer) {
  timer_state *state = timer->state;
  if (atomic_load(&state->activity) == REQUESTED ||
      atomic_exchange(&state->activity, REQUESTED) != STOPPED) {
    return;
  }
  pthread_mutex_lock(&state->lock);
  join_thread(state);
  if (floe_thread_start(run_timer, timer, NULL, &state->thread)) {
    state->process = getpid();
  } else {
    atomic_store(&state->activity, STOPPED);
  }
  pthread_mutex_unlock(&state->lock);
}

floe_status floe_timer_create(int64_t interval_nanoseconds, floe_timer_callback *callback,
                              void *argument, floe_timer **timer) {
  floe_timer *made = malloc(sizeof *made);
  if (!made) {
    return floe_no_memory();
  }
  *made = (floe_timer){interval_nanoseconds, callback, argument,
                       floe_thread_state_create(sizeof(timer_state))};
  if (!made->state) {
    free(made);
    return floe_no_memory();
  }
  *timer = made;
  return FLOE_OK;
}

void floe_timer_destroy(floe_timer *timer) {
  if (!timer) {
    return;
  }
  atomic_store(&timer->state->is_closing, true);
  floe_futex_wake(&timer->state->is_closing);
  join_thread(timer->state);
  floe_thread_state_destroy(timer->state, sizeof(timer_state));
  free(timer);
}
