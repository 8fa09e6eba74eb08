// A loop is cut into chunks. The caller reserves some workers, and gives them and itself a queue of
// neighbouring chunks each. A thread takes chunks from the front of its own queue, and then steals
// from the back of the others. The caller waits only for chunks that were taken, so a worker that
// is asleep, descheduled or lost in a fork delays nothing.

#include "platform/threads.h"

#include <assert.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/system.h"
#include "platform/float_mode.h"
#include "platform/thread.h"

#define MAX_THREADS 1024
#define CHUNKS_PER_THREAD 32
// Two cache lines, since processors fetch them in pairs.
#define OWN_CACHE_LINE _Alignas(128)
// A waiting thread polls this often before it starts to offer its processor to others.
#define POLLS_BEFORE_YIELDING 512
// How long a worker stays awake without work: longer than the serial parts of a model.
#define SPIN_NANOSECONDS 500000

// One call of floe_parallel. It lies on the caller's stack, so a worker may touch it only between
// taking chunks and reporting them, which keeps the call from returning.
typedef struct {
  floe_task *task;
  void *argument;
  int64_t count;
  int64_t chunk_size;
  floe_float_mode float_mode; // The caller's, so that no result depends on who computed it.
  OWN_CACHE_LINE atomic_int chunks_done_by_workers;
} parallel_loop;

// Small enough to be changed atomically.
typedef struct {
  _Alignas(uint32_t) uint16_t first;
  uint16_t end;
} chunk_range;

static_assert(MAX_THREADS * CHUNKS_PER_THREAD <= UINT16_MAX, "a chunk's number must fit");

// Queues last as long as the pool, so a worker that is late may look at any of them. It finds
// nothing, or chunks of a newer loop, which it may do just as well.
typedef struct chunk_queue {
  _Atomic chunk_range chunks;
  parallel_loop *loop;                // To be read only after taking chunks.
  _Atomic(struct chunk_queue *) next; // The queues of one loop form a ring.
} chunk_queue;

typedef struct {
  OWN_CACHE_LINE chunk_queue queue;
  atomic_int is_asleep;
  // The rest is for the caller who has reserved the worker.
  OWN_CACHE_LINE chunk_queue callers_queue; // Used if this is the first worker of its loop.
  OWN_CACHE_LINE floe_threads *pool;        // NULL until someone has tried to start the thread.
  pid_t process;                            // In which the thread runs, or 0 if it did not start.
  pthread_t thread;
  cpu_set_t processors; // Those of the caller who started it.
} worker;

// All zero until first used, and again in a child after fork.
typedef struct {
  OWN_CACHE_LINE atomic_int runs;
  OWN_CACHE_LINE _Atomic uint64_t reserved[MAX_THREADS / 64]; // A bit for each worker.
  OWN_CACHE_LINE atomic_int sleepers;
  atomic_bool is_closing;
  worker workers[]; // Number 0 stands for the caller, and is not used.
} pool_state;

struct floe_threads {
  int count;
  pool_state *state;
};

// The workers that a caller has reserved for one loop.
typedef struct {
  int count;
  uint16_t numbers[MAX_THREADS];
} reservation;

static size_t state_size(int count) {
  return sizeof(pool_state) + (size_t)count * sizeof(worker);
}

// A caller that is in no run, such as one that writes a file, takes a core too.
static int count_runs(const floe_threads *pool) {
  int runs = atomic_load_explicit(&pool->state->runs, memory_order_relaxed);
  return FLOE_MAX(runs, 1);
}

// Doing chunks

static bool has_chunks(chunk_queue *queue) {
  chunk_range range = atomic_load_explicit(&queue->chunks, memory_order_relaxed);
  return range.first < range.end;
}

// Takes half of what is left: few calls of the task, yet small pieces at the end.
static bool take_chunks(chunk_queue *queue, bool from_front, chunk_range *taken) {
  chunk_range range = atomic_load_explicit(&queue->chunks, memory_order_relaxed);
  while (range.first < range.end) {
    int count = (range.end - range.first + 1) / 2;
    uint16_t cut = (uint16_t)(from_front ? range.first + count : range.end - count);
    chunk_range front = {range.first, cut};
    chunk_range back = {cut, range.end};
    if (atomic_compare_exchange_weak(&queue->chunks, &range, from_front ? back : front)) {
      *taken = from_front ? front : back;
      return true;
    }
  }
  return false;
}

// Does chunks of the queue until it is empty, and returns how many.
static int drain(chunk_queue *queue, bool is_own, int worker_number) {
  int done = 0;
  chunk_range taken;
  while (take_chunks(queue, is_own, &taken)) {
    const parallel_loop *loop = queue->loop;
    int64_t begin = taken.first * loop->chunk_size;
    int64_t size = FLOE_MIN((taken.end - taken.first) * loop->chunk_size, loop->count - begin);
    floe_float_mode_set(loop->float_mode);
    loop->task(loop->argument, begin, begin + size, worker_number);
    done += taken.end - taken.first;
  }
  return done;
}

// One round of a busy wait.
static void pause_or_yield(int64_t polls) {
  if (polls >= POLLS_BEFORE_YIELDING) {
    sched_yield();
    return;
  }
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb");
#endif
}

