#include "passes/fold_branch.h"

#include "analysis/effects.h"
#include "ir/order.h"
#include "ops/control/branch.h"
#include "ops/op.h"
#include "passes/rewrite.h"
#include "tensor/deferred.h"

// How far a predicate is followed back to a constant.
#define LOOK_BACK 64

// What a Switch kills is found in full before anything changes, since it may turn out to be needed.
typedef struct {
  floe_arena *arena;
  floe_node *decided;
  int taken;
  floe_map fates; // By name.
  floe_nodes dead;
  floe_nodes survivors; // Nodes that lose an edge and live on.
  bool is_blocked;
} verdict;

typedef struct {
  int live_inputs; // Of a Merge, without its back edges.
  bool is_dead;
} fate;

// The constant that a value is whenever it is live.
static floe_tensor *constant_behind(const floe_value *value) {
  for (int i = 0; i < LOOK_BACK && !value->node->is_fed; i++) {
    floe_flow_role role = floe_node_flow_role(value->node);
    if (role != FLOE_FLOW_SWITCH && role != FLOE_FLOW_ENTER &&
        !floe_node_is(value->node, "Identity")) {
      break;
    }
    value = floe_node_input(value->node, 0);
  }
  return floe_value_constant(value);
}

static bool is_dead(const verdict *self, const floe_value *value) {
  if (value->node == self->decided) {
    return value->index != FLOE_CONTROL && value->index != self->taken;
  }
  const fate *found = floe_map_find(&self->fates, floe_bytes_of(value->node->name));
  return found && found->is_dead;
}

static floe_status strike(verdict *self, const floe_use *use) {
  floe_node *user = use->user;
  floe_flow_role role = floe_node_flow_role(user);
  void **slot;
  FLOE_TRY(floe_map_slot(self->arena, &self->fates, floe_bytes_of(user->name), &slot));
  fate *found = *slot;
  if (!found) {
    FLOE_TRY(FLOE_NEW(self->arena, found, 1));
    *slot = found;
    for (int i = 0; role == FLOE_FLOW_MERGE && i < user->input_count; i++) {
      found->live_inputs += !floe_node_is_next_iteration(floe_node_input(user, i)->node);
    }
    bool may_survive = role == FLOE_FLOW_MERGE || role == FLOE_FLOW_TRIGGER;
    FLOE_TRY(may_survive ? FLOE_PUSH(self->arena, &self->survivors, user) : FLOE_OK);
  }
  bool dies = role != FLOE_FLOW_TRIGGER;
  if (role == FLOE_FLOW_MERGE) {
    dies = use->value->index != FLOE_CONTROL && !floe_node_is_next_iteration(use->value->node) &&
           --found->live_inputs == 0;
  }
  if (!dies || found->is_dead) {
    return FLOE_OK;
  }
  found->is_dead = true;
  self->is_blocked |= user->is_pinned || user->is_fed || user == self->decided;
  return FLOE_PUSH(self->arena, &self->dead, user);
}

static floe_status strike_users(verdict *self, floe_node *node) {
  for (int i = FLOE_CONTROL; i < node->output_count; i++) {
    const floe_value *value = i == FLOE_CONTROL ? &node->control : &node->outputs[i];
    for (const floe_use *use = is_dead(self, value) ? value->uses : NULL; use; use = use->next) {
      FLOE_TRY(strike(self, use));
    }
  }
  return FLOE_OK;
}

static int count_live_inputs(const verdict *self, const floe_node *merge) {
  int count = 0;
  for (int i = 0; i < merge->input_count; i++) {
    count += !is_dead(self, floe_node_input(merge, i));
  }
  return count;
}

static floe_status find_dead(verdict *self) {
  FLOE_TRY(strike_users(self, self->decided));
  for (size_t i = 0; !self->is_blocked && i < self->dead.count; i++) {
    FLOE_TRY(strike_users(self, self->dead.items[i]));
  }
  // A Merge that says which of several inputs it took cannot have them renumbered.
  for (size_t i = 0; i < self->survivors.count; i++) {
    const floe_node *node = self->survivors.items[i];
    self->is_blocked |= node->is_fed || (node->output_count == 2 && node->outputs[1].uses &&
                                         count_live_inputs(self, node) > 1);
  }
  return FLOE_OK;
}

static floe_status resolve_index(floe_node *merge, int32_t index) {
  FLOE_SCOPED_TENSOR(tensor);
  floe_node *constant;
  FLOE_TRY(floe_tensor_from(FLOE_INT32, FLOE_SCALAR, &index, &tensor));
  FLOE_TRY(floe_build_constant_beside(merge, "index", tensor, &constant));
  floe_value_replace(&merge->outputs[1], constant->outputs);
  return floe_node_add_control(constant, merge);
}

