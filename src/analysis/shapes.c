// A value has no fact until something reaches it, and after that its fact only ever loses detail.
// So a loop is first taken at what enters it, and each node is visited a bounded number of times.

#include "analysis/shapes.h"

#include "analysis/fact.h"
#include "ops/control/branch.h"
#include "ops/op.h"
#include "tensor/deferred.h"

// The facts of one graph.
typedef struct floe_graph_shapes {
  int id_limit;
  uint32_t *first; // By id: where the node's results start in `facts`, up to the next id's.
  bool *is_settled;
  floe_tensor **facts;
} table;

typedef struct {
  floe_facts facts;
  floe_context *context;
  floe_trust trust;
  floe_nodes worklist;
} solver;

static floe_tensor **slot_of(const floe_value *value) {
  const table *self = value->node->graph->shapes;
  assert(self);
  int id = value->node->id;
  bool has_slot =
      id < self->id_limit && self->first[id] + (uint32_t)value->index < self->first[id + 1];
  return has_slot ? &self->facts[self->first[id] + (uint32_t)value->index] : NULL;
}

// A constant is its own fact.
static floe_tensor *fact_of(const floe_value *value) {
  floe_tensor *constant = floe_value_constant(value);
  floe_tensor **slot = constant ? &constant : slot_of(value);
  return slot ? *slot : NULL;
}

const floe_shape *floe_value_shape(const floe_value *value) {
  static const floe_shape any = {FLOE_UNKNOWN};
  const floe_tensor *fact = fact_of(value);
  return fact ? &fact->shape : &any;
}

const floe_tensor *floe_value_partial(const floe_value *value) {
  floe_tensor *fact = fact_of(value);
  if (fact && fact->count <= FLOE_FACT_ELEMENTS) {
    // A damaged constant stays unknown here, and fails where it is used.
    floe_status_free(floe_tensor_load(fact));
  }
  return fact && floe_fact_has_elements(fact) ? fact : NULL;
}

const floe_tensor *floe_value_known(const floe_value *value) {
  const floe_tensor *fact = floe_value_partial(value);
  return fact && floe_fact_is_whole(fact) ? fact : NULL;
}

static bool *settled(const floe_node *node) {
  return &node->graph->shapes->is_settled[node->id];
}

static floe_status learn(solver *self, const floe_value *value, floe_tensor *fact) {
  floe_tensor **slot = slot_of(value);
  const floe_tensor *before = *slot;
  if (before) {
    FLOE_TRY(floe_fact_relax(&self->facts, slot, fact));
  } else {
    *slot = fact;
  }
  for (const floe_use *use = *slot == before ? NULL : value->uses; use; use = use->next) {
    if (*settled(use->user)) {
      FLOE_TRY(FLOE_PUSH(self->facts.arena, &self->worklist, use->user));
    }
    *settled(use->user) = false;
  }
  return FLOE_OK;
}

static floe_status learn_shape(solver *self, const floe_value *value, const floe_shape *shape) {
  floe_tensor *fact;
  FLOE_TRY(floe_fact_of_shape(&self->facts, floe_dtype_base(value->dtype), shape, &fact));
  return learn(self, value, fact);
}

// `target` may be whatever `source` is.
static floe_status pass_on(solver *self, const floe_value *source, const floe_value *target) {
  floe_tensor *fact = fact_of(source);
  if (!fact || target->node->is_fed) {
    return FLOE_OK;
  }
  // A pass may erase a constant, and go on asking.
  if (floe_value_constant(source)) {
    FLOE_TRY(floe_fact_of_tensor(&self->facts, fact, &fact));
  }
  return learn(self, target, fact);
}

static floe_status pass_to_arguments(solver *self, const floe_node *owner, int index,
                                     const floe_value *source) {
  for (int i = 0, count = floe_caller_count(owner); i < count; i++) {
    FLOE_TRY(pass_on(self, source, floe_caller_body(owner, i)->arguments.items[index]->outputs));
  }
  return FLOE_OK;
}

static floe_status visit_owner(solver *self, const floe_node *node) {
  int first = floe_caller_first_argument(node);
  bool is_loop = floe_node_call_form(node) == FLOE_CALLS_LOOP;
  for (int i = first; i < node->input_count; i++) {
    FLOE_TRY(pass_to_arguments(self, node, i - first, floe_node_input(node, i)));
    if (is_loop) {
      FLOE_TRY(pass_on(self, floe_node_input(node, i), &node->outputs[i]));
    }
  }
  return FLOE_OK;
}

static floe_status visit_return(solver *self, const floe_node *node) {
  const floe_node *owner = floe_graph_owner(node->graph);
  bool is_loop = owner && floe_node_call_form(owner) == FLOE_CALLS_LOOP;
  if (!owner || (is_loop && floe_caller_body(owner, 0) == node->graph)) {
    return FLOE_OK;
  }
  for (int i = 0; i < node->input_count; i++) {
    FLOE_TRY(pass_on(self, floe_node_input(node, i), &owner->outputs[i]));
    if (is_loop) {
      FLOE_TRY(pass_to_arguments(self, owner, i, floe_node_input(node, i)));
    }
  }
  return FLOE_OK;
}

