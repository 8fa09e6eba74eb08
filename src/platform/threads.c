// Each call deals its units out to the threads in contiguous shares. A thread eats its own share
// from the front, then those of others from the back. The caller waits only for units that were
// taken, so a worker that is asleep, descheduled or lost in a fork delays nothing.

#include "platform/threads.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/system.h"
#include "platform/float_mode.h"

#define MAX_THREADS 1024
#define UNITS_PER_THREAD 32
// Two cache lines, since processors fetch them in pairs.
#define APART _Alignas(128)
// A waiting thread polls this often before it starts to offer its processor to others.
#define EAGER_POLLS 512
// How long a worker stays awake without work: longer than the serial parts of a model.
#define PATIENCE_NANOSECONDS 500000

typedef struct {
  APART _Atomic uint32_t share; // The first unit left in the high half, and the end in the low one.
  atomic_int is_asleep;
  struct crew *crew;
  pthread_t thread;
} seat;

// All zero until first used, and again in a child after fork.
typedef struct crew {
  // Only for the caller who holds `is_busy`.
  APART atomic_bool is_busy;
  int started; // Seats with a thread, the caller's included.
  pid_t process;
  cpu_set_t processors; // Those of the caller who started the first worker.
  uint32_t expected;    // What `finished` will be once the workers are done.
  // The job. A worker reads it only while it holds units, which keeps the job from ending.
  APART floe_task *task;
  void *argument;
  int64_t count;
  int64_t unit;
  floe_float_mode float_mode; // The caller's, so that no result depends on who computed it.
  atomic_int shares;
  APART _Atomic uint32_t finished; // Units done by workers, ever.
  APART atomic_int sleepers;
  atomic_bool is_closing;
  seat seats[];
} crew;

struct floe_threads {
  int count;
  crew *crew;
};

static size_t crew_size(int count) {
  return sizeof(crew) + (size_t)count * sizeof(seat);
}

static bool has_work(seat *place) {
  uint32_t share = atomic_load_explicit(&place->share, memory_order_relaxed);
  return share >> 16 < (share & 0xffff);
}

// Takes half of what is left at a time: few calls, yet small pieces at the end.
static uint32_t eat_share(crew *team, int owner, int worker) {
  _Atomic uint32_t *share = &team->seats[owner].share;
  uint32_t eaten = 0;
  for (;;) {
    uint32_t seen = atomic_load_explicit(share, memory_order_relaxed);
    uint32_t first = seen >> 16;
    uint32_t end = seen & 0xffff;
    if (first >= end) {
      return eaten;
    }
    uint32_t bite = (end - first + 1) / 2;
    if (atomic_compare_exchange_weak(share, &seen,
                                     owner == worker ? seen + (bite << 16) : seen - bite)) {
      int64_t begin = (owner == worker ? first : end - bite) * team->unit;
      floe_float_mode_set(team->float_mode);
      team->task(team->argument, begin, begin + FLOE_MIN(bite * team->unit, team->count - begin),
                 worker);
      eaten += bite;
    }
  }
}

static void relax(int64_t polls) {
  if (polls >= EAGER_POLLS) {
    sched_yield();
    return;
  }
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb");
#endif
}

static int64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

// Whoever changes `sleepers` second, this or wake, sees what the other did before.
static void doze(seat *place) {
  crew *team = place->crew;
  atomic_store(&place->is_asleep, 1);
  atomic_fetch_add(&team->sleepers, 1);
  if (!has_work(place) && !atomic_load(&team->is_closing)) {
    syscall(SYS_futex, &place->is_asleep, FUTEX_WAIT_PRIVATE, 1, NULL, NULL, 0);
  }
  atomic_store(&place->is_asleep, 0);
  atomic_fetch_sub(&team->sleepers, 1);
}

