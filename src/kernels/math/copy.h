// Copies that rearrange elements: slices, transpositions, broadcasts, reversals and gathers. They
// do not look into elements, so there is one loop for each element size, and none for each type.

#pragma once

#include "base/limits.h"
#include "kernels/machine.h"

// Steps are in bytes. They may be negative, and the source's may be 0.
typedef struct floe_walk_axis {
  int64_t count;
  int64_t target_step;
  int64_t source_step;
} floe_walk_axis;

// A nest of loops around the copy of one element. Slices, transpositions, broadcasts and reversals
// are all walks.
typedef struct floe_walk {
  int64_t size; // Bytes of an element, or 0 once the walk is known to be empty.
  int rank;
  floe_walk_axis axes[2 * FLOE_MAX_RANK];
} floe_walk;

static inline void floe_walk_start(floe_walk *walk, size_t element_size) {
  walk->size = (int64_t)element_size;
  walk->rank = 0;
}

// Adds a loop inside those that are there, with strides in elements. Loops that can be one become
// one.
static inline void floe_walk_add(floe_walk *walk, int64_t count, int64_t target_stride,
                                 int64_t source_stride) {
  if (count <= 1) {
    walk->size *= count;
    return;
  }
  floe_walk_axis axis = {count, target_stride * walk->size, source_stride * walk->size};
  if (walk->rank && walk->axes[walk->rank - 1].target_step == count * axis.target_step &&
      walk->axes[walk->rank - 1].source_step == count * axis.source_step) {
    axis.count *= walk->axes[--walk->rank].count;
  }
  walk->axes[walk->rank++] = axis;
}

// Makes the copy, and uses up the walk. What is read and what is written must not overlap.
void floe_walk_copy(const floe_machine *machine, floe_walk *walk, void *target, const void *source);

// Copies `rows` runs of `size` bytes, which start the given numbers of bytes apart.
void floe_copy_rows(const floe_machine *machine, int64_t rows, int64_t size, void *target,
                    int64_t target_step, const void *source, int64_t source_step);

// target[b, o, i] = source[b, o, indices[b, i]], where each item has `size` bytes.
typedef struct floe_gathering {
  void *target;
  const void *source;
  const int64_t *indices; // Each in [0, limit).
  int64_t batches;
  int64_t outer;
  int64_t count;
  int64_t limit;
  int64_t size;
} floe_gathering;

void floe_gather(const floe_machine *machine, const floe_gathering *gathering);

// The loops in copy_tuned.c. A plane is two axes, the outer one first.
typedef void floe_plane_loop(const floe_walk_axis plane[2], int64_t size, char *target,
                             const char *source);
typedef void floe_gather_loop(char *target, const char *source, const int64_t *indices,
                              int64_t count, int64_t size);
FLOE_DECLARE_TUNED(floe_plane_loop, floe_copy_plane);
FLOE_DECLARE_TUNED(floe_gather_loop, floe_gather_items);
