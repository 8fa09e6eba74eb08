// Memory that is freed all at once, and vectors that grow in it. An arena serves one thread.

#pragma once

#include "base/bytes.h"
#include "base/status.h"

// Starts as {0}.
typedef struct floe_arena {
  char *next;
  char *end;
  struct floe_arena_block *blocks;
  struct floe_arena_cleanup *cleanups;
  struct floe_arena_block *spares;
  size_t *room; // NULL, or the bytes that it may still take. Asking for more makes that 0.
} floe_arena;

// Runs the cleanups, newest first, frees all memory and leaves the arena empty.
void floe_arena_free(floe_arena *arena);

// The bytes that rewinding has kept for reuse.
size_t floe_arena_spare_bytes(const floe_arena *arena);

// An arena that first uses up `memory`, which it borrows.
static inline floe_arena floe_arena_over(char *memory, size_t size) {
  return (floe_arena){memory, memory + size};
}

// Declares an empty arena that is freed when its scope ends.
#define FLOE_SCOPED_ARENA(name) __attribute__((cleanup(floe_arena_free))) floe_arena name = {0}

// `count` zeroed items of `size` bytes. NULL if that overflows or memory is short, and never
// otherwise.
void *floe_arena_allocate(floe_arena *arena, size_t count, size_t size);

// As floe_arena_allocate, but uninitialized and aligned for vector loads.
void *floe_arena_reserve(floe_arena *arena, size_t count, size_t size);

// Points `pointer` at `count` zeroed items of its type. The result is a status.
#define FLOE_NEW(arena, pointer, count)                                                            \
  (((pointer) = floe_arena_allocate(arena, count, sizeof *(pointer))) ? FLOE_OK : floe_no_memory())

// As FLOE_NEW, with floe_arena_reserve.
#define FLOE_RESERVE(arena, pointer, count)                                                        \
  (((pointer) = floe_arena_reserve(arena, count, sizeof *(pointer))) ? FLOE_OK : floe_no_memory())

// A copy of `bytes` with a NUL after it.
FLOE_MUST_USE floe_status floe_arena_text(floe_arena *arena, floe_bytes bytes, const char **text);

FLOE_MUST_USE FLOE_PRINTF(3) floe_status
    floe_arena_printf(floe_arena *arena, const char **text, const char *format, ...);

// Hands `resource` over to the arena, which calls `release` on it when freed, or at once on
// failure.
FLOE_MUST_USE floe_status floe_arena_own(floe_arena *arena, void *resource,
                                         void (*release)(void *));

void floe_arena_rewind_slowly(floe_arena *arena, const floe_arena *mark);

// Undoes all that happened since `mark`, a copy of the arena, was taken. Keeps the memory for
// reuse.
static inline void floe_arena_rewind(floe_arena *arena, const floe_arena *mark) {
  if (arena->blocks != mark->blocks || arena->cleanups != mark->cleanups) {
    floe_arena_rewind_slowly(arena, mark);
  }
  arena->next = mark->next;
  arena->end = mark->end;
}

// A growing array. Starts as {0}; pushing may move the items.
#define FLOE_VECTOR(type)                                                                          \
  struct {                                                                                         \
    type *items;                                                                                   \
    size_t count;                                                                                  \
    size_t capacity;                                                                               \
  }

bool floe_vector_grow(floe_arena *arena, void *items, size_t *capacity, size_t item_size);

// Appends the last argument to `*vector`, which is evaluated repeatedly. The result is a status.
#define FLOE_PUSH(arena, vector, ...)                                                              \
  ((vector)->count < (vector)->capacity ||                                                         \
           floe_vector_grow(arena, &(vector)->items, &(vector)->capacity, sizeof *(vector)->items) \
       ? ((vector)->items[(vector)->count] = (__VA_ARGS__), (vector)->count++, FLOE_OK)            \
       : floe_no_memory())

typedef FLOE_VECTOR(const char *) floe_names;
