#include "ir/side_table.h"

#include <limits.h>

floe_status floe_table_extend(floe_arena *arena, void *items, int *count, size_t item_size,
                              int id) {
  if (id < *count) {
    return FLOE_OK;
  }
  // Growing by half keeps the time linear when nodes are added one by one.
  int larger = (int)FLOE_MIN((int64_t)id + 1 + id / 2, INT_MAX);
  void *old;
  void *grown = floe_arena_allocate(arena, (size_t)larger, item_size);
  if (!grown) {
    return floe_no_memory();
  }
  memcpy(&old, items, sizeof old);
  floe_copy(grown, old, (size_t)*count * item_size);
  memcpy(items, &grown, sizeof grown);
  *count = larger;
  return FLOE_OK;
}
