#include "base/arena.h"

#include <sanitizer/asan_interface.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/memory.h"

#define FIRST_BLOCK ((size_t)4 << 10)
#define LARGEST_BLOCK ((size_t)2 << 20)

// Under AddressSanitizer, a gap after each allocation shows overruns inside a block.
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define GAP 16
#else
#define GAP 0
#endif

typedef struct floe_arena_block {
  _Alignas(FLOE_ALIGNMENT) struct floe_arena_block *previous;
  size_t size;
} block;

typedef struct floe_arena_cleanup {
  struct floe_arena_cleanup *previous;
  void (*release)(void *);
  void *resource;
} cleanup;

// Spares that prove too small are freed, so that rewinding never lets them pile up.
static block *take_block(floe_arena *arena, size_t needed) {
  while (arena->spares) {
    block *spare = arena->spares;
    arena->spares = spare->previous;
    if (spare->size >= needed) {
      return spare;
    }
    if (arena->room) {
      *arena->room += spare->size;
    }
    free(spare);
  }
  size_t usual = arena->blocks ? FLOE_MIN(2 * arena->blocks->size, LARGEST_BLOCK) : FIRST_BLOCK;
  size_t size = FLOE_MAX(usual, (needed + FIRST_BLOCK - 1) / FIRST_BLOCK * FIRST_BLOCK);
  if (arena->room && (*arena->room -= FLOE_MIN(*arena->room, size)) == 0) {
    return NULL;
  }
  block *fresh = floe_allocate(size);
  if (fresh) {
    fresh->size = size;
  }
  return fresh;
}

static inline void *bump(floe_arena *arena, size_t count, size_t size, size_t alignment) {
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4) {
    return NULL;
  }
  size_t padding = -(uintptr_t)arena->next & (alignment - 1);
  if (padding + bytes + GAP >= (uintptr_t)arena->end - (uintptr_t)arena->next) {
    block *fresh = take_block(arena, sizeof(block) + bytes + GAP + 1);
    if (!fresh) {
      return NULL;
    }
    fresh->previous = arena->blocks;
    arena->blocks = fresh;
    arena->next = (char *)(fresh + 1);
    arena->end = (char *)fresh + fresh->size;
    ASAN_POISON_MEMORY_REGION(arena->next, fresh->size - sizeof(block));
    padding = 0;
  }
  char *start = arena->next + padding;
  arena->next = start + bytes + GAP;
  ASAN_UNPOISON_MEMORY_REGION(start, bytes);
  return start;
}

void *floe_arena_allocate(floe_arena *arena, size_t count, size_t size) {
  void *items = bump(arena, count, size, size % 16 ? 8 : 16);
  return items ? memset(items, 0, count * size) : NULL;
}

void *floe_arena_reserve(floe_arena *arena, size_t count, size_t size) {
  return bump(arena, count, size, FLOE_ALIGNMENT);
}

floe_status floe_arena_text(floe_arena *arena, floe_bytes bytes, const char **text) {
  char *copy = bump(arena, bytes.size + 1, 1, 1);
  if (!copy) {
    return floe_no_memory();
  }
  floe_copy(copy, bytes.data, bytes.size);
  copy[bytes.size] = '\0';
  *text = copy;
  return FLOE_OK;
}

floe_status floe_arena_printf(floe_arena *arena, const char **text, const char *format, ...) {
  FLOE_SCOPED_BUFFER(buffer);
  va_list arguments;
  va_start(arguments, format);
  floe_buffer_vprintf(&buffer, format, arguments);
  va_end(arguments);
  FLOE_TRY(floe_buffer_status(&buffer));
  return floe_arena_text(arena, floe_buffer_bytes(&buffer), text);
}

floe_status floe_arena_own(floe_arena *arena, void *resource, void (*release)(void *)) {
  cleanup *entry = floe_arena_allocate(arena, 1, sizeof *entry);
  if (!entry) {
    release(resource);
    return floe_no_memory();
  }
  *entry = (cleanup){arena->cleanups, release, resource};
  arena->cleanups = entry;
  return FLOE_OK;
}

void floe_arena_rewind_slowly(floe_arena *arena, const floe_arena *mark) {
  for (; arena->cleanups != mark->cleanups; arena->cleanups = arena->cleanups->previous) {
    arena->cleanups->release(arena->cleanups->resource);
  }
  while (arena->blocks != mark->blocks) {
    block *done = arena->blocks;
    arena->blocks = done->previous;
    done->previous = arena->spares;
    arena->spares = done;
  }
}

void floe_arena_free(floe_arena *arena) {
  floe_arena_rewind_slowly(arena, &(floe_arena){0});
  while (arena->spares) {
    block *spare = arena->spares;
    arena->spares = spare->previous;
    free(spare);
  }
  *arena = (floe_arena){0};
}

size_t floe_arena_spare_bytes(const floe_arena *arena) {
  size_t bytes = 0;
  for (const block *spare = arena->spares; spare; spare = spare->previous) {
    bytes += spare->size;
  }
  return bytes;
}

bool floe_vector_grow(floe_arena *arena, void *items, size_t *capacity, size_t item_size) {
  size_t larger = *capacity ? 2 * *capacity : 4;
  void *old;
  void *grown = bump(arena, larger, item_size, 16);
  if (!grown) {
    return false;
  }
  memcpy(&old, items, sizeof old);
  floe_copy(grown, old, *capacity * item_size);
  memcpy(items, &grown, sizeof grown);
  *capacity = larger;
  return true;
}
