// Replaces ops on constants by their results, until none is left.
//
//   a = Const(2); b = Neg(a, ^c)   =>   b = Const(-2, ^c)
//
// Leaves alone ops that are not pure, run functions, have resource or variant results, are fed, are
// unknown or fail; and folds whose results are larger than both FLOE_MAX_FOLD_GROWTH and the
// constants that they free, or that are past the totals in base/limits.h.
// Keeps: each node's name, and the control edges of it and its operands,
// which are what holds a constant in its branch and its loop frame.

#include "analysis/effects.h"
#include "ir/order.h"
#include "ops/control/branch.h"
#include "ops/kernel.h"
#include "passes/pass.h"
#include "rewrite/fold_switch.h"
#include "rewrite/rewrite.h"
#include "runtime/evaluate.h"
#include "tensor/deferred.h"

// A plan is in no file, so there a fold may grow until it would show in the memory used.
#define RUNTIME_GROWTH ((size_t)4 << 20)

// Weights that are unpacked from 4 bits, say, would else be computed anew in each call.
#define WEIGHTS_GROWTH ((size_t)256 << 20)
#define STEPS_TO_WEIGHTS 16

// No more than a node takes itself, so such a fold is allowed whatever the others have spent.
#define SMALL_RESULT ((size_t)256)

// How many other users of a large constant are compared with a node, in search of equal folds.
#define TWINS_SOUGHT 256

typedef struct {
  floe_compilation *compilation;
  floe_nodes worklist;
  size_t next;
  bool *is_waiting; // By id, for the nodes that were there at the start.
  int id_limit;
  floe_switch_folder switches;
} folder;

static floe_status revisit(folder *self, floe_node *node) {
  if (node->id < self->id_limit) {
    if (self->is_waiting[node->id]) {
      return FLOE_OK;
    }
    self->is_waiting[node->id] = true;
  }
  return FLOE_PUSH(&self->compilation->scratch, &self->worklist, node);
}

static floe_status revisit_users(folder *self, const floe_value *value) {
  FLOE_EACH_USE (use, value) {
    FLOE_TRY(revisit(self, use->user));
  }
  return FLOE_OK;
}

static bool is_output(const floe_node *node) {
  return node->is_pinned || !floe_node_is_used(node);
}

static bool can_fold(const floe_node *node) {
  for (int i = 0; i < node->input_count; i++) {
    if (!floe_value_constant(floe_node_input(node, i))) {
      return false;
    }
  }
  for (int i = 0; i < node->output_count; i++) {
    if (!floe_dtype_size(node->outputs[i].dtype)) {
      return false;
    }
  }
  // An output with several results can only be an IdentityN of constants.
  bool is_done = floe_node_is(node, "Const") ||
                 (floe_node_is(node, "IdentityN") && node->output_count > 1 && is_output(node));
  return !is_done && node->output_count && floe_op_of(node) && floe_node_is_pure(node);
}

// The bytes of the operands that nothing else uses, each counted once.
static size_t freed_size(const floe_node *node) {
  size_t size = 0;
  for (int i = 0; i < node->input_count; i++) {
    const floe_value *operand = floe_node_input(node, i);
    const floe_use *use = operand->uses == &node->inputs[i] ? operand->uses : NULL;
    bool is_freed = use && !operand->node->is_pinned;
    for (; is_freed && use; use = use->next) {
      is_freed = use->user == node;
    }
    size += is_freed ? floe_tensor_file_size(floe_value_constant(operand)) : 0;
  }
  return size;
}

// Equal folds of one large constant would each be refused, since neither frees it.
static floe_status merge_twins(folder *self, floe_node *node, const floe_value *operand) {
  floe_nodes twins = {0};
  int sought = TWINS_SOUGHT;
  for (const floe_use *use = operand->uses; use && sought-- > 0; use = use->next) {
    floe_node *other = use->user;
    if (other != node && !is_output(other) && floe_node_same_computation(node, other)) {
      FLOE_TRY(FLOE_PUSH(&self->compilation->scratch, &twins, other));
    }
  }
  for (size_t i = 0; i < twins.count; i++) {
    floe_node *twin = twins.items[i];
    for (int k = 0; k < twin->output_count; k++) {
      floe_value_replace(&twin->outputs[k], &node->outputs[k]);
    }
    floe_value_replace(&twin->control, &node->control);
    floe_node_sweep(twin);
  }
  return FLOE_OK;
}

