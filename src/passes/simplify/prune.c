// Removes all that cannot change what a caller sees: nodes that no pinned node needs, writes to
// state that nothing reads, arguments and results of owned functions that nothing uses, and control
// edges that order no effect and carry no branch or frame.
//
//   s = AssignVariableOp(seed, next); y = Identity(x, ^s)   =>   y = Identity(x)
//
// Keeps: the order of the effects that stay, and which branch and frame each node is in. In a
// file, a While keeps its counter and its bound.

#include "passes/simplify/prune.h"

#include "ir/order.h"
#include "ops/control/branch.h"
#include "rewrite/caller_edit.h"
#include "rewrite/rewrite.h"

// Leaves only what the pinned nodes need in any way, since only that runs.
static floe_status erase_unreached(floe_compilation *compilation, floe_graph *graph) {
  floe_arena *arena = &compilation->scratch;
  floe_node_flags is_reached;
  floe_nodes pending = {0};
  size_t reached_count = 0;
  FLOE_TRY(FLOE_NODE_TABLE(arena, &is_reached, graph));
  FLOE_EACH_NODE (node, graph) {
    if (node->is_pinned) {
      FLOE_AT(&is_reached, node) = true;
      FLOE_TRY(FLOE_PUSH(arena, &pending, node));
    }
  }
  for (; pending.count; reached_count++) {
    const floe_node *node = pending.items[--pending.count];
    for (int i = 0; i < floe_node_edge_count(node); i++) {
      floe_node *source = floe_node_edge(node, i)->value->node;
      if (!FLOE_AT(&is_reached, source)) {
        FLOE_AT(&is_reached, source) = true;
        FLOE_TRY(FLOE_PUSH(arena, &pending, source));
      }
    }
  }
  if (reached_count == graph->node_count) {
    return FLOE_OK;
  }
  FLOE_EACH_NODE (node, graph) {
    if (!FLOE_AT(&is_reached, node)) {
      floe_node_erase(node);
    }
  }
  return FLOE_OK;
}

// The work on one graph, whose nodes are visited in an order that runs.
typedef struct {
  floe_arena *arena;
  const floe_liveness *liveness;
  floe_graph *graph;
  // For each node that was visited: what to wait for in its place, or NULL if waiting for it means
  // nothing. The only nodes without an entry are anchors made on the way, which are live.
  FLOE_TABLE(floe_node *) stand_ins;
  floe_nodes waits; // What the node at hand must wait for.
} sweeper;

static bool is_new_anchor(const sweeper *self, const floe_node *node) {
  return !FLOE_COVERS(&self->stand_ins, node);
}

static floe_node *stand_in(const sweeper *self, floe_node *node) {
  bool stands_for_itself = is_new_anchor(self, node) || floe_node_is_next_iteration(node);
  return stands_for_itself ? node : FLOE_AT(&self->stand_ins, node);
}

static floe_status add_wait(sweeper *self, floe_value *value) {
  floe_node *source = stand_in(self, value->node);
  if (source && value->index != FLOE_CONTROL && floe_node_flow_role(source) == FLOE_FLOW_SWITCH) {
    FLOE_TRY(floe_value_anchor(value, &source));
    if (!is_new_anchor(self, source)) {
      FLOE_AT(&self->stand_ins, source) = source;
      floe_life_of(self->liveness, source)->is_live = true;
    }
  }
  return source ? FLOE_PUSH(self->arena, &self->waits, source) : FLOE_OK;
}

static floe_status set_waits(const sweeper *self, floe_node *node) {
  int before = node->control_count;
  while (node->control_count) {
    floe_node_remove_control(node, node->control_count - 1);
  }
  for (size_t i = 0; i < self->waits.count; i++) {
    FLOE_TRY(floe_node_add_control(node, self->waits.items[i]));
  }
  FLOE_TRY(floe_node_unique_controls(node));
  node->graph->module->edits += node->control_count != before;
  return FLOE_OK;
}

// Which inputs of a live node are about to go, or NULL if none is.
static const bool *live_inputs(const sweeper *self, const floe_node *node, int *first) {
  const floe_node *owner = floe_graph_owner(node->graph);
  *first = floe_life_of(self->liveness, node)->arguments ? floe_caller_first_argument(node) : 0;
  if (!owner || node != node->graph->returns) {
    return floe_life_of(self->liveness, node)->arguments;
  }
  bool is_condition =
      floe_node_call_form(owner) == FLOE_CALLS_LOOP && floe_caller_body(owner, 0) == node->graph;
  return is_condition ? NULL : floe_life_of(self->liveness, owner)->results;
}

// An input that goes may have effects behind it, so the node waits for it instead.
static floe_status keep(sweeper *self, floe_node *node) {
  int first;
  const bool *keeps = live_inputs(self, node, &first);
  bool matters = floe_life_of(self->liveness, node)->has_effect || floe_node_flow_role(node);
  for (int i = 0; i < floe_node_edge_count(node); i++) {
    floe_use *edge = floe_node_edge(node, i);
    matters |= stand_in(self, edge->value->node) != NULL;
    bool goes = i < node->input_count && keeps && i >= first && !keeps[i - first];
    if (goes || i >= node->input_count) {
      FLOE_TRY(add_wait(self, edge->value));
    }
    if (goes) {
      floe_use_set(edge, NULL);
    }
  }
  FLOE_AT(&self->stand_ins, node) = matters ? node : NULL;
  return node->control_count || self->waits.count ? set_waits(self, node) : FLOE_OK;
}

