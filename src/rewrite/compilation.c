#include "rewrite/compilation.h"

#include "ir/order.h"

// Finding the owned graphs means looking at every node, and each pass asks for them. So the list is
// kept until a node gains or loses bodies.
static floe_status refresh_graphs(floe_compilation *compilation) {
  floe_module *module = compilation->module;
  floe_graphs *cache = &compilation->graphs;
  if (cache->count && cache->items[0] == compilation->graph &&
      compilation->graphs_version == module->ownership_edits) {
    return FLOE_OK;
  }
  cache->count = 0;
  FLOE_TRY(FLOE_PUSH(&module->arena, cache, compilation->graph));
  FLOE_TRY(floe_graphs_add_owned(&module->arena, cache));
  compilation->graphs_version = module->ownership_edits;
  return FLOE_OK;
}

static floe_status list_whole_module(floe_compilation *compilation, floe_graphs *graphs) {
  const floe_module *module = compilation->module;
  *graphs = (floe_graphs){0};
  FLOE_TRY(FLOE_PUSH(&compilation->scratch, graphs, compilation->graph));
  for (size_t i = 0; i < module->functions.count; i++) {
    floe_function *function = module->functions.items[i];
    FLOE_TRY(floe_function_load(function));
    if (!function->owner && !floe_function_is_generic(function)) {
      FLOE_TRY(FLOE_PUSH(&compilation->scratch, graphs, function->body));
    }
  }
  return floe_graphs_add_owned(&compilation->scratch, graphs);
}

floe_status floe_compilation_graphs(floe_compilation *compilation, floe_graphs *graphs) {
  if (compilation->target == FLOE_TARGET_MODULE) {
    return list_whole_module(compilation, graphs);
  }
  FLOE_TRY(refresh_graphs(compilation));
  size_t count = compilation->graphs.count;
  *graphs = (floe_graphs){NULL, count, count};
  FLOE_TRY(FLOE_RESERVE(&compilation->scratch, graphs->items, count));
  floe_copy(graphs->items, compilation->graphs.items, count * sizeof *graphs->items);
  return FLOE_OK;
}

typedef struct {
  floe_arena *arena;
  floe_graphs *graphs;
  const floe_module *module;
  floe_map seen;
} callee_search;

static floe_status add_callee(callee_search *self, floe_function *function) {
  void **slot;
  FLOE_TRY(floe_map_slot(self->arena, &self->seen, floe_bytes_of(function->def.name), &slot));
  if (*slot) {
    return FLOE_OK;
  }
  *slot = function;
  FLOE_TRY(floe_function_load(function));
  return FLOE_PUSH(self->arena, self->graphs, function->body);
}

// The body of this name that the node owns, or NULL.
static floe_graph *find_own_body(const floe_node *node, const char *name) {
  for (int i = 0; node->bodies && i < node->bodies->count; i++) {
    if (floe_text_equal(node->bodies->items[i]->function->def.name, name)) {
      return node->bodies->items[i];
    }
  }
  return NULL;
}

static floe_status add_callees(callee_search *self, const floe_node *node,
                               const floe_attr_value *value) {
  for (size_t i = 0; value->kind == FLOE_ATTR_LIST && i < value->list.count; i++) {
    FLOE_TRY(add_callees(self, node, &value->list.items[i]));
  }
  if (value->kind != FLOE_ATTR_FUNCTION) {
    return FLOE_OK;
  }
  for (size_t i = 0; i < value->function->attrs.count; i++) {
    FLOE_TRY(add_callees(self, node, &value->function->attrs.items[i].value));
  }
  // Nothing else refers to an owned body, so it needs no search in the library or in `seen`.
  floe_graph *own_body = find_own_body(node, value->function->name);
  if (own_body) {
    return FLOE_PUSH(self->arena, self->graphs, own_body);
  }
  floe_function *function = floe_module_find_function(self->module, value->function->name);
  return function ? add_callee(self, function) : FLOE_OK;
}

floe_status floe_compilation_graphs_and_callees(floe_compilation *compilation,
                                                floe_graphs *graphs) {
  const floe_module *module = compilation->module;
  callee_search self = {&compilation->scratch, graphs, module};
  *graphs = (floe_graphs){0};
  FLOE_TRY(FLOE_PUSH(self.arena, graphs, compilation->graph));
  if (compilation->target == FLOE_TARGET_MODULE) {
    for (size_t i = 0; i < module->functions.count; i++) {
      FLOE_TRY(add_callee(&self, module->functions.items[i]));
    }
    return FLOE_OK;
  }
  for (size_t i = 0; module->functions.count && i < graphs->count; i++) {
    floe_graphs_prefetch_ahead(*graphs, i);
    FLOE_EACH_NODE (node, graphs->items[i]) {
      if (node->opcode->function) {
        FLOE_TRY(add_callee(&self, node->opcode->function));
      }
      for (size_t k = 0; k < node->attrs.count; k++) {
        FLOE_TRY(add_callees(&self, node, &node->attrs.items[k].value));
      }
    }
  }
  return FLOE_OK;
}

// A visit may remove the owner of a later graph.
static bool is_abandoned(const floe_graph *graph) {
  const floe_node *owner = floe_graph_owner(graph);
  while (owner && !owner->is_erased && floe_caller_owns(owner)) {
    owner = floe_graph_owner(owner->graph);
  }
  return owner != NULL;
}

static floe_status visit_nodes(floe_compilation *compilation, floe_graph *graph,
                               floe_node_visitor *visit) {
  floe_nodes order;
  FLOE_TRY(floe_graph_order(graph, &compilation->scratch, &order));
  for (size_t i = 0; i < order.count; i++) {
    floe_node *node = order.items[i];
    if (!node->is_erased) {
      FLOE_TRY(visit(compilation, node));
    }
  }
  return FLOE_OK;
}

static floe_status visit_all(floe_compilation *compilation, floe_graph_visitor *visit_graph,
                             floe_node_visitor *visit_node) {
  floe_graphs graphs;
  FLOE_TRY(floe_compilation_graphs(compilation, &graphs));
  for (size_t i = 0; i < graphs.count; i++) {
    floe_graph *graph = graphs.items[i];
    floe_graphs_prefetch_ahead(graphs, i);
    if (!is_abandoned(graph)) {
      if (visit_graph) {
        FLOE_TRY(visit_graph(compilation, graph));
      } else {
        FLOE_TRY(visit_nodes(compilation, graph, visit_node));
      }
    }
  }
  return FLOE_OK;
}

floe_status floe_each_graph(floe_compilation *compilation, floe_graph_visitor *visit) {
  return visit_all(compilation, visit, NULL);
}

floe_status floe_each_node(floe_compilation *compilation, floe_node_visitor *visit) {
  return visit_all(compilation, NULL, visit);
}
