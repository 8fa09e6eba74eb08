#include "analysis/liveness.h"

#include "ops/control/branch.h"
#include "ops/op.h"

typedef struct {
  floe_arena *arena;
  const floe_liveness_rules *rules;
  floe_liveness *liveness;
  floe_effects effects;
  bool *is_observed;   // By the id of a class.
  floe_values pending; // Live values whose consequences are yet to be drawn.
} marker;

// A control token stands for its node alone.
static floe_status mark(marker *self, floe_value *value) {
  const floe_life *life = floe_life_of(self->liveness, value->node);
  bool is_known =
      life->is_live && (value->index < 0 || !life->results || life->results[value->index]);
  return is_known ? FLOE_OK : FLOE_PUSH(self->arena, &self->pending, value);
}

static floe_status mark_effect(marker *self, floe_node *node) {
  FLOE_TRY(mark(self, &node->control));
  for (; node && !floe_life_of(self->liveness, node)->has_effect;
       node = floe_graph_owner(node->graph)) {
    floe_life_of(self->liveness, node)->has_effect = true;
  }
  return FLOE_OK;
}

static floe_status observe(marker *self, floe_state_class *class) {
  if (self->is_observed[class->id]) {
    return FLOE_OK;
  }
  self->is_observed[class->id] = true;
  for (size_t i = 0; class->writer && i < class->values.count; i++) {
    FLOE_EACH_USE (use, class->values.items[i]) {
      bool writes = floe_use_access(use) >= FLOE_ACCESS_WRITES;
      if (writes) {
        FLOE_TRY(mark_effect(self, use->user));
      }
    }
  }
  return FLOE_OK;
}

static floe_status mark_input(marker *self, const floe_use *use) {
  floe_state_class *class = floe_effects_class(&self->effects, use->value);
  if (class && floe_use_access(use) != FLOE_ACCESS_PASSES) {
    FLOE_TRY(observe(self, class));
    if (class->writer || class->escapes) {
      FLOE_TRY(mark_effect(self, use->user));
    }
  }
  return mark(self, use->value);
}

static floe_status mark_argument(marker *self, floe_node *owner, int index) {
  floe_life_of(self->liveness, owner)->arguments[index] = true;
  FLOE_TRY(mark_input(self, &owner->inputs[index + floe_caller_first_argument(owner)]));
  return floe_node_call_form(owner) == FLOE_CALLS_LOOP ? mark(self, &owner->outputs[index])
                                                       : FLOE_OK;
}

static floe_status follow_result(marker *self, floe_node *node, int index) {
  floe_life_of(self->liveness, node)->results[index] = true;
  for (int i = 0; i < floe_caller_count(node); i++) {
    const floe_node *returns = floe_caller_body(node, i)->returns;
    if (floe_caller_yields(node, i)) {
      FLOE_TRY(mark_input(self, &returns->inputs[index]));
    }
  }
  return floe_node_call_form(node) == FLOE_CALLS_LOOP ? mark_argument(self, node, index) : FLOE_OK;
}

static floe_status follow_node(marker *self, floe_node *node) {
  floe_life *life = floe_life_of(self->liveness, node);
  floe_node *owner = floe_graph_owner(node->graph);
  life->is_live = true;
  if (owner) {
    FLOE_TRY(mark(self, &owner->control));
  }
  if (owner && floe_node_is(node, FLOE_ARGUMENT)) {
    return mark_argument(self, owner, life->position);
  }
  if (life->results && floe_node_call_form(node) == FLOE_CALLS_LOOP) {
    for (int i = 0; self->rules->keeps_headers && i < floe_loop_header_size(node); i++) {
      FLOE_TRY(mark_argument(self, node, i));
    }
    return mark_input(self, floe_caller_body(node, 0)->returns->inputs);
  }
  int count = life->results ? floe_caller_first_argument(node) : node->input_count;
  for (int i = 0; i < count; i++) {
    FLOE_TRY(mark_input(self, &node->inputs[i]));
  }
  return FLOE_OK;
}

static floe_status seed_node(marker *self, floe_node *node, bool counts_effects) {
  if (floe_caller_owns(node)) {
    FLOE_TRY(FLOE_NEW(self->arena, floe_life_of(self->liveness, node)->arguments,
                      (size_t)node->input_count));
    FLOE_TRY(FLOE_NEW(self->arena, floe_life_of(self->liveness, node)->results,
                      (size_t)node->output_count));
  }
  if (counts_effects && floe_node_has_side_effect(node)) {
    FLOE_TRY(mark_effect(self, node));
  }
  // TF1's control flow decides which nodes run at all, and only a Switch's data can anchor that.
  bool is_root = node->is_pinned && !floe_graph_owner(node->graph);
  if (is_root || floe_node_flow_role(node)) {
    FLOE_TRY(mark(self, &node->control));
  }
  for (int i = 0; is_root && i < node->output_count; i++) {
    floe_state_class *class = floe_effects_class(&self->effects, &node->outputs[i]);
    if (class) {
      FLOE_TRY(observe(self, class));
    }
    FLOE_TRY(mark(self, &node->outputs[i]));
  }
  return FLOE_OK;
}

static floe_status seed(marker *self, floe_graphs graphs) {
  floe_state_filter *is_observed = self->rules->is_observed;
  for (size_t i = 0; i < graphs.count; i++) {
    floe_graphs_prefetch_ahead(graphs, i);
    floe_graph *graph = graphs.items[i];
    FLOE_TRY(FLOE_NODE_TABLE(self->arena, &FLOE_AT(self->liveness, graph), graph));
    for (size_t k = 0; k < graph->arguments.count; k++) {
      floe_life_of(self->liveness, graph->arguments.items[k])->position = (int)k;
    }
  }
  for (size_t i = 0; i < graphs.count; i++) {
    floe_graphs_prefetch_ahead(graphs, i);
    FLOE_EACH_NODE (node, graphs.items[i]) {
      FLOE_TRY(seed_node(self, node, !is_observed));
    }
  }
  for (size_t i = 0; i < self->effects.classes.count; i++) {
    floe_state_class *class = self->effects.classes.items[i];
    bool is_seen = !is_observed && class->escapes;
    for (size_t k = 0; k < class->origins.count; k++) {
      const floe_node *origin = class->origins.items[k];
      // What a queue or a summary writer does with a write, floe cannot tell.
      is_seen |= is_observed ? is_observed(origin, self->rules->argument)
                             : self->rules->shares_state || !floe_op_of(origin);
    }
    if (is_seen) {
      FLOE_TRY(observe(self, class));
    }
  }
  return FLOE_OK;
}

floe_status floe_liveness_find(floe_graphs graphs, const floe_liveness_rules *rules,
                               floe_arena *arena, floe_liveness *liveness) {
  marker self = {arena, rules, liveness};
  FLOE_TRY(FLOE_GRAPH_TABLE(arena, liveness, graphs.items[0]->module));
  FLOE_TRY(floe_effects_find(graphs, arena, &self.effects));
  FLOE_TRY(FLOE_NEW(arena, self.is_observed, self.effects.classes.count));
  FLOE_TRY(seed(&self, graphs));
  while (self.pending.count) {
    floe_value *value = self.pending.items[--self.pending.count];
    floe_life *life = floe_life_of(liveness, value->node);
    if (!life->is_live) {
      FLOE_TRY(follow_node(&self, value->node));
    }
    if (value->index >= 0 && life->results && !life->results[value->index]) {
      FLOE_TRY(follow_result(&self, value->node, value->index));
    }
  }
  return FLOE_OK;
}
