#include "ir/order.h"

// Bytes that are enough to walk the body of a small function, of which a model may have many.
#define SMALL_WALK 1024

enum {
  UNSEEN,
  OPEN,
  DONE
};

typedef struct {
  floe_node *node;
  int edge;
} visit;

// A depth-first walk with a stack of its own, since graphs are deep.
typedef struct {
  floe_arena scratch;
  uint8_t *states;
  FLOE_VECTOR(visit) stack;
  floe_nodes loop_ends;
  floe_edge_filter *is_cut;
  const void *argument;
  floe_arena *arena;
  floe_nodes *order;
} walk;

bool floe_node_is_next_iteration(const floe_node *node) {
  return floe_node_is(node, "NextIteration") || floe_node_is(node, "RefNextIteration");
}

static floe_status open_node(walk *self, floe_node *node) {
  if (self->states[node->id] == OPEN) {
    return floe_node_blame(node, floe_fail(FLOE_INVALID, "it depends on itself, and not through "
                                                         "a loop's NextIteration"));
  }
  if (self->states[node->id] == DONE) {
    return FLOE_OK;
  }
  self->states[node->id] = OPEN;
  return FLOE_PUSH(&self->scratch, &self->stack, (visit){node, 0});
}

static floe_status walk_from(walk *self, floe_node *root) {
  FLOE_TRY(open_node(self, root));
  while (self->stack.count) {
    visit *top = &self->stack.items[self->stack.count - 1];
    if (top->edge == floe_node_edge_count(top->node)) {
      self->states[top->node->id] = DONE;
      self->stack.count--;
      FLOE_TRY(FLOE_PUSH(self->arena, self->order, top->node));
      continue;
    }
    const floe_use *edge = floe_node_edge(top->node, top->edge++);
    floe_node *source = edge->value->node;
    if (self->states[source->id] == DONE || (self->is_cut && self->is_cut(edge, self->argument))) {
      continue;
    }
    if (floe_node_is_next_iteration(source)) {
      FLOE_TRY(FLOE_PUSH(&self->scratch, &self->loop_ends, source));
    } else {
      FLOE_TRY(open_node(self, source));
    }
  }
  return FLOE_OK;
}

static floe_status walk_graph(walk *self, const floe_graph *graph, const floe_nodes *roots) {
  FLOE_TRY(FLOE_NEW(&self->scratch, self->states, (size_t)graph->id_limit));
  if (roots) {
    for (size_t i = 0; i < roots->count; i++) {
      FLOE_TRY(walk_from(self, roots->items[i]));
    }
  } else {
    *self->order = (floe_nodes){.capacity = graph->node_count};
    FLOE_TRY(FLOE_RESERVE(self->arena, self->order->items, graph->node_count));
    FLOE_EACH_NODE (node, graph) {
      if (node != graph->returns) {
        FLOE_TRY(walk_from(self, node));
      }
    }
    if (graph->returns) {
      FLOE_TRY(walk_from(self, graph->returns));
    }
  }
  for (size_t i = 0; i < self->loop_ends.count; i++) {
    FLOE_TRY(walk_from(self, self->loop_ends.items[i]));
  }
  return FLOE_OK;
}

floe_status floe_graph_order(const floe_graph *graph, floe_arena *arena, floe_nodes *order) {
  char memory[SMALL_WALK];
  walk self = {floe_arena_over(memory, sizeof memory), .arena = arena, .order = order};
  floe_status status = walk_graph(&self, graph, NULL);
  floe_arena_free(&self.scratch);
  return status;
}

floe_status floe_graph_cone(const floe_graph *graph, floe_nodes roots, floe_edge_filter *is_cut,
                            const void *argument, floe_arena *arena, floe_nodes *order) {
  walk self = {.is_cut = is_cut, .argument = argument, .arena = arena, .order = order};
  *order = (floe_nodes){0};
  floe_status status = walk_graph(&self, graph, &roots);
  floe_arena_free(&self.scratch);
  return status;
}
