// Removes nodes that only pass values or control on, checks that are seen to pass, and control
// edges that other edges imply.
//
//   b = Identity(a, ^c); d = Neg(b)   =>   d = Neg(a, ^c)
//
// Leaves an Identity that reads a reference, that says which branch of a Switch is meant, or whose
// control inputs would multiply or would mean something else to a user.

#include "ir/order.h"
#include "ops/control/branch.h"
#include "ops/op.h"
#include "passes/pass.h"
#include "rewrite/peephole.h"
#include "runtime/evaluate.h"
#include "tensor/deferred.h"

// A node with more control inputs stays, so that they cannot pile up along a chain.
#define MAX_MOVED_CONTROLS 64

// Removing a node may add this many control edges.
#define MAX_ADDED_CONTROLS 1024

// How many edges are searched for a path that implies a control edge.
#define EDGES_SEARCHED 48

typedef struct {
  floe_compilation *compilation;
  const floe_node **implied_for; // By id: the last node that was found to come after this one.
  int id_limit;
} remover;

// Whether the node runs only after all that it has an edge from, is dead if one of those is, and is
// in their frame. Part of a function may run before all its arguments are there.
static bool is_strict(const floe_node *node) {
  floe_flow_role role = floe_node_flow_role(node);
  return !node->is_fed && !floe_node_call_form(node) &&
         (role == FLOE_FLOW_NONE || role == FLOE_FLOW_SWITCH);
}

// TensorFlow takes a call, a branch or a loop apart, so that it may give a result before its
// effects are done, or without them.
static bool may_outlast_results(const floe_node *node) {
  if (!floe_caller_owns(node)) {
    return floe_node_call_form(node) != FLOE_CALLS_NOTHING;
  }
  bool may = false;
  for (int i = 0; i < floe_caller_count(node); i++) {
    may |= floe_caller_body(node, i)->returns->control_count > 0;
  }
  return may;
}

static void imply(const remover *self, const floe_node *source, const floe_node *node) {
  if (source->id < self->id_limit) {
    self->implied_for[source->id] = node;
  }
}

static void find_implied(const remover *self, const floe_node *node) {
  const floe_node *queue[EDGES_SEARCHED + 1] = {node};
  int count = 1;
  for (int next = 0; next < count; next++) {
    const floe_node *user = queue[next];
    for (int i = 0; is_strict(user) && i < floe_node_edge_count(user) && count <= EDGES_SEARCHED;
         i++) {
      queue[count++] = floe_node_edge(user, i)->value->node;
      bool is_control = i >= user->input_count;
      if (is_control ? user != node : !may_outlast_results(queue[count - 1])) {
        imply(self, queue[count - 1], node);
      }
    }
  }
}

static floe_status drop_implied_controls(const remover *self, floe_node *node) {
  // A function's control outputs run even where its results are not wanted.
  FLOE_TRY(floe_node_unique_controls(node));
  if (!node->control_count || node == node->graph->returns) {
    return FLOE_OK;
  }
  find_implied(self, node);
  for (int i = node->control_count; i-- > 0;) {
    int id = floe_node_control(node, i)->id;
    if (id < self->id_limit && self->implied_for[id] == node) {
      floe_node_remove_control(node, i);
      node->graph->module->edits++;
    }
  }
  return FLOE_OK;
}

static floe_status resolve_check(const remover *self, floe_node *node) {
  bool is_assert = floe_node_is(node, "Assert");
  bool is_check =
      is_assert || floe_node_is(node, "CheckNumerics") || floe_node_is(node, "CheckNumericsV2");
  floe_tensor *operand = is_check ? floe_value_constant(floe_node_input(node, 0)) : NULL;
  if (!operand || node->is_fed) {
    return FLOE_OK;
  }
  if (is_assert) {
    bool holds = false;
    if (operand->count == 1) {
      FLOE_TRY(floe_tensor_truth(operand, &holds));
    }
    return holds ? floe_node_remake(node, &(floe_node_spec){"NoOp"}) : FLOE_OK;
  }
  // A repeated value is checked once.
  operand = floe_tensor_repeated(operand) ?: operand;
  FLOE_SCOPED_TENSOR(result);
  floe_status status = floe_evaluate(node, self->compilation->context, &operand, &result);
  return status ? floe_status_forgive(status)
                : floe_node_remake_identity(node, floe_node_input(node, 0));
}

// Converters find the body of a TF1 loop by the Identity after each of its Switch nodes.
static bool marks_branch(const remover *self, const floe_node *node) {
  const floe_node *source = floe_node_input(node, 0)->node;
  if (floe_node_flow_role(source) != FLOE_FLOW_SWITCH) {
    return false;
  }
  return node->control.uses ||
         (self->compilation->target != FLOE_TARGET_RUNTIME &&
          floe_value_has_one_use(floe_node_input(node, 0)) &&
          floe_node_flow_role(floe_node_input(source, 1)->node) == FLOE_FLOW_CONDITION);
}

