#include "base/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

#define HUGE_PAGE ((size_t)2 << 20)

void *floe_allocate(size_t size) {
  void *block = NULL;
  if (posix_memalign(&block, size < HUGE_PAGE ? FLOE_ALIGNMENT : HUGE_PAGE, size) != 0) {
    return NULL;
  }
  if (size >= HUGE_PAGE) {
    madvise(block, size - size % HUGE_PAGE, MADV_HUGEPAGE);
  }
  return block;
}
