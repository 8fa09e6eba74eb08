#include "platform/threads.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/system.h"
#include "platform/float_mode.h"
#include "support/check.h"

#define THREADS 5
#define ITEMS 3000
#define MANY_THREADS 130

typedef struct {
  int64_t count;
  int64_t grain;
  int visits[ITEMS];
  atomic_bool is_in_use[MANY_THREADS];
  atomic_int faults;
} tally;

static void visit(void *argument, int64_t begin, int64_t end, int worker) {
  tally *self = argument;
  self->faults += atomic_exchange(&self->is_in_use[worker], true);
  self->faults += begin >= end || (end - begin < self->grain && end != self->count);
  for (int64_t i = begin; i < end; i++) {
    self->visits[i]++;
  }
  self->is_in_use[worker] = false;
}

// Returns NULL if every call kept the promises of floe_parallel.
static void *call_often(void *threads) {
  uint64_t seed = 1;
  for (int round = 0; round < 500; round++) {
    tally self = {(int64_t)random_below(&seed, round % 2 ? ITEMS : 9),
                  (int64_t)random_below(&seed, round % 3 ? 3 : 200)};
    floe_parallel(threads, self.count, self.grain, visit, &self);
    for (int64_t i = 0; i < ITEMS; i++) {
      if (self.faults || self.visits[i] != (i < self.count)) {
        return "failed";
      }
    }
  }
  return NULL;
}

// Ends only if all threads are inside it at once. Its loops have many items, since a thread that is
// late from the loop before may take some of another's, and that one must still find work.
static void meet(void *argument, int64_t begin, int64_t end, int worker) {
  atomic_int *arrived = argument;
  ++*arrived;
  while (*arrived < THREADS) {
    sched_yield();
  }
}

static void gather(floe_threads *threads) {
  atomic_int arrived = 0;
  floe_parallel(threads, ITEMS, 1, meet, &arrived);
}

static int start(void **state) {
  assert_ok(floe_threads_create(THREADS, (floe_threads **)state));
  return 0;
}

static int stop(void **state) {
  floe_threads_destroy(*state);
  return 0;
}

static void every_item_is_done_once(void **state) {
  assert_null(call_often(*state));
  assert_null(call_often(NULL));
}

static void several_callers_share_a_pool(void **state) {
  pthread_t callers[3];
  for (size_t i = 0; i < FLOE_COUNT(callers); i++) {
    assert_int_equal(pthread_create(&callers[i], NULL, call_often, *state), 0);
  }
  for (size_t i = 0; i < FLOE_COUNT(callers); i++) {
    void *failure;
    pthread_join(callers[i], &failure);
    assert_null(failure);
  }
}

// Returns NULL if its loops were each done once, whoever else was running.
static void *run_briefly(void *threads) {
  bool is_right = true;
  for (int run = 0; run < 10; run++) {
    tally self = {ITEMS, 1};
    floe_threads_begin_run(threads);
    floe_parallel(threads, self.count, self.grain, visit, &self);
    floe_threads_end_run(threads);
    for (int i = 0; i < ITEMS; i++) {
      is_right &= self.visits[i] == 1 && !self.faults;
    }
  }
  return is_right ? NULL : "failed";
}

static void many_callers_share_many_workers(void **state) {
  floe_threads *threads;
  assert_ok(floe_threads_create(MANY_THREADS, &threads));
  pthread_t callers[200];
  for (size_t i = 0; i < FLOE_COUNT(callers); i++) {
    assert_int_equal(pthread_create(&callers[i], NULL, run_briefly, threads), 0);
  }
  for (size_t i = 0; i < FLOE_COUNT(callers); i++) {
    void *failure;
    pthread_join(callers[i], &failure);
    assert_null(failure);
  }
  floe_threads_destroy(threads);
}

// Threads that each wait inside a task until `expected` of them are there.
typedef struct {
  floe_threads *threads;
  int expected;
  int items; // Of each loop.
  atomic_int arrived;
} meeting;

static void attend(void *argument, int64_t begin, int64_t end, int worker) {
  meeting *self = argument;
  self->arrived++;
  while (self->arrived < self->expected) {
    usleep(100);
  }
}

static void *call_meeting(void *argument) {
  meeting *self = argument;
  floe_parallel(self->threads, self->items, 1, attend, self);
  return NULL;
}

