#include "api/verify/reach.h"

#include "analysis/callers.h"

floe_status floe_callee_body(const floe_node *node, int index, floe_graph **body) {
  const char *name = floe_caller_reference(node, index).name;
  floe_function *function;
  *body = NULL;
  if (!name) {
    return FLOE_OK;
  }
  floe_status status = floe_module_function(node->graph->module, name, &function);
  if (status) {
    return floe_status_forgive(status);
  }
  *body = function->body;
  return FLOE_OK;
}

static floe_status add_callees(floe_arena *arena, const floe_node *node, floe_map *seen,
                               floe_graphs *graphs) {
  for (int i = 0; i < floe_caller_count(node); i++) {
    floe_graph *body;
    void **slot;
    FLOE_TRY(floe_callee_body(node, i, &body));
    FLOE_TRY(floe_map_slot_at(arena, seen, body, &slot));
    if (body && !*slot) {
      *slot = body;
      FLOE_TRY(FLOE_PUSH(arena, graphs, body));
    }
  }
  return FLOE_OK;
}

floe_status floe_graph_reaches(floe_graph *graph, bool (*test)(const floe_node *), bool *is_found) {
  FLOE_SCOPED_ARENA(arena);
  floe_graphs graphs = {0};
  floe_map seen = {0};
  *is_found = false;
  FLOE_TRY(FLOE_PUSH(&arena, &graphs, graph));
  for (size_t i = 0; !*is_found && i < graphs.count; i++) {
    FLOE_EACH_NODE (node, graphs.items[i]) {
      *is_found |= test(node);
      FLOE_TRY(add_callees(&arena, node, &seen, &graphs));
    }
  }
  return FLOE_OK;
}

floe_status floe_map_slot_at(floe_arena *arena, floe_map *map, const void *address, void ***slot) {
  floe_bytes key = {(const char *)&address, sizeof address};
  if (!floe_map_find(map, key)) {
    // The map borrows a new key.
    FLOE_TRY(floe_arena_text(arena, key, &key.data));
  }
  return floe_map_slot(arena, map, key, slot);
}