static bool can_bypass(const remover *self, const floe_node *node) {
  int64_t users = 0;
  int64_t waiters = 0;
  if (node->input_count &&
      (marks_branch(self, node) || floe_node_input(node, 0)->dtype != node->outputs[0].dtype)) {
    return false;
  }
  for (const floe_use *use = node->input_count ? node->outputs[0].uses : NULL; use;
       use = use->next) {
    const floe_node *user = use->user;
    bool takes_controls =
        user != node->graph->returns && floe_node_flow_role(user) != FLOE_FLOW_MERGE;
    // These ops write into their operand, which is why it was copied.
    bool needs_copy = floe_node_is_of_family(user, "Inplace");
    if ((node->control_count && !takes_controls) || needs_copy) {
      return false;
    }
    users++;
  }
  for (const floe_use *use = node->control.uses; use; use = use->next) {
    waiters++;
  }
  int64_t controls = node->control_count;
  return controls <= MAX_MOVED_CONTROLS &&
         controls * (users + waiters) <= controls + users + waiters + MAX_ADDED_CONTROLS;
}

static floe_status hand_over(floe_node *user, const floe_node *node, int first_edge) {
  for (int i = first_edge; i < floe_node_edge_count(node); i++) {
    floe_node *source = floe_node_edge(node, i)->value->node;
    if (!floe_node_is(source, FLOE_ARGUMENT)) {
      FLOE_TRY(floe_node_add_control(user, source));
    }
  }
  return FLOE_OK;
}

// For a NoOp, or a node that forwards one value.
static floe_status bypass(const remover *self, floe_node *node) {
  if (!can_bypass(self, node)) {
    return FLOE_OK;
  }
  while (node->input_count && node->outputs[0].uses) {
    floe_use *use = node->outputs[0].uses;
    floe_use_set(use, floe_node_input(node, 0));
    FLOE_TRY(hand_over(use->user, node, 1));
  }
  while (node->control.uses) {
    floe_node *user = node->control.uses->user;
    floe_node_remove_control(user, (int)(node->control.uses - user->controls));
    FLOE_TRY(hand_over(user, node, 0));
  }
  floe_node_erase(node);
  return FLOE_OK;
}

// Each result of an IdentityN waits for all its operands. A NoOp takes that over, for `prune` to
// see whether it matters.
static floe_status split(floe_node *node) {
  for (int i = 0; i < node->input_count; i++) {
    if (floe_node_input(node, i)->dtype != node->outputs[i].dtype) {
      return FLOE_OK;
    }
  }
  for (int i = 0; i < node->output_count; i++) {
    floe_node *identity;
    if (node->outputs[i].uses) {
      FLOE_TRY(floe_build_beside(node, "result", &(floe_node_spec){"NoOp"}, &identity));
      FLOE_TRY(floe_node_become_identity(identity, floe_node_input(node, i)));
      FLOE_TRY(floe_node_add_control(identity, node));
      floe_value_replace(&node->outputs[i], identity->outputs);
    }
  }
  return floe_node_remake(node, &(floe_node_spec){"NoOp"});
}

static bool is_needless(const floe_node *node) {
  return !node->is_pinned && !node->is_fed && !node->ports &&
         (floe_node_has_trait(node, FLOE_OP_FORWARDS) || floe_node_is(node, "NoOp"));
}

static floe_status split_lists(floe_graph *graph) {
  FLOE_EACH_NODE (node, graph) {
    if (node->output_count > 1 && is_needless(node)) {
      FLOE_TRY(split(node));
    }
  }
  return FLOE_OK;
}

static floe_status remove_in_graph(floe_compilation *compilation, floe_graph *graph) {
  floe_nodes order;
  FLOE_TRY(split_lists(graph));
  remover self = {compilation, .id_limit = graph->id_limit};
  FLOE_TRY(FLOE_NEW(&compilation->scratch, self.implied_for, (size_t)self.id_limit));
  FLOE_TRY(floe_graph_order(graph, &compilation->scratch, &order));
  for (size_t i = 0; i < order.count; i++) {
    floe_node *node = order.items[i];
    if (!node->is_erased) {
      FLOE_TRY(resolve_check(&self, node));
      FLOE_TRY(drop_implied_controls(&self, node));
      if (node->output_count <= 1 && is_needless(node)) {
        FLOE_TRY(bypass(&self, node));
      }
    }
  }
  return FLOE_OK;
}

floe_status floe_remove_identities(floe_compilation *compilation) {
  return floe_each_graph(compilation, remove_in_graph);
}
