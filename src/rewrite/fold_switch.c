#include "rewrite/fold_switch.h"

#include "analysis/effects.h"
#include "ir/order.h"
#include "ops/control/branch.h"
#include "ops/op.h"
#include "rewrite/rewrite.h"
#include "tensor/deferred.h"

// How far a predicate is followed back to a constant.
#define LOOK_BACK 64
// Edges that may be followed in vain, for each node of a graph and for the graph as such.
#define PATIENCE_PER_NODE 16
#define PATIENCE 1000000

// What a Switch kills is found in full before anything changes, since it may turn out to be needed.
typedef struct {
  floe_arena *arena;
  floe_nodes decided;
  int64_t choice; // The predicate's value.
  int64_t work;
  floe_map fates; // By name.
  floe_nodes dead;
  floe_nodes survivors; // Nodes that lose an edge and live on.
  bool is_blocked;
} verdict;

typedef struct {
  int live_inputs; // Of a Merge, without its back edges.
  bool is_decided;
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

static int taken_by(const verdict *self, const floe_node *node) {
  return self->choice >= 0 && self->choice < node->output_count ? (int)self->choice
                                                                : node->output_count - 1;
}

static bool is_dead(const verdict *self, const floe_value *value) {
  const fate *found = floe_map_find(&self->fates, floe_bytes_of(value->node->name));
  return found && (found->is_dead || (found->is_decided && value->index != FLOE_CONTROL &&
                                      value->index != taken_by(self, value->node)));
}

static floe_status fate_of(verdict *self, floe_node *node, fate **found) {
  floe_flow_role role = floe_node_flow_role(node);
  void **slot;
  FLOE_TRY(floe_map_slot(self->arena, &self->fates, floe_bytes_of(node->name), &slot));
  *found = *slot;
  if (*found) {
    return FLOE_OK;
  }
  FLOE_TRY(FLOE_NEW(self->arena, *found, 1));
  *slot = *found;
  self->work += node->input_count;
  for (int i = 0; role == FLOE_FLOW_MERGE && i < node->input_count; i++) {
    (*found)->live_inputs += !floe_node_is_next_iteration(floe_node_input(node, i)->node);
  }
  bool may_survive = role == FLOE_FLOW_MERGE || role == FLOE_FLOW_TRIGGER;
  return may_survive ? FLOE_PUSH(self->arena, &self->survivors, node) : FLOE_OK;
}

static floe_status strike(verdict *self, const floe_use *use) {
  floe_node *user = use->user;
  floe_flow_role role = floe_node_flow_role(user);
  fate *found;
  FLOE_TRY(fate_of(self, user, &found));
  self->work++;
  bool dies = role != FLOE_FLOW_TRIGGER;
  if (role == FLOE_FLOW_MERGE) {
    dies = use->value->index != FLOE_CONTROL && !floe_node_is_next_iteration(use->value->node) &&
           --found->live_inputs == 0;
  }
  if (!dies || found->is_dead) {
    return FLOE_OK;
  }
  found->is_dead = true;
  self->is_blocked |= user->is_pinned || user->is_fed;
  return FLOE_PUSH(self->arena, &self->dead, user);
}

// Each use is struck once: that of a decided node's untaken result first, even if the node dies.
static floe_status strike_users(verdict *self, floe_node *node, bool is_decision) {
  fate *found;
  FLOE_TRY(fate_of(self, node, &found));
  for (int i = FLOE_CONTROL; i < node->output_count; i++) {
    const floe_value *value = i == FLOE_CONTROL ? &node->control : &node->outputs[i];
    bool is_untaken = found->is_decided && i != FLOE_CONTROL && i != taken_by(self, node);
    for (const floe_use *use = is_untaken == is_decision ? value->uses : NULL; use;
         use = use->next) {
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
  for (size_t i = 0; i < self->decided.count; i++) {
    FLOE_TRY(strike_users(self, self->decided.items[i], true));
  }
  for (size_t i = 0; !self->is_blocked && i < self->dead.count; i++) {
    FLOE_TRY(strike_users(self, self->dead.items[i], false));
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
  return floe_dtype_is_reference(node->outputs[0].dtype) ? floe_node_become_forward(node, value)
                                                         : floe_node_become_identity(node, value);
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
  if (node->outputs[1].uses) {
    FLOE_TRY(resolve_index(node, index));
  }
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

static floe_status take_branch(const verdict *self, floe_node *node) {
  floe_value *predicate = floe_node_input(node, 1);
  if (floe_value_constant(predicate)) {
    FLOE_TRY(floe_node_share_controls(node, predicate->node));
  } else {
    FLOE_TRY(floe_node_wait_for_value(node, predicate));
  }
  floe_value_replace(&node->outputs[taken_by(self, node)], node->outputs);
  return pass_on(node, floe_node_input(node, 0));
}

static floe_status carry_out(const verdict *self, floe_nodes *changed) {
  floe_nodes sources = {0};
  FLOE_TRY(FLOE_PUSH(self->arena, &sources, floe_node_input(self->decided.items[0], 1)->node));
  for (size_t i = 0; i < self->decided.count; i++) {
    floe_node *node = self->decided.items[i];
    if (floe_node_is_used(node)) {
      FLOE_TRY(FLOE_PUSH(self->arena, &sources, node));
    }
  }
  for (size_t i = 0; i < self->survivors.count; i++) {
    floe_node *survivor = self->survivors.items[i];
    if (!is_dead(self, &survivor->control)) {
      FLOE_TRY(drop_dead_edges(self, survivor));
      FLOE_TRY(FLOE_PUSH(self->arena, changed, survivor));
    }
  }
  FLOE_TRY(erase_dead(self, &sources));
  for (size_t i = 0; i < self->decided.count; i++) {
    floe_node *node = self->decided.items[i];
    if (!node->is_erased) {
      FLOE_TRY(take_branch(self, node));
      FLOE_TRY(FLOE_PUSH(self->arena, changed, node));
    }
  }
  for (size_t i = 0; i < sources.count; i++) {
    floe_node_erase_unused(sources.items[i], is_removable);
  }
  return FLOE_OK;
}

static bool can_decide(const floe_node *node) {
  return floe_node_flow_role(node) == FLOE_FLOW_SWITCH && !node->is_pinned && !node->is_fed &&
         node->output_count;
}

static floe_status decide(verdict *self, floe_node *node) {
  fate *found;
  FLOE_TRY(fate_of(self, node, &found));
  found->is_decided = true;
  return FLOE_PUSH(self->arena, &self->decided, node);
}

static floe_status decide_all(verdict *self, const floe_value *predicate) {
  FLOE_EACH_USE (use, predicate) {
    if (floe_use_index(use) == 1 && can_decide(use->user)) {
      FLOE_TRY(decide(self, use->user));
    }
  }
  return FLOE_OK;
}

floe_switch_folder floe_switch_folder_for(const floe_graph *graph, floe_arena *arena) {
  return (floe_switch_folder){arena, .search_budget =
                                         PATIENCE + PATIENCE_PER_NODE * (int64_t)graph->node_count};
}

// One at a time, many Switch nodes would each go over the branch and the Merge that they share.
floe_status floe_fold_switch(floe_switch_folder *folder, floe_node *node, floe_arena *arena,
                             floe_nodes *changed) {
  const floe_value *predicate = floe_node_input(node, 1);
  floe_tensor *constant = constant_behind(predicate);
  if (!constant || constant->shape.rank != 0 || !can_decide(node) || folder->search_budget < 0) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_tensor_load(constant));
  verdict self = {arena, .choice = floe_tensor_integer(constant, 0)};
  floe_bytes name = floe_bytes_of(predicate->node->name);
  bool is_apart = floe_map_find(&folder->apart, name) != NULL;
  if (is_apart) {
    FLOE_TRY(decide(&self, node));
  } else {
    FLOE_TRY(decide_all(&self, predicate));
  }
  FLOE_TRY(find_dead(&self));
  folder->search_budget -= self.is_blocked || is_apart ? self.work : 0;
  if (!self.is_blocked) {
    return carry_out(&self, changed);
  }
  FLOE_TRY(floe_map_put(folder->arena, &folder->apart, name, node));
  return is_apart ? FLOE_OK : floe_fold_switch(folder, node, arena, changed);
}
