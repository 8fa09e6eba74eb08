#include "base/memory.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/system.h"

#define HUGE_PAGE ((size_t)2 << 20)
// Filling this much takes a hundred times as long as asking the system.
#define LARGE_BLOCK ((size_t)32 << 20)

bool floe_memory_suffices(size_t size) {
  return size < LARGE_BLOCK || size <= (uint64_t)floe_available_memory();
}

void *floe_allocate(size_t size) {
  void *block = NULL;
  if (!floe_memory_suffices(size) ||
      posix_memalign(&block, size < HUGE_PAGE ? FLOE_ALIGNMENT : HUGE_PAGE, size) != 0) {
    return NULL;
  }
  if (size >= HUGE_PAGE) {
    madvise(block, size - size % HUGE_PAGE, MADV_HUGEPAGE);
  }
  return block;
}

void floe_return_memory_to_system(void) {
  malloc_trim(0);
}