static floe_status visit_router(solver *self, const floe_node *node) {
  floe_flow_role role = floe_node_flow_role(node);
  if (role == FLOE_FLOW_MERGE) {
    for (int i = 0; i < node->input_count; i++) {
      FLOE_TRY(pass_on(self, floe_node_input(node, i), node->outputs));
    }
    return learn_shape(self, &node->outputs[1], FLOE_SCALAR);
  }
  for (int i = 0; i < node->output_count; i++) {
    FLOE_TRY(pass_on(self, floe_node_input(node, role ? 0 : i), &node->outputs[i]));
  }
  return FLOE_OK;
}

static floe_status visit_op(solver *self, const floe_node *node) {
  floe_tensor **operands;
  floe_tensor **results;
  // The last operand tends to be the last to be reached.
  if (node->input_count && !fact_of(floe_node_input(node, node->input_count - 1))) {
    return FLOE_OK;
  }
  FLOE_TRY(FLOE_NEW(&self->context->scratch, operands, (size_t)node->input_count));
  FLOE_TRY(FLOE_NEW(&self->context->scratch, results, (size_t)node->output_count));
  for (int i = 0; i < node->input_count; i++) {
    operands[i] = fact_of(floe_node_input(node, i));
    if (!operands[i]) {
      return FLOE_OK;
    }
  }
  FLOE_TRY(floe_facts_derive(&self->facts, self->context, node, operands, results));
  for (int i = 0; i < node->output_count; i++) {
    FLOE_TRY(learn(self, &node->outputs[i], results[i]));
  }
  return FLOE_OK;
}

static floe_status visit(solver *self, const floe_node *node) {
  *settled(node) = true;
  if (node == node->graph->returns) {
    return visit_return(self, node);
  }
  bool is_argument = floe_node_is(node, FLOE_ARGUMENT);
  bool is_open = (is_argument && !floe_graph_owner(node->graph)) ||
                 (node->is_fed && !floe_node_is_of_family(node, "Placeholder"));
  for (int i = 0; is_open && i < node->output_count; i++) {
    FLOE_TRY(learn_shape(self, &node->outputs[i], FLOE_ANY_SHAPE));
  }
  if (floe_caller_owns(node)) {
    return visit_owner(self, node);
  }
  if (is_open || is_argument || !node->output_count || floe_value_constant(node->outputs)) {
    return FLOE_OK;
  }
  if (floe_node_flow_role(node) || floe_node_has_trait(node, FLOE_OP_FORWARDS)) {
    return visit_router(self, node);
  }
  if (self->trust == FLOE_TRUST_VARIABLES && floe_node_is(node, "ReadVariableOp") &&
      floe_node_is(floe_node_input(node, 0)->node, "VarHandleOp")) {
    floe_shape declared =
        floe_attr_as_shape(floe_node_attr(floe_node_input(node, 0)->node, "shape"));
    return learn_shape(self, node->outputs, &declared);
  }
  floe_arena mark = self->context->scratch;
  floe_status status = visit_op(self, node);
  floe_arena_rewind(&self->context->scratch, &mark);
  return status;
}

static floe_status add_table(floe_arena *arena, floe_graph *graph) {
  table *self;
  size_t ids = (size_t)graph->id_limit;
  FLOE_TRY(FLOE_NEW(arena, self, 1));
  FLOE_TRY(FLOE_NEW(arena, self->first, ids + 1));
  FLOE_TRY(FLOE_NEW(arena, self->is_settled, ids));
  self->id_limit = graph->id_limit;
  graph->shapes = self;
  FLOE_EACH_NODE (node, graph) {
    self->first[node->id + 1] = (uint32_t)node->output_count;
  }
  for (size_t i = 1; i <= ids; i++) {
    if (__builtin_add_overflow(self->first[i], self->first[i - 1], &self->first[i])) {
      return floe_no_memory();
    }
  }
  return FLOE_NEW(arena, self->facts, self->first[ids]);
}

floe_status floe_shapes_infer(floe_graphs graphs, floe_context *context, floe_trust trust,
                              floe_arena *arena) {
  solver self = {{arena}, context, trust};
  for (size_t i = 0; i < graphs.count; i++) {
    floe_graphs_prefetch_ahead(graphs, i);
    FLOE_TRY(add_table(arena, graphs.items[i]));
  }
  for (size_t i = 0; i < graphs.count; i++) {
    floe_graphs_prefetch_ahead(graphs, i);
    FLOE_EACH_NODE (node, graphs.items[i]) {
      FLOE_TRY(visit(&self, node));
    }
  }
  for (size_t i = 0; i < self.worklist.count; i++) {
    FLOE_TRY(visit(&self, self.worklist.items[i]));
  }
  return FLOE_OK;
}
