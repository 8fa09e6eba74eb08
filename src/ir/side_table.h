// Side tables: what an algorithm knows about each node of a graph, or about each graph of a module.
//
// Nodes and graphs have no room for such notes, so that algorithms cannot disturb each other, and
// any number of threads can study one graph. A table is an array in an arena, indexed by id:
//
//   FLOE_TABLE(bool) is_seen;
//   FLOE_TRY(FLOE_NODE_TABLE(arena, &is_seen, graph));
//   FLOE_AT(&is_seen, node) = true;
//
// Making one takes time in proportion to the graph, so make it once for a graph, not once a node.

#pragma once

#include <assert.h>

#include "base/arena.h"

#define FLOE_TABLE(type)                                                                           \
  struct {                                                                                         \
    type *items;                                                                                   \
    int count;                                                                                     \
  }

// Gives `*table` a zeroed entry for each node that `graph` has now. The result is a status.
#define FLOE_NODE_TABLE(arena, table, graph)                                                       \
  ((table)->count = (graph)->id_limit, FLOE_NEW(arena, (table)->items, (size_t)(table)->count))

// The same for each graph that `module` has now.
#define FLOE_GRAPH_TABLE(arena, table, module)                                                     \
  ((table)->count = (module)->graph_count, FLOE_NEW(arena, (table)->items, (size_t)(table)->count))

// Whether the table has an entry for a node or a graph. It has none for those added after it.
#define FLOE_COVERS(table, key) ((key)->id < (table)->count)

// The entry of a node or a graph, which may be assigned to.
#define FLOE_AT(table, key) ((table)->items[floe_table_index((key)->id, (table)->count)])

// Makes sure that the table has an entry for a node that was added after it. Entries may move. The
// result is a status.
#define FLOE_TABLE_EXTEND(arena, table, key)                                                       \
  floe_table_extend(arena, &(table)->items, &(table)->count, sizeof *(table)->items, (key)->id)

static inline int floe_table_index(int id, int count) {
  (void)count;
  assert(id < count);
  return id;
}

FLOE_MUST_USE floe_status floe_table_extend(floe_arena *arena, void *items, int *count,
                                            size_t item_size, int id);