// A worker's life

static int number_of(const worker *self) {
  return (int)(self - self->pool->state->workers);
}

// The workers with the highest numbers give up their cores first.
static bool has_core(const worker *self) {
  return number_of(self) <= self->pool->count - count_runs(self->pool);
}

// Whoever changes `sleepers` second, this or wake_workers, sees what the other did before.
static void sleep_until_woken(worker *self) {
  pool_state *state = self->pool->state;
  atomic_store(&self->is_asleep, true);
  atomic_fetch_add(&state->sleepers, 1);
  bool is_needed = has_chunks(&self->queue) && has_core(self);
  if (!is_needed && !atomic_load(&state->is_closing)) {
    floe_futex_wait(&self->is_asleep, true, FLOE_FOREVER);
  }
  atomic_store(&self->is_asleep, false);
  atomic_fetch_sub(&state->sleepers, 1);
}

// Polls for a while. False if that brought no work, or if a caller needs the core.
static bool spin_for_chunks(worker *self) {
  if (!has_core(self)) {
    return false;
  }
  int64_t deadline = 0;
  for (int64_t polls = 0; !has_chunks(&self->queue); polls++) {
    if (polls == POLLS_BEFORE_YIELDING) {
      deadline = floe_nanoseconds() + SPIN_NANOSECONDS;
    }
    if (deadline && (floe_nanoseconds() > deadline || !has_core(self) ||
                     atomic_load(&self->pool->state->is_closing))) {
      return false;
    }
    pause_or_yield(polls);
  }
  return true;
}

// The ring may be relinked meanwhile, and then never lead back here. So the steps are counted.
static void help_with_loop(worker *self) {
  chunk_queue *queue = &self->queue;
  for (int step = 0; queue && step < self->pool->count; step++) {
    int done = drain(queue, step == 0, number_of(self));
    if (done) {
      atomic_fetch_add(&queue->loop->chunks_done_by_workers, done);
    }
    queue = atomic_load_explicit(&queue->next, memory_order_relaxed);
    if (queue == &self->queue) {
      return;
    }
  }
}

static void *run_worker(void *argument) {
  worker *self = argument;
  sched_setaffinity(0, sizeof self->processors, &self->processors);
  for (;;) {
    if (spin_for_chunks(self)) {
      help_with_loop(self);
    } else if (atomic_load(&self->pool->state->is_closing)) {
      return NULL;
    } else {
      sleep_until_woken(self);
    }
  }
}

// Linux may queue a new thread behind its busy creator for 10 ms while other processors idle. So a
// worker starts anywhere else, and then allows itself all of them. Where the system refuses a
// thread, the others steal its chunks.
static void start_worker(floe_threads *pool, worker *self) {
  self->pool = pool;
  sched_getaffinity(0, sizeof self->processors, &self->processors);
  cpu_set_t others = self->processors;
  CPU_CLR(sched_getcpu(), &others);
  if (floe_thread_start(run_worker, self, CPU_COUNT(&others) ? &others : NULL, &self->thread)) {
    self->process = getpid();
  }
}

static void wake_worker(worker *self) {
  if (atomic_load(&self->is_asleep) && atomic_exchange(&self->is_asleep, false)) {
    floe_futex_wake(&self->is_asleep);
  }
}

// The caller's side

// Reserves free workers with numbers in [first, end), until there are `wanted`.
static void reserve_among(pool_state *state, int first, int end, int wanted, reservation *team) {
  for (int base = first / 64 * 64; base < end && team->count < wanted; base += 64) {
    _Atomic uint64_t *word = &state->reserved[base / 64];
    uint64_t busy = atomic_load_explicit(word, memory_order_relaxed);
    uint64_t asked = 0;
    int missing = wanted - team->count;
    for (int bit = FLOE_MAX(first - base, 0); bit < FLOE_MIN(end - base, 64) && missing; bit++) {
      if (!(busy >> bit & 1)) {
        asked |= UINT64_C(1) << bit;
        missing--;
      }
    }
    uint64_t granted = asked ? asked & ~atomic_fetch_or(word, asked) : 0;
    for (; granted; granted &= granted - 1) {
      team->numbers[team->count++] = (uint16_t)(base + __builtin_ctzll(granted));
    }
  }
}

// Reserves the caller's part of the workers that have a core, or fewer, and no more than `most`.
static void reserve_workers(floe_threads *pool, int64_t most, reservation *team) {
  // Where this thread last found workers. Their caches hold its data, so it looks there first.
  static _Thread_local int usual_start;
  int runs = count_runs(pool);
  int spare_cores = pool->count - runs;
  team->count = 0;
  if (spare_cores <= 0) {
    return;
  }
  int fair_part = runs == 1 ? spare_cores : (int)floe_divide_up(spare_cores, runs);
  int wanted = (int)FLOE_MIN(most, fair_part);
  int start = runs == 1 ? 1 : FLOE_MAX(FLOE_MIN(usual_start, spare_cores), 1);
  reserve_among(pool->state, start, spare_cores + 1, wanted, team);
  reserve_among(pool->state, 1, start, wanted, team);
  if (runs > 1 && team->count) {
    usual_start = team->numbers[0];
  }
}