// A node with several things to pass on stays as a NoOp, so that edges never multiply.
static floe_status bypass(sweeper *self, floe_node *node) {
  for (int i = 0; i < floe_node_edge_count(node); i++) {
    FLOE_TRY(add_wait(self, floe_node_edge(node, i)->value));
  }
  // It may just have been chosen as the anchor of its own input.
  if (floe_life_of(self->liveness, node)->is_live) {
    return FLOE_OK;
  }
  bool has_several = false;
  for (size_t i = 1; i < self->waits.count; i++) {
    has_several |= self->waits.items[i] != self->waits.items[0];
  }
  FLOE_AT(&self->stand_ins, node) = has_several         ? node
                                    : self->waits.count ? self->waits.items[0]
                                                        : NULL;
  return has_several ? set_waits(self, node) : FLOE_OK;
}

static floe_status rewire(sweeper *self) {
  floe_nodes order;
  FLOE_TRY(FLOE_NODE_TABLE(self->arena, &self->stand_ins, self->graph));
  FLOE_TRY(floe_graph_order(self->graph, self->arena, &order));
  for (size_t i = 0; i < order.count; i++) {
    floe_node *node = order.items[i];
    self->waits.count = 0;
    floe_life_of(self->liveness, node)->is_live |= node->is_pinned;
    if (floe_life_of(self->liveness, node)->is_live) {
      FLOE_TRY(keep(self, node));
    } else {
      FLOE_TRY(bypass(self, node));
    }
  }
  for (size_t i = 0; i < order.count; i++) {
    if (!floe_life_of(self->liveness, order.items[i])->is_live) {
      FLOE_TRY(floe_node_set_inputs(order.items[i], NULL, 0));
    }
  }
  return FLOE_OK;
}

// Takes the arguments and the results that are not live from a node that owns its functions.
static floe_status narrow_owner(floe_node *owner, const floe_life *life) {
  bool keeps_all = true;
  for (int i = 0; i < owner->input_count - floe_caller_first_argument(owner); i++) {
    keeps_all &= life->arguments[i];
  }
  for (int i = 0; i < owner->output_count; i++) {
    keeps_all &= life->results[i];
  }
  return keeps_all ? FLOE_OK : floe_caller_filter(owner, life->arguments, life->results);
}

// By now nothing reads the results of a node that is not live.
static floe_status sweep(const sweeper *self) {
  FLOE_EACH_NODE (node, self->graph) {
    if (is_new_anchor(self, node)) {
      continue;
    }
    const floe_life *life = floe_life_of(self->liveness, node);
    if (life->is_live && life->results) {
      FLOE_TRY(narrow_owner(node, life));
    } else if (!life->is_live && FLOE_AT(&self->stand_ins, node) != node) {
      floe_node_erase(node);
    } else if (!life->is_live && !floe_node_is(node, "NoOp")) {
      FLOE_TRY(floe_node_become(node, &(floe_node_spec){"NoOp"}));
    }
  }
  return FLOE_OK;
}

floe_status floe_prune_to_state(floe_compilation *compilation, floe_state_filter *is_observed,
                                const void *argument) {
  floe_arena *arena = &compilation->scratch;
  floe_liveness_rules rules = {is_observed, argument, .shares_state = compilation->shares_state,
                               .keeps_headers = compilation->target != FLOE_TARGET_RUNTIME};
  floe_graphs graphs;
  floe_liveness liveness;
  sweeper *sweepers;
  size_t count = 0;
  FLOE_TRY(floe_each_graph(compilation, erase_unreached));
  FLOE_TRY(floe_compilation_graphs(compilation, &graphs));
  FLOE_TRY(floe_liveness_find(graphs, &rules, arena, &liveness));
  FLOE_TRY(FLOE_NEW(arena, sweepers, graphs.count));
  for (size_t i = 0; i < graphs.count; i++) {
    floe_graphs_prefetch_ahead(graphs, i);
    const floe_node *owner = floe_graph_owner(graphs.items[i]);
    if (!owner || floe_life_of(&liveness, owner)->is_live) {
      sweepers[count] = (sweeper){arena, &liveness, graphs.items[i]};
      FLOE_TRY(rewire(&sweepers[count++]));
    }
  }
  for (size_t i = 0; i < count; i++) {
    FLOE_TRY(sweep(&sweepers[i]));
  }
  return FLOE_OK;
}

floe_status floe_prune(floe_compilation *compilation) {
  if (compilation->pruned_at == compilation->module->edits) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_prune_to_state(compilation, NULL, NULL));
  compilation->pruned_at = compilation->module->edits;
  return FLOE_OK;
}
