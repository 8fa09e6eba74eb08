#include "platform/thread.h"

#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool start_on(const cpu_set_t *processors, void *(*function)(void *), void *argument,
                     pthread_t *thread) {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0) {
    return false;
  }
  bool is_started = pthread_attr_setaffinity_np(&attributes, sizeof *processors, processors) == 0 &&
                    pthread_create(thread, &attributes, function, argument) == 0;
  pthread_attr_destroy(&attributes);
  return is_started;
}

bool floe_thread_start(void *(*function)(void *), void *argument, const cpu_set_t *processors,
                       pthread_t *thread) {
  // A thread inherits the signal mask of its creator.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  bool is_started = (processors && start_on(processors, function, argument, thread)) ||
                    pthread_create(thread, NULL, function, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return is_started;
}

void *floe_thread_state_create(size_t size) {
  void *state = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (state == MAP_FAILED) {
    return NULL;
  }
  madvise(state, size, MADV_WIPEONFORK);
  return state;
}

void floe_thread_state_destroy(void *state, size_t size) {
  munmap(state, size);
}

void floe_futex_wait(atomic_int *word, int expected, int64_t nanoseconds) {
  struct timespec timeout = {nanoseconds / 1000000000, nanoseconds % 1000000000};
  syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected,
          nanoseconds == FLOE_FOREVER ? NULL : &timeout, NULL, 0);
}

void floe_futex_wake(atomic_int *word) {
  syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}
