// Reduces a walk to planes for the tuned loops, and shares large ones among threads.

#include "kernels/math/copy.h"

// Bytes below which a copy is not worth another thread.
#define GRAIN (64 << 10)
// Items along a plane's axis that a thread takes together, so that it transposes whole tiles.
#define TILE 64

typedef struct {
  const floe_walk *walk;
  floe_plane_loop *copy_plane;
  char *target;
  const char *source;
  int split;    // The axis that threads share.
  int64_t unit; // Its items in one piece of work.
} copy_job;

static void copy_planes(floe_plane_loop *copy_plane, const floe_walk_axis *axes, int rank,
                        int64_t size, char *target, const char *source) {
  if (rank == 2) {
    copy_plane(axes, size, target, source);
    return;
  }
  for (int64_t i = 0; i < axes->count; i++) {
    copy_planes(copy_plane, axes + 1, rank - 1, size, target + i * axes->target_step,
                source + i * axes->source_step);
  }
}

static void copy_share(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const copy_job *job = argument;
  floe_walk walk = *job->walk;
  floe_walk_axis *axis = &walk.axes[job->split];
  int64_t first = begin * job->unit;
  axis->count = FLOE_MIN(end * job->unit, axis->count) - first;
  copy_planes(job->copy_plane, walk.axes, walk.rank, walk.size,
              job->target + first * axis->target_step, job->source + first * axis->source_step);
}

static void copy_bytes(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const copy_job *job = argument;
  memcpy(job->target + begin, job->source + begin, (size_t)(end - begin));
}

// Where the innermost axis reads with a stride, its partner in the plane should be the axis that
// does not. Returns whether the plane is such a transposition.
static bool choose_plane(floe_walk *walk) {
  floe_walk_axis *axes = walk->axes;
  int last = walk->rank - 1;
  if (last == 0) {
    axes[1] = axes[0];
    axes[0] = (floe_walk_axis){1, 0, 0};
    walk->rank = 2;
    return false;
  }
  for (int i = 0; i < last && axes[last].source_step > walk->size; i++) {
    if (axes[i].source_step == walk->size) {
      floe_walk_axis partner = axes[i];
      memmove(&axes[i], &axes[i + 1], (size_t)(last - 1 - i) * sizeof partner);
      axes[last - 1] = partner;
      return true;
    }
  }
  return false;
}

// The outermost axis that has pieces enough, else the one that has most.
static int64_t choose_split(copy_job *job, bool transposes, int threads) {
  int64_t most = 0;
  for (int i = 0; i < job->walk->rank && most < 4 * threads; i++) {
    int64_t unit = transposes && i >= job->walk->rank - 2 ? TILE : 1;
    int64_t pieces = floe_divide_up(job->walk->axes[i].count, unit);
    if (pieces > most) {
      most = pieces;
      job->split = i;
      job->unit = unit;
    }
  }
  return most;
}

static void copy_run(const floe_machine *machine, void *target, const void *source, int64_t size) {
  if (size <= 2 * GRAIN) {
    floe_copy(target, source, (size_t)size);
  } else {
    copy_job job = {.target = target, .source = source};
    floe_parallel(machine->threads, size, GRAIN, copy_bytes, &job);
  }
}

void floe_walk_copy(const floe_machine *machine, floe_walk *walk, void *target,
                    const void *source) {
  if (walk->rank && walk->axes[walk->rank - 1].target_step == walk->size &&
      walk->axes[walk->rank - 1].source_step == walk->size) {
    walk->size *= walk->axes[--walk->rank].count;
  }
  if (!walk->rank || !walk->size) {
    copy_run(machine, target, source, walk->size);
    return;
  }
  bool transposes = choose_plane(walk);
  int64_t bytes = walk->size;
  for (int i = 0; i < walk->rank; i++) {
    bytes *= walk->axes[i].count;
  }
  copy_job job = {walk, FLOE_PICK_TUNED(machine->isa, floe_copy_plane), target, source};
  if (bytes <= 2 * GRAIN) {
    copy_planes(job.copy_plane, walk->axes, walk->rank, walk->size, target, source);
    return;
  }
  int64_t pieces = choose_split(&job, transposes, floe_threads_count(machine->threads));
  floe_parallel(machine->threads, pieces, floe_divide_up(GRAIN, bytes / pieces), copy_share, &job);
}

void floe_copy_rows(const floe_machine *machine, int64_t rows, int64_t size, void *target,
                    int64_t target_step, const void *source, int64_t source_step) {
  if (rows == 1) {
    copy_run(machine, target, source, size);
    return;
  }
  floe_walk walk;
  floe_walk_start(&walk, 1);
  floe_walk_add(&walk, rows, target_step, source_step);
  floe_walk_add(&walk, size, 1, 1);
  floe_walk_copy(machine, &walk, target, source);
}

typedef struct {
  const floe_gathering *gathering;
  floe_gather_loop *gather_items;
} gather_job;

static void gather_share(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const gather_job *job = argument;
  const floe_gathering *all = job->gathering;
  int64_t row = begin / all->count;
  for (int64_t first = begin % all->count; begin < end; row++, first = 0) {
    int64_t count = FLOE_MIN(all->count - first, end - begin);
    int64_t batch = all->batches == 1 ? 0 : row / all->outer;
    job->gather_items((char *)all->target + begin * all->size,
                      (const char *)all->source + row * all->limit * all->size,
                      all->indices + batch * all->count + first, count, all->size);
    begin += count;
  }
}

void floe_gather(const floe_machine *machine, const floe_gathering *gathering) {
  gather_job job = {gathering, FLOE_PICK_TUNED(machine->isa, floe_gather_items)};
  int64_t items = gathering->size ? gathering->batches * gathering->outer * gathering->count : 0;
  // An item costs a cache line, however small it is.
  floe_parallel(machine->threads, items, 2 * GRAIN / (gathering->size + 32) + 1, gather_share,
                &job);
}
