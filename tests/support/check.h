// cmocka, with assertions on statuses, seeded random numbers and scratch folders.

#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/arena.h"

void check_ok(floe_status status, const char *file, int line);
void check_error(floe_status status, const char *part, const char *file, int line);

#define assert_ok(status) check_ok(status, __FILE__, __LINE__)

// Asserts a failure whose message holds `part`, and frees it.
#define assert_error(status, part) check_error(status, part, __FILE__, __LINE__)

// The next number of the sequence that `seed` stands at, in [0, bound).
uint64_t random_below(uint64_t *seed, uint64_t bound);

// The next number, in [-1, 1).
float random_float(uint64_t *seed);

// An empty folder, which goes with all that is in it when `arena` is freed.
const char *scratch_folder(floe_arena *arena);

// "folder/name".
const char *path_in(floe_arena *arena, const char *folder, const char *name);

// A file's contents, with a NUL after them.
floe_bytes read_file(floe_arena *arena, const char *path);

void write_file(const char *path, floe_bytes contents);
