// Random modules that are well formed and free of races, so that each has one right behaviour.
//
// A module has control edges, TF1 branches and loops, If, Case, While and calls, variables of both
// kinds, a table and assertions, all nested in each other. Its initializer sets all state. Its
// signature's keys are the names of its nodes.

#pragma once

#include "base/arena.h"

// In the order of their keys: count (int32), flag (bool), image ([batch,4,4,2]), matrix
// ([batch,4]), scalar, valid (bool) and vector ([4]). Assertions hold just when `valid` is true.
#define RANDOM_INPUTS 7
// They are named y0, y1 and so on.
#define RANDOM_OUTPUTS 4

typedef struct random_module {
  const char *text;
  bool has_writes; // Whether anything but the initializer writes a variable.
} random_module;

// With a `batch` above 0, the inputs declare their whole shapes, and that batch.
random_module random_module_make(floe_arena *arena, uint64_t seed, int batch);