static void wake(crew *team, int seats) {
  if (atomic_fetch_add(&team->sleepers, 0) == 0) {
    return;
  }
  for (seat *place = team->seats + 1; place < team->seats + seats; place++) {
    if (atomic_load(&place->is_asleep) && atomic_exchange(&place->is_asleep, 0)) {
      syscall(SYS_futex, &place->is_asleep, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    }
  }
}

// False once the pool closes.
static bool await_work(seat *place) {
  int64_t deadline = 0;
  for (int64_t polls = 0; !has_work(place); polls++) {
    if (polls == EAGER_POLLS) {
      deadline = nanoseconds() + PATIENCE_NANOSECONDS;
    } else if (polls > EAGER_POLLS && atomic_load(&place->crew->is_closing)) {
      return false;
    } else if (polls > EAGER_POLLS && nanoseconds() > deadline) {
      doze(place);
      polls = 0;
    }
    relax(polls);
  }
  return true;
}

static void *work(void *argument) {
  seat *place = argument;
  crew *team = place->crew;
  int worker = (int)(place - team->seats);
  sched_setaffinity(0, sizeof team->processors, &team->processors);
  while (await_work(place)) {
    int shares = atomic_load_explicit(&team->shares, memory_order_relaxed);
    shares = FLOE_MAX(shares, worker + 1);
    for (int step = 0; step < shares; step++) {
      uint32_t eaten = eat_share(team, (worker + step) % shares, worker);
      if (eaten) {
        atomic_fetch_add(&team->finished, eaten);
      }
    }
  }
  return NULL;
}

// Linux may queue a new thread behind its busy creator for 10 ms while other processors idle. So a
// worker is born anywhere else, and then allows itself all of them.
static bool start_worker(seat *place) {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0) {
    return false;
  }
  cpu_set_t others = place->crew->processors;
  CPU_CLR(sched_getcpu(), &others);
  bool is_started = CPU_COUNT(&others) > 0 &&
                    pthread_attr_setaffinity_np(&attributes, sizeof others, &others) == 0 &&
                    pthread_create(&place->thread, &attributes, work, place) == 0;
  pthread_attr_destroy(&attributes);
  return is_started || pthread_create(&place->thread, NULL, work, place) == 0;
}

// Where the system refuses a thread, the others eat its share.
static void start_workers(crew *team, int seats) {
  // Signals are for the program's own threads.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  if (!team->started) {
    team->started = 1;
    team->process = getpid();
    sched_getaffinity(0, sizeof team->processors, &team->processors);
  }
  for (; team->started < seats; team->started++) {
    seat *place = &team->seats[team->started];
    place->crew = team;
    if (!start_worker(place)) {
      place->crew = NULL;
    }
  }
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

floe_status floe_threads_create(int count, floe_threads **threads) {
  FLOE_REQUIRE(count >= 0, "the number of threads is %d, but must not be negative", count);
  count = count ? count : floe_usable_processors();
  count = FLOE_MIN(count, MAX_THREADS);
  floe_threads *made = malloc(sizeof *made);
  if (!made) {
    return floe_no_memory();
  }
  made->count = count;
  made->crew =
      mmap(NULL, crew_size(count), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (made->crew == MAP_FAILED) {
    free(made);
    return floe_no_memory();
  }
  madvise(made->crew, crew_size(count), MADV_WIPEONFORK);
  *threads = made;
  return FLOE_OK;
}

void floe_threads_destroy(floe_threads *threads) {
  if (!threads) {
    return;
  }
  crew *team = threads->crew;
  atomic_store(&team->is_closing, true);
  wake(team, team->started);
  for (int worker = 1; worker < team->started && team->process == getpid(); worker++) {
    if (team->seats[worker].crew) {
      pthread_join(team->seats[worker].thread, NULL);
    }
  }
  munmap(team, crew_size(threads->count));
  free(threads);
}

int floe_threads_count(const floe_threads *threads) {
  return threads ? threads->count : 1;
}

void floe_parallel(floe_threads *threads, int64_t count, int64_t grain, floe_task *task,
                   void *argument) {
  if (floe_threads_count(threads) == 1 || count <= FLOE_MAX(grain, 1) ||
      atomic_exchange(&threads->crew->is_busy, true)) {
    if (count > 0) {
      task(argument, 0, count, 0);
    }
    return;
  }
  crew *team = threads->crew;
  team->task = task;
  team->argument = argument;
  team->count = count;
  team->float_mode = floe_float_mode_get();
  team->unit = FLOE_MAX(grain, floe_divide_up(count, threads->count * UNITS_PER_THREAD));
  uint32_t units = (uint32_t)floe_divide_up(count, team->unit);
  int shares = FLOE_MIN((int)units, threads->count);
  atomic_store_explicit(&team->shares, shares, memory_order_relaxed);
  for (int owner = 0; owner < shares; owner++) {
    uint32_t share = (units * owner / shares) << 16 | units * (owner + 1) / shares;
    atomic_store_explicit(&team->seats[owner].share, share, memory_order_release);
  }
  wake(team, shares);
  if (team->started < shares) {
    start_workers(team, shares);
  }
  team->expected += units;
  for (int owner = 0; owner < shares; owner++) {
    team->expected -= eat_share(team, owner, 0);
  }
  for (int64_t polls = 0; atomic_load(&team->finished) != team->expected; polls++) {
    relax(polls);
  }
  atomic_store_explicit(&team->is_busy, false, memory_order_release);
}