static floe_status pass_on(floe_node *node, floe_value *value) {
  if (!floe_dtype_is_reference(node->outputs[0].dtype)) {
    return floe_node_become_identity(node, value);
  }
  floe_attr_value type = floe_attr_type(floe_dtype_base(value->dtype));
  return floe_node_become(
      node, &(floe_node_spec){"RefIdentity", FLOE_INPUTS(value), FLOE_ATTRS({"T", type})});
}

static floe_status drop_dead_edges(const verdict *self, floe_node *node) {
  for (int i = node->control_count; i-- > 0;) {
    if (is_dead(self, node->controls[i].value)) {
      floe_node_remove_control(node, i);
    }
  }
  floe_values live = {0};
  int32_t index = 0;
  for (int i = 0; i < node->input_count; i++) {
    if (!is_dead(self, floe_node_input(node, i))) {
      FLOE_TRY(FLOE_PUSH(self->arena, &live, floe_node_input(node, i)));
      index = i;
    }
  }
  if ((int)live.count == node->input_count) {
    return FLOE_OK;
  }
  FLOE_TRY(node->outputs[1].uses ? resolve_index(node, index) : FLOE_OK);
  // An Identity would die with its control inputs, and a Merge does not.
  bool waits_for_constants = true;
  for (int i = 0; i < node->control_count; i++) {
    waits_for_constants &= !floe_node_edge_count(floe_node_control(node, i));
  }
  if (live.count == 1 && waits_for_constants) {
    return pass_on(node, live.items[0]);
  }
  FLOE_TRY(floe_node_set_inputs(node, live.items, (int)live.count));
  return floe_node_set_attr(node, "N", floe_attr_int((int64_t)live.count));
}

// What only the dead branch used goes with it, its own control flow included.
static bool is_removable(const floe_node *node) {
  return floe_node_is_pure(node) || floe_node_flow_role(node);
}

static floe_status erase_dead(const verdict *self, floe_nodes *sources) {
  for (size_t i = 0; i < self->dead.count; i++) {
    floe_node *node = self->dead.items[i];
    for (int k = 0; k < floe_node_edge_count(node); k++) {
      FLOE_TRY(FLOE_PUSH(self->arena, sources, floe_node_edge(node, k)->value->node));
    }
    floe_node_erase(node);
  }
  return FLOE_OK;
}

static floe_status carry_out(const verdict *self, floe_nodes *changed) {
  floe_node *node = self->decided;
  floe_value *predicate = floe_node_input(node, 1);
  floe_nodes sources = {0};
  for (size_t i = 0; i < self->survivors.count; i++) {
    floe_node *survivor = self->survivors.items[i];
    if (!is_dead(self, &survivor->control)) {
      FLOE_TRY(drop_dead_edges(self, survivor));
      FLOE_TRY(FLOE_PUSH(self->arena, changed, survivor));
    }
  }
  bool had_users = floe_node_is_used(node);
  FLOE_TRY(erase_dead(self, &sources));
  FLOE_TRY(floe_value_constant(predicate) ? floe_node_inherit_controls(node, predicate->node)
                                          : floe_node_wait_for_value(node, predicate));
  floe_value_replace(&node->outputs[self->taken], node->outputs);
  FLOE_TRY(pass_on(node, floe_node_input(node, 0)));
  FLOE_TRY(FLOE_PUSH(self->arena, changed, node));
  FLOE_TRY(FLOE_PUSH(self->arena, &sources, predicate->node));
  FLOE_TRY(had_users ? FLOE_PUSH(self->arena, &sources, node) : FLOE_OK);
  for (size_t i = 0; i < sources.count; i++) {
    floe_node_erase_unused(sources.items[i], is_removable);
  }
  return FLOE_OK;
}

floe_status floe_fold_switch(floe_node *node, floe_arena *arena, floe_nodes *changed) {
  floe_tensor *predicate = constant_behind(floe_node_input(node, 1));
  if (!predicate || predicate->shape.rank != 0 || node->is_pinned || node->is_fed ||
      !node->output_count) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_tensor_load(predicate));
  int64_t index = floe_tensor_integer(predicate, 0);
  verdict self = {arena, node};
  self.taken = index >= 0 && index < node->output_count ? (int)index : node->output_count - 1;
  FLOE_TRY(find_dead(&self));
  return self.is_blocked ? FLOE_OK : carry_out(&self, changed);
}