// The meeting ends only if all cores work at once.
static void concurrent_runs_divide_the_cores(void **state) {
  const int cases[][2] = {{4, 2}, {64, 1}, {64, 4}, {MANY_THREADS, 2}};
  alarm(60);
  for (size_t i = 0; i < FLOE_COUNT(cases); i++) {
    int cores = cases[i][0];
    int runs = cases[i][1];
    meeting self = {.expected = cores, .items = cores / runs};
    pthread_t callers[4];
    assert_ok(floe_threads_create(cores, &self.threads));
    for (int run = 0; run < runs; run++) {
      floe_threads_begin_run(self.threads);
    }
    for (int run = 0; run < runs; run++) {
      assert_int_equal(pthread_create(&callers[run], NULL, call_meeting, &self), 0);
    }
    for (int run = 0; run < runs; run++) {
      pthread_join(callers[run], NULL);
    }
    assert_int_equal(self.arrived, cores);
    floe_threads_destroy(self.threads);
  }
  alarm(0);
}

static void note_worker(void *workers, int64_t begin, int64_t end, int worker) {
  atomic_fetch_or((atomic_uint *)workers, 1U << worker);
  usleep(2000);
}

static int count_threads_at_work(floe_threads *threads) {
  atomic_uint workers = 0;
  floe_parallel(threads, ITEMS, 1, note_worker, &workers);
  return __builtin_popcount(workers);
}

static void a_run_gets_only_its_part_until_the_others_end(void **state) {
  // Two runs leave three cores, three leave two, and so on.
  const int most_threads[] = {THREADS, 3, 2, 2, 1, 1};
  for (size_t i = 0; i < FLOE_COUNT(most_threads); i++) {
    floe_threads_begin_run(*state);
    assert_in_range(count_threads_at_work(*state), 1, most_threads[i]);
  }
  for (size_t i = 1; i < FLOE_COUNT(most_threads); i++) {
    floe_threads_end_run(*state);
  }
  gather(*state);
}

static void sleeping_workers_wake(void **state) {
  gather(*state);
  usleep(20000);
  gather(*state);
  assert_null(call_often(*state));
}

static void workers_start_again_after_fork(void **state) {
#ifdef __SANITIZE_THREAD__
  skip(); // ThreadSanitizer forbids new threads in such a child.
#endif
  gather(*state);
  pid_t child = fork();
  if (child == 0) {
    alarm(60);
    gather(*state);
    bool failed = call_often(*state);
    floe_threads_destroy(*state);
    _exit(failed);
  }
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}

static void the_default_count_follows_the_affinity_mask(void **state) {
  cpu_set_t before;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  assert_int_equal(sched_getaffinity(0, sizeof before, &before), 0);
  assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
  floe_threads *threads;
  assert_ok(floe_threads_create(0, &threads));
  assert_int_equal(floe_threads_count(threads), 1);
  floe_threads_destroy(threads);
  assert_int_equal(sched_setaffinity(0, sizeof before, &before), 0);
}

typedef struct {
  atomic_int arrived;
  atomic_int zeros;
} underflow_count;

static void underflow(void *argument, int64_t begin, int64_t end, int worker) {
  underflow_count *count = argument;
  meet(&count->arrived, begin, end, worker);
  volatile float least_normal = 0x1p-126F;
  count->zeros += least_normal / 4 == 0;
}

static void workers_treat_subnormal_numbers_as_the_caller_does(void **state) {
  gather(*state);
  underflow_count flushing = {0};
  floe_float_mode before = floe_flush_subnormals();
  floe_parallel(*state, ITEMS, 1, underflow, &flushing);
  floe_float_mode_set(before);
  assert_int_equal(flushing.zeros, flushing.arrived);
  underflow_count keeping = {0};
  floe_parallel(*state, ITEMS, 1, underflow, &keeping);
  assert_int_equal(keeping.zeros, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup_teardown(every_item_is_done_once, start, stop),
      cmocka_unit_test_setup_teardown(several_callers_share_a_pool, start, stop),
      cmocka_unit_test(many_callers_share_many_workers),
      cmocka_unit_test(concurrent_runs_divide_the_cores),
      cmocka_unit_test_setup_teardown(a_run_gets_only_its_part_until_the_others_end, start, stop),
      cmocka_unit_test_setup_teardown(sleeping_workers_wake, start, stop),
      cmocka_unit_test_setup_teardown(workers_start_again_after_fork, start, stop),
      cmocka_unit_test_setup_teardown(workers_treat_subnormal_numbers_as_the_caller_does, start,
                                      stop),
      cmocka_unit_test(the_default_count_follows_the_affinity_mask),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
