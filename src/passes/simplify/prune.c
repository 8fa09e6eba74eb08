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
  floe_nodes reached = {0};
  FLOE_EACH_NODE (node, graph) {
    node->link = node->is_pinned ? node : NULL;
    if (node->is_pinned) {
      FLOE_TRY(FLOE_PUSH(&compilation->scratch, &reached, node));
    }
  }
  while (reached.count) {
    const floe_node *node = reached.items[--reached.count];
    for (int i = 0; i < floe_node_edge_count(node); i++) {
      floe_node *source = floe_node_edge(node, i)->value->node;
      if (!source->link) {
        FLOE_TRY(FLOE_PUSH(&compilation->scratch, &reached, source));
      }
      source->link = source;
    }
  }
  FLOE_EACH_NODE (node, graph) {
    if (!node->link) {
      floe_node_erase(node);
    }
  }
  return FLOE_OK;
}

// Nodes are visited in an order that runs. The link of each becomes its stand-in: what to wait for
// in its place, or NULL if waiting for it means nothing.
typedef struct {
  floe_arena *arena;
  int id_limit; // Anchors that are made on the way are past it.
  floe_nodes waits;
} sweeper;

static floe_node *stand_in(floe_node *node) {
  return floe_node_is_next_iteration(node) ? node : node->link;
}

static floe_status add_wait(sweeper *self, floe_value *value) {
  floe_node *source = stand_in(value->node);
  if (source && value->index != FLOE_CONTROL && floe_node_flow_role(source) == FLOE_FLOW_SWITCH) {
    FLOE_TRY(floe_value_anchor(value, &source));
    source->link = source;
    if (source->id < self->id_limit) {
      floe_life_of(source)->is_live = true;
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
static const bool *live_inputs(const floe_node *node, int *first) {
  const floe_node *owner = floe_graph_owner(node->graph);
  *first = floe_life_of(node)->arguments ? floe_caller_first_argument(node) : 0;
  if (!owner || node != node->graph->returns) {
    return floe_life_of(node)->arguments;
  }
  bool is_condition =
      floe_node_call_form(owner) == FLOE_CALLS_LOOP && floe_caller_body(owner, 0) == node->graph;
  return is_condition ? NULL : floe_life_of(owner)->results;
}

// An input that goes may have effects behind it, so the node waits for it instead.
static floe_status keep(sweeper *self, floe_node *node) {
  int first;
  const bool *keeps = live_inputs(node, &first);
  bool matters = floe_life_of(node)->has_effect || floe_node_flow_role(node);
  for (int i = 0; i < floe_node_edge_count(node); i++) {
    floe_use *edge = floe_node_edge(node, i);
    matters |= stand_in(edge->value->node) != NULL;
    bool goes = i < node->input_count && keeps && i >= first && !keeps[i - first];
    if (goes || i >= node->input_count) {
      FLOE_TRY(add_wait(self, edge->value));
    }
    if (goes) {
      floe_use_set(edge, NULL);
    }
  }
  node->link = matters ? node : NULL;
  return node->control_count || self->waits.count ? set_waits(self, node) : FLOE_OK;
}

// A node with several things to pass on stays as a NoOp, so that edges never multiply.
static floe_status bypass(sweeper *self, floe_node *node) {
  for (int i = 0; i < floe_node_edge_count(node); i++) {
    FLOE_TRY(add_wait(self, floe_node_edge(node, i)->value));
  }
  // It may just have been chosen as the anchor of its own input.
  if (floe_life_of(node)->is_live) {
    return FLOE_OK;
  }
  bool has_several = false;
  for (size_t i = 1; i < self->waits.count; i++) {
    has_several |= self->waits.items[i] != self->waits.items[0];
  }
  node->link = has_several ? node : self->waits.count ? self->waits.items[0] : NULL;
  return has_several ? set_waits(self, node) : FLOE_OK;
}

static floe_status rewire(floe_compilation *compilation, floe_graph *graph) {
  sweeper self = {&compilation->scratch, graph->id_limit};
  floe_nodes order;
  FLOE_TRY(floe_graph_order(graph, self.arena, &order));
  for (size_t i = 0; i < order.count; i++) {
    floe_node *node = order.items[i];
    self.waits.count = 0;
    floe_life_of(node)->is_live |= node->is_pinned;
    if (floe_life_of(node)->is_live) {
      FLOE_TRY(keep(&self, node));
    } else {
      FLOE_TRY(bypass(&self, node));
    }
  }
  for (size_t i = 0; i < order.count; i++) {
    floe_node *node = order.items[i];
    if (!floe_life_of(node)->is_live) {
      FLOE_TRY(floe_node_set_inputs(node, NULL, 0));
    }
  }
  return FLOE_OK;
}

static floe_status narrow_owner(floe_node *owner) {
  const floe_life *life = floe_life_of(owner);
  bool keeps_all = true;
  for (int i = 0; i < owner->input_count - floe_caller_first_argument(owner); i++) {
    keeps_all &= life->arguments[i];
  }
  for (int i = 0; i < owner->output_count; i++) {
    keeps_all &= life->results[i];
  }
  return keeps_all ? FLOE_OK : floe_caller_filter(owner, life->arguments, life->results);
}

static bool runs(const floe_graph *graph) {
  const floe_node *owner = floe_graph_owner(graph);
  return !owner || floe_life_of(owner)->is_live;
}

// By now nothing reads the results of a node that is not live. New anchors are past `id_limit`.
static floe_status sweep(floe_graph *graph, int id_limit) {
  FLOE_EACH_NODE (node, graph) {
    const floe_life anchor = {.is_live = true};
    const floe_life *life = node->id < id_limit ? floe_life_of(node) : &anchor;
    if (life->is_live) {
      if (life->results) {
        FLOE_TRY(narrow_owner(node));
      }
    } else if (node->link != node) {
      floe_node_erase(node);
    } else if (!floe_node_is(node, "NoOp")) {
      FLOE_TRY(floe_node_become(node, &(floe_node_spec){"NoOp"}));
    }
  }
  return FLOE_OK;
}

floe_status floe_prune_to_state(floe_compilation *compilation, floe_state_filter *is_observed,
                                const void *argument) {
  floe_graphs graphs;
  int *id_limits;
  FLOE_TRY(floe_each_graph(compilation, erase_unreached));
  FLOE_TRY(floe_compilation_graphs(compilation, &graphs));
  floe_liveness_rules rules = {is_observed, argument, .shares_state = compilation->shares_state,
                               .keeps_headers = compilation->target != FLOE_TARGET_RUNTIME};
  FLOE_TRY(floe_liveness_find(graphs, &rules, &compilation->scratch));
  FLOE_TRY(FLOE_NEW(&compilation->scratch, id_limits, graphs.count));
  for (size_t i = 0; i < graphs.count; i++) {
    id_limits[i] = graphs.items[i]->id_limit;
    if (runs(graphs.items[i])) {
      FLOE_TRY(rewire(compilation, graphs.items[i]));
    }
  }
  for (size_t i = 0; i < graphs.count; i++) {
    if (runs(graphs.items[i])) {
      FLOE_TRY(sweep(graphs.items[i], id_limits[i]));
    }
  }
  return FLOE_OK;
}

floe_status floe_prune(floe_compilation *compilation) {
  return floe_prune_to_state(compilation, NULL, NULL);
}