static void release_workers(pool_state *state, const reservation *team) {
  uint64_t bits = 0;
  for (int i = 0; i < team->count; i++) {
    int word = team->numbers[i] / 64;
    bits |= UINT64_C(1) << team->numbers[i] % 64;
    if (i + 1 == team->count || team->numbers[i + 1] / 64 != word) {
      atomic_fetch_and(&state->reserved[word], ~bits);
      bits = 0;
    }
  }
}

// Queue 0 is the caller's, and those of its workers follow.
static chunk_queue *queue_at(pool_state *state, const reservation *team, int index) {
  return index ? &state->workers[team->numbers[index - 1]].queue
               : &state->workers[team->numbers[0]].callers_queue;
}

static void fill_queues(pool_state *state, const reservation *team, parallel_loop *loop,
                        int chunks) {
  int queues = team->count + 1;
  for (int i = 0; i < queues; i++) {
    chunk_queue *queue = queue_at(state, team, i);
    chunk_range range = {(uint16_t)(chunks * i / queues), (uint16_t)(chunks * (i + 1) / queues)};
    queue->loop = loop;
    atomic_store_explicit(&queue->next, queue_at(state, team, i + 1 < queues ? i + 1 : 0),
                          memory_order_relaxed);
    atomic_store_explicit(&queue->chunks, range, memory_order_release);
  }
}

static void wake_workers(floe_threads *pool, const reservation *team) {
  bool some_sleep = atomic_fetch_add(&pool->state->sleepers, 0) > 0;
  for (int i = 0; i < team->count; i++) {
    worker *member = &pool->state->workers[team->numbers[i]];
    if (!member->pool) {
      start_worker(pool, member);
    } else if (some_sleep) {
      wake_worker(member);
    }
  }
}

void floe_parallel(floe_threads *threads, int64_t count, int64_t grain, floe_task *task,
                   void *argument) {
  if (count <= 0) {
    return;
  }
  if (floe_threads_count(threads) == 1 || count <= FLOE_MAX(grain, 1)) {
    task(argument, 0, count, 0);
    return;
  }
  int64_t chunk_size = FLOE_MAX(grain, floe_divide_up(count, threads->count * CHUNKS_PER_THREAD));
  int chunks = (int)floe_divide_up(count, chunk_size);
  reservation team;
  reserve_workers(threads, chunks - 1, &team);
  if (!team.count) {
    task(argument, 0, count, 0);
    return;
  }
  parallel_loop loop = {task, argument, count, chunk_size, floe_float_mode_get()};
  fill_queues(threads->state, &team, &loop, chunks);
  wake_workers(threads, &team);
  int left_to_workers = chunks;
  for (int i = 0; i <= team.count; i++) {
    left_to_workers -= drain(queue_at(threads->state, &team, i), i == 0, 0);
  }
  for (int64_t polls = 0; atomic_load(&loop.chunks_done_by_workers) < left_to_workers; polls++) {
    pause_or_yield(polls);
  }
  assert(atomic_load(&loop.chunks_done_by_workers) == left_to_workers);
  release_workers(threads->state, &team);
}

void floe_threads_begin_run(floe_threads *threads) {
  if (floe_threads_count(threads) > 1) {
    atomic_fetch_add_explicit(&threads->state->runs, 1, memory_order_relaxed);
  }
}

void floe_threads_end_run(floe_threads *threads) {
  if (floe_threads_count(threads) > 1) {
    atomic_fetch_sub_explicit(&threads->state->runs, 1, memory_order_relaxed);
  }
}

floe_status floe_threads_create(int count, floe_threads **threads) {
  FLOE_REQUIRE(count >= 0, "the number of threads is %d, but must not be negative", count);
  count = count ? count : floe_usable_processors();
  count = FLOE_MIN(count, MAX_THREADS);
  floe_threads *made = malloc(sizeof *made);
  if (!made) {
    return floe_no_memory();
  }
  *made = (floe_threads){count, floe_thread_state_create(state_size(count))};
  if (!made->state) {
    free(made);
    return floe_no_memory();
  }
  *threads = made;
  return FLOE_OK;
}

void floe_threads_destroy(floe_threads *threads) {
  if (!threads) {
    return;
  }
  pool_state *state = threads->state;
  atomic_store(&state->is_closing, true);
  for (int i = 1; i < threads->count; i++) {
    wake_worker(&state->workers[i]);
  }
  pid_t process = getpid();
  for (int i = 1; i < threads->count; i++) {
    if (state->workers[i].process == process) {
      pthread_join(state->workers[i].thread, NULL);
    }
  }
  floe_thread_state_destroy(state, state_size(threads->count));
  free(threads);
}

int floe_threads_count(const floe_threads *threads) {
  return threads ? threads->count : 1;
}

void floe_note_first_failure(_Atomic(floe_status) *failure, floe_status status) {
  if (status && !atomic_compare_exchange_strong(failure, &(floe_status){FLOE_OK}, status)) {
    floe_status_free(status);
  }
}
