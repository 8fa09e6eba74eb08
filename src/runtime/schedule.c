#include "runtime/schedule.h"

#include "ops/control/branch.h"

typedef struct frame {
  struct frame *parent;
  floe_map children;
  floe_nodes ready; // Nodes that run in this frame and wait for nothing more.
  int depth;
  int waiting_enters;
} frame;

typedef struct {
  frame *runs_in; // NULL for a node that is not needed.
  frame *results_in;
  int waits_for;
} placement;

typedef struct {
  floe_edge_filter *is_cut;
  const void *argument;
  floe_arena *arena;
  floe_schedule *schedule;
  placement *placements;
  frame root;
  size_t emitted;
} scheduler;

static bool skips(const scheduler *self, const floe_use *edge) {
  return self->is_cut && self->is_cut(edge, self->argument);
}

static floe_status enter_frame(scheduler *self, const floe_node *enter, frame *parent,
                               frame **child) {
  void **slot;
  floe_bytes name = floe_bytes_of(floe_node_text(enter, "frame_name", ""));
  FLOE_TRY(floe_map_slot(self->arena, &parent->children, name, &slot));
  if (!*slot) {
    if (parent->depth == FLOE_MAX_CALL_DEPTH) {
      return floe_fail(FLOE_LIMIT, "loops nest deeper than the limit of %d", FLOE_MAX_CALL_DEPTH);
    }
    FLOE_TRY(FLOE_NEW(self->arena, *child, 1));
    **child = (frame){.parent = parent, .depth = parent->depth + 1};
    *slot = *child;
  }
  *child = *slot;
  (*child)->waiting_enters++;
  return FLOE_OK;
}

// A fed value is in the outermost frame. That of a back edge may not be known yet.
static frame *frame_of(scheduler *self, const floe_use *edge) {
  if (skips(self, edge)) {
    return edge->value->index == FLOE_CONTROL ? NULL : &self->root;
  }
  return self->placements[edge->value->node->id].results_in;
}

static floe_status place(scheduler *self, floe_node *node) {
  placement *where = &self->placements[node->id];
  frame *inside = NULL;
  for (int i = 0; i < floe_node_edge_count(node); i++) {
    const floe_use *edge = floe_node_edge(node, i);
    inside = inside ? inside : frame_of(self, edge);
    where->waits_for += !skips(self, edge) && !floe_node_is_next_iteration(edge->value->node);
  }
  where->runs_in = where->results_in = inside ? inside : &self->root;
  floe_flow_role role = floe_node_flow_role(node);
  if (role == FLOE_FLOW_EXIT || role == FLOE_FLOW_NEXT) {
    FLOE_REQUIRE(where->runs_in->parent, "it is outside any loop");
  }
  if (role == FLOE_FLOW_EXIT) {
    where->results_in = where->runs_in->parent;
  }
  return role == FLOE_FLOW_ENTER ? enter_frame(self, node, where->runs_in, &where->results_in)
                                 : FLOE_OK;
}

static floe_status check_frames(scheduler *self, const floe_node *node) {
  for (int i = 0; i < floe_node_edge_count(node); i++) {
    const floe_use *edge = floe_node_edge(node, i);
    const frame *source = frame_of(self, edge);
    FLOE_REQUIRE(!source || source == self->placements[node->id].runs_in,
                 "its input '%s' is in another loop frame", edge->value->node->name);
  }
  return FLOE_OK;
}

static floe_status notify_users(scheduler *self, const floe_value *value) {
  FLOE_EACH_USE (use, value) {
    placement *user = &self->placements[use->user->id];
    if (user->runs_in && !skips(self, use) && --user->waits_for == 0) {
      FLOE_TRY(FLOE_PUSH(self->arena, &user->runs_in->ready, use->user));
    }
  }
  return FLOE_OK;
}

static floe_status emit_frame(scheduler *self, frame *current) {
  while (current->ready.count) {
    floe_node *node = current->ready.items[--current->ready.count];
    FLOE_TRY(FLOE_PUSH(self->arena, self->schedule, (floe_event){node}));
    self->emitted++;
    for (int i = FLOE_CONTROL; !floe_node_is_next_iteration(node) && i < node->output_count; i++) {
      FLOE_TRY(notify_users(self, i == FLOE_CONTROL ? &node->control : &node->outputs[i]));
    }
    frame *inner = self->placements[node->id].results_in;
    if (inner->parent == current && --inner->waiting_enters == 0) {
      FLOE_TRY(FLOE_PUSH(self->arena, self->schedule, (floe_event){.kind = FLOE_EVENT_LOOP}));
      FLOE_TRY(emit_frame(self, inner));
      FLOE_TRY(FLOE_PUSH(self->arena, self->schedule, (floe_event){.kind = FLOE_EVENT_REPEAT}));
    }
  }
  return FLOE_OK;
}

static floe_status schedule_loops(scheduler *self, floe_nodes order, floe_nodes roots) {
  for (size_t i = 0; i < order.count; i++) {
    FLOE_TRY_AT(order.items[i], place(self, order.items[i]));
  }
  for (size_t i = order.count; i-- > 0;) {
    placement *where = &self->placements[order.items[i]->id];
    FLOE_TRY_AT(order.items[i], check_frames(self, order.items[i]));
    if (!where->waits_for) {
      FLOE_TRY(FLOE_PUSH(self->arena, &where->runs_in->ready, order.items[i]));
    }
  }
  for (size_t i = 0; i < roots.count; i++) {
    FLOE_REQUIRE(self->placements[roots.items[i]->id].results_in == &self->root,
                 "'%s' is inside a loop, so it has no one value", roots.items[i]->name);
  }
  FLOE_TRY(emit_frame(self, &self->root));
  FLOE_REQUIRE(self->emitted == order.count, "a loop's own result is among its inputs");
  return FLOE_OK;
}

floe_status floe_schedule_graph(const floe_graph *graph, floe_nodes roots, floe_edge_filter *is_cut,
                                const void *argument, floe_arena *arena, floe_schedule *schedule) {
  floe_nodes order;
  FLOE_TRY(floe_graph_cone(graph, roots, is_cut, argument, arena, &order));
  bool has_loops = false;
  for (size_t i = 0; i < order.count; i++) {
    floe_flow_role role = floe_node_flow_role(order.items[i]);
    has_loops |= role == FLOE_FLOW_ENTER || role == FLOE_FLOW_EXIT || role == FLOE_FLOW_NEXT;
  }
  *schedule = (floe_schedule){0};
  if (has_loops) {
    scheduler self = {is_cut, argument, arena, schedule};
    FLOE_TRY(FLOE_NEW(arena, self.placements, (size_t)graph->id_limit));
    return schedule_loops(&self, order, roots);
  }
  for (size_t i = 0; i < order.count; i++) {
    FLOE_TRY(FLOE_PUSH(arena, schedule, (floe_event){order.items[i]}));
  }
  return FLOE_OK;
}
