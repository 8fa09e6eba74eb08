#include "rewrite/annotations.h"

#include "analysis/effects.h"

static floe_status forget_shapes(floe_compilation *compilation, floe_graph *graph) {
  (void)compilation;
  FLOE_EACH_NODE (node, graph) {
    floe_node_remove_attr(node, "_output_shapes");
  }
  return FLOE_OK;
}

floe_status floe_forget_shapes(floe_compilation *compilation) {
  return floe_each_graph(compilation, forget_shapes);
}

static bool names_lost_node(const floe_graph *graph, const floe_attr_value *item) {
  size_t skipped = strlen(FLOE_LOCATION);
  return item->kind == FLOE_ATTR_STRING && floe_bytes_starts_with(item->string, FLOE_LOCATION) &&
         !floe_graph_find(graph,
                          (floe_bytes){item->string.data + skipped, item->string.size - skipped});
}

// A reference variable may take its name from its location, so it keeps one.
static floe_status place_alone(floe_node *node) {
  if (!floe_node_is_variable(node)) {
    floe_node_remove_attr(node, "_class");
    return FLOE_OK;
  }
  floe_arena *arena = &node->graph->module->arena;
  const char *location;
  floe_attr_value *item;
  FLOE_TRY(floe_arena_printf(arena, &location, FLOE_LOCATION "%s", node->name));
  FLOE_TRY(FLOE_NEW(arena, item, 1));
  *item = floe_attr_string(location);
  return floe_node_set_attr(node, "_class", floe_attr_list(item, 1));
}

floe_status floe_mend_colocation(floe_graph *graph) {
  FLOE_EACH_NODE (node, graph) {
    const floe_attr_value *class = floe_node_attr_of(node, "_class", FLOE_ATTR_LIST);
    bool is_stale = false;
    for (size_t i = 0; class && i < class->list.count; i++) {
      is_stale |= names_lost_node(graph, &class->list.items[i]);
    }
    if (is_stale) {
      FLOE_TRY(place_alone(node));
    }
  }
  return FLOE_OK;
}