// Evaluates within `budget` and what is left of the totals. Operands stay expanded even if the
// fold is not kept.
static floe_status evaluate_within(floe_compilation *compilation, const floe_node *node,
                                   size_t budget, floe_tensor **operands, floe_tensor **results) {
  floe_context *context = compilation->context;
  size_t expansion = 0;
  for (int i = 0; i < node->input_count; i++) {
    size_t size = floe_op_expansion(floe_op_of(node), operands[i]);
    if (size > FLOE_MAX_FOLD_EXPANSION) {
      return FLOE_OK;
    }
    expansion += size;
  }
  if (expansion && compilation->fold_growth + expansion >
                       floe_allowance(compilation, FLOE_MAX_TOTAL_FOLD_GROWTH)) {
    return FLOE_OK;
  }
  double work = (double)floe_allowance(compilation, FLOE_MAX_FOLD_WORK) - compilation->fold_work;
  // 16-bit floats are computed at twice their size, and each string has a place and its text.
  bool is_doubled =
      floe_node_has_trait(node, FLOE_OP_WIDENS) || node->outputs[0].dtype == FLOE_STRING;
  floe_context_bound(context, expansion + (is_doubled ? 2 * budget : budget), work);
  floe_status status = floe_evaluate(node, context, operands, results);
  compilation->fold_work += work - context->work_left;
  compilation->fold_growth += expansion;
  floe_context_unbound(context);
  return status;
}

// Whether the node is a step in computing the weights of a product.
static bool leads_to_weights(const floe_node *node) {
  for (int step = 0; step < STEPS_TO_WEIGHTS && node->output_count == 1; step++) {
    const floe_use *use = node->outputs[0].uses;
    if (!use || !floe_use_has_pure_user(use)) {
      return false;
    }
    node = use->user;
    if (floe_node_is(node, "MatMul") || floe_node_is_of_family(node, "BatchMatMul") ||
        floe_node_is(node, "Einsum")) {
      return floe_use_index(use) == 1;
    }
  }
  return false;
}

static size_t allowed_growth(const floe_compilation *compilation, const floe_node *node) {
  if (compilation->target != FLOE_TARGET_RUNTIME) {
    return FLOE_MAX_FOLD_GROWTH;
  }
  return leads_to_weights(node) ? WEIGHTS_GROWTH : RUNTIME_GROWTH;
}

// Leaves all results NULL if the fold is not to be.
static floe_status evaluate(folder *self, floe_node *node, floe_tensor **results) {
  floe_context *context = self->compilation->context;
  floe_tensor **operands;
  FLOE_TRY(FLOE_NEW(&context->scratch, operands, (size_t)node->input_count));
  for (int i = 0; i < node->input_count; i++) {
    operands[i] = floe_value_constant(floe_node_input(node, i));
    if (floe_tensor_file_size(operands[i]) > FLOE_MAX_FOLD_GROWTH) {
      FLOE_TRY(merge_twins(self, node, floe_node_input(node, i)));
    }
  }
  size_t freed = freed_size(node);
  size_t growth = allowed_growth(self->compilation, node);
  bool may_grow = self->compilation->fold_growth + growth <=
                  floe_allowance(self->compilation, FLOE_MAX_TOTAL_FOLD_GROWTH);
  size_t budget = FLOE_MAX(freed, may_grow ? growth : SMALL_RESULT);
  floe_status status = evaluate_within(self->compilation, node, budget, operands, results);
  size_t size = 0;
  bool is_whole = true;
  bool keeps_all = is_output(node);
  for (int i = 0; i < node->output_count; i++) {
    bool is_kept = keeps_all || node->outputs[i].uses;
    is_whole &= results[i] ? results[i]->dtype == node->outputs[i].dtype : !is_kept;
    size += results[i] && is_kept ? floe_tensor_file_size(results[i]) : 0;
  }
  for (int i = 0; (!is_whole || size > budget) && i < node->output_count; i++) {
    floe_tensor_clear(&results[i]);
  }
  self->compilation->fold_growth += is_whole && size > freed && size <= budget ? size - freed : 0;
  return floe_status_forgive(status);
}

// Moves the control edges of the operands to the node, which lets go of the operands.
static floe_status release_operands(folder *self, floe_node *node) {
  floe_node **operands;
  int count = node->input_count;
  FLOE_TRY(FLOE_NEW(&self->compilation->context->scratch, operands, (size_t)count));
  for (int i = 0; i < count; i++) {
    operands[i] = floe_node_input(node, i)->node;
    FLOE_TRY(floe_node_share_controls(node, operands[i]));
  }
  FLOE_TRY(floe_node_unique_controls(node));
  FLOE_TRY(floe_node_set_inputs(node, NULL, 0));
  for (int i = 0; i < count; i++) {
    floe_node_sweep(operands[i]);
    // Its last user now frees it.
    if (floe_value_has_one_use(operands[i]->outputs)) {
      FLOE_TRY(revisit_users(self, operands[i]->outputs));
    }
  }
  return FLOE_OK;
}

static floe_status replace_results(folder *self, floe_node *node, floe_tensor **results) {
  bool stays = is_output(node);
  floe_values constants = {0};
  for (int i = 0; i < node->output_count; i++) {
    if (stays || node->outputs[i].uses) {
      const char *name;
      floe_node *constant;
      FLOE_TRY(floe_arena_printf(&node->graph->module->arena, &name, "%s_%d", node->name, i));
      FLOE_TRY(floe_build_constant(node->graph, name, results[i], &constant));
      FLOE_TRY(floe_node_share_controls(constant, node));
      FLOE_TRY(revisit_users(self, &node->outputs[i]));
      floe_value_replace(&node->outputs[i], constant->outputs);
      FLOE_TRY(FLOE_PUSH(&self->compilation->context->scratch, &constants, constant->outputs));
    }
  }
  if (stays) {
    return floe_node_become_identities(node, constants);
  }
  FLOE_TRY(floe_node_become(node, &(floe_node_spec){"NoOp"}));
  floe_node_sweep(node);
  return FLOE_OK;
}

// An Identity of a constant that is too large to copy need not copy it.
static floe_status look_through(folder *self, floe_node *node) {
  floe_value *operand = node->input_count == 1 ? floe_node_input(node, 0) : NULL;
  if (!operand || !floe_node_has_trait(node, FLOE_OP_FORWARDS) || node->control_count ||
      !node->outputs[0].uses) {
    return FLOE_OK;
  }
  FLOE_TRY(revisit_users(self, node->outputs));
  floe_value_replace(node->outputs, operand);
  floe_node_sweep(node);
  return floe_value_has_one_use(operand) ? revisit_users(self, operand) : FLOE_OK;
}

static floe_status fold_with(folder *self, floe_node *node, floe_tensor **results) {
  FLOE_TRY(evaluate(self, node, results));
  bool has_results = false;
  for (int i = 0; i < node->output_count; i++) {
    has_results |= results[i] != NULL;
  }
  if (!has_results) {
    return look_through(self, node);
  }
  FLOE_TRY(release_operands(self, node));
  if (node->output_count > 1) {
    return replace_results(self, node, results);
  }
  FLOE_TRY(floe_node_become_constant(node, results[0]));
  return revisit_users(self, node->outputs);
}

static floe_status fold(folder *self, floe_node *node) {
  floe_arena *scratch = &self->compilation->context->scratch;
  floe_arena mark = *scratch;
  floe_tensor **results;
  int count = node->output_count;
  FLOE_TRY(FLOE_NEW(scratch, results, (size_t)count));
  floe_status status = fold_with(self, node, results);
  for (int i = 0; i < count; i++) {
    floe_tensor_release(results[i]);
  }
  floe_arena_rewind(scratch, &mark);
  return status;
}

static floe_status fold_switch(folder *self, floe_node *node) {
  FLOE_SCOPED_ARENA(scratch);
  floe_nodes changed = {0};
  FLOE_TRY(floe_fold_switch(&self->switches, node, &scratch, &changed));
  for (size_t i = 0; i < changed.count; i++) {
    FLOE_TRY(revisit(self, changed.items[i]));
    if (changed.items[i]->output_count) {
      FLOE_TRY(revisit_users(self, changed.items[i]->outputs));
    }
  }
  return FLOE_OK;
}

// The worklist starts in an order that runs, so most graphs take one sweep.
static floe_status fold_graph(floe_compilation *compilation, floe_graph *graph) {
  folder self = {compilation, .id_limit = graph->id_limit};
  self.switches = floe_switch_folder_for(graph, &compilation->scratch);
  FLOE_TRY(floe_graph_order(graph, &compilation->scratch, &self.worklist));
  FLOE_TRY(FLOE_RESERVE(&compilation->scratch, self.is_waiting, (size_t)self.id_limit));
  memset(self.is_waiting, true, (size_t)self.id_limit);
  while (self.next < self.worklist.count) {
    floe_node *node = self.worklist.items[self.next++];
    if (node->id < self.id_limit) {
      self.is_waiting[node->id] = false;
    }
    if (node->is_erased) {
      continue;
    }
    if (floe_node_flow_role(node) == FLOE_FLOW_SWITCH) {
      FLOE_TRY(fold_switch(&self, node));
    } else if (can_fold(node)) {
      FLOE_TRY(floe_environment_poll(compilation->context->environment));
      FLOE_TRY(fold(&self, node));
    }
  }
  return FLOE_OK;
}

floe_status floe_constant_fold(floe_compilation *compilation) {
  return floe_each_graph(compilation, fold_graph);
}
