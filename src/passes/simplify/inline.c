// Replaces calls by the bodies of their functions, and gives each If, Case and While private copies
// of its functions, which later passes may then change together with the node.
//
//   y = PartitionedCall(x) {f = square}   =>   y = Mul(x, x)
//
// A call stays if it is recursive, or if only a function can name the results of an unknown op in
// it. So does one that XLA must compile, for `inline-compiled` to judge.
// Keeps: the order of effects, and the names of pinned nodes.

#include "analysis/xla.h"
#include "ir/instantiate.h"
#include "passes/pass.h"
#include "rewrite/caller_edit.h"

// The functions from which a node was copied, innermost first.
typedef struct origin {
  const char *function;
  const struct origin *outer;
  int depth;
} origin;

typedef struct {
  floe_node *node;
  const origin *from;
} pending_call;

typedef struct {
  floe_arena *arena;
  FLOE_VECTOR(pending_call) pending;
} inliner;

static floe_status descend(inliner *self, const origin *outer, const char *function,
                           origin **inner) {
  FLOE_TRY(FLOE_NEW(self->arena, *inner, 1));
  **inner = (origin){function, outer, outer ? outer->depth + 1 : 1};
  if ((*inner)->depth > FLOE_MAX_CALL_DEPTH) {
    return floe_fail(FLOE_LIMIT, "calls nest deeper than the limit of %d", FLOE_MAX_CALL_DEPTH);
  }
  return FLOE_OK;
}

static floe_status queue_graph(inliner *self, floe_graph *graph, const origin *from) {
  FLOE_EACH_NODE (node, graph) {
    if (floe_node_call_form(node) && !node->is_fed && !floe_caller_owns(node)) {
      FLOE_TRY(FLOE_PUSH(self->arena, &self->pending, (pending_call){node, from}));
    }
  }
  return FLOE_OK;
}

static floe_status is_recursive(pending_call call, bool *answer) {
  *answer = false;
  for (int i = 0; i < floe_caller_count(call.node); i++) {
    const char *name = floe_caller_reference(call.node, i).name;
    FLOE_REQUIRE(name, "attribute '%s' names no function", floe_caller_attr(call.node, i));
    for (const origin *from = call.from; from; from = from->outer) {
      *answer |= floe_text_equal(from->function, name);
    }
  }
  return FLOE_OK;
}

// With `is_private`, always a copy.
static floe_status resolve(floe_node *node, int index, bool is_private, floe_function **function) {
  floe_module *module = node->graph->module;
  floe_function_ref reference = floe_caller_reference(node, index);
  FLOE_TRY(floe_module_function(module, reference.name, function));
  if (!is_private && !floe_function_is_generic(*function)) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_module_charge(module, *function));
  FLOE_TRY(floe_function_instantiate(module, *function, reference.attrs, function));
  (*function)->owner = node;
  return FLOE_OK;
}

static floe_status refer_to(floe_node *node, const floe_attr_value *references, int count) {
  if (node->opcode->function || floe_node_is(node, "BatchFunction")) {
    bool is_compiled = floe_node_is_compiled_call(node);
    floe_attr_value none = floe_attr_list(NULL, 0);
    FLOE_TRY(floe_node_set_attrs(node, (floe_attrs)FLOE_ATTRS({"Tin", none}, {"Tout", none})));
    floe_bytes op = floe_bytes_of("StatefulPartitionedCall");
    FLOE_TRY(floe_module_opcode(node->graph->module, op, &node->opcode));
    FLOE_TRY(floe_node_adopt_types(node));
    if (is_compiled) {
      FLOE_TRY(floe_node_set_attr(node, FLOE_MUST_COMPILE, floe_attr_bool(true)));
    }
  }
  if (floe_text_equal(floe_caller_attr(node, 0), "branches")) {
    return floe_node_set_attr(node, "branches", floe_attr_list(references, (size_t)count));
  }
  for (int i = 0; i < count; i++) {
    FLOE_TRY(floe_node_set_attr(node, floe_caller_attr(node, i), references[i]));
  }
  return FLOE_OK;
}

static floe_status specialize(inliner *self, pending_call call) {
  floe_node *node = call.node;
  floe_arena *arena = &node->graph->module->arena;
  int count = floe_caller_count(node);
  floe_attr_value *references;
  floe_bodies *bodies;
  FLOE_TRY(FLOE_NEW(arena, references, (size_t)count));
  FLOE_TRY(FLOE_NEW(arena, bodies, 1));
  FLOE_TRY(FLOE_NEW(arena, bodies->items, (size_t)count));
  bodies->count = count;
  for (int i = 0; i < count; i++) {
    floe_function *copy;
    origin *inner;
    FLOE_TRY(descend(self, call.from, floe_caller_reference(node, i).name, &inner));
    FLOE_TRY(resolve(node, i, true, &copy));
    FLOE_TRY(floe_caller_check(node, copy, floe_caller_first_argument(node),
                               floe_caller_yields(node, i)));
    FLOE_TRY(floe_attr_function(arena, copy->def.name, &references[i]));
    FLOE_TRY(queue_graph(self, copy->body, inner));
    bodies->items[i] = copy->body;
  }
  FLOE_TRY(refer_to(node, references, count));
  floe_node_own_bodies(node, bodies);
  return FLOE_OK;
}

static floe_status expand(inliner *self, pending_call call) {
  bool done;
  FLOE_TRY_AT(call.node, is_recursive(call, &done));
  if (!done && floe_node_call_form(call.node) == FLOE_CALLS_ONCE &&
      !floe_node_is_compiled_call(call.node)) {
    floe_function *function;
    floe_nodes callers = {0};
    origin *inner;
    FLOE_TRY(descend(self, call.from, floe_caller_reference(call.node, 0).name, &inner));
    FLOE_TRY_AT(call.node, resolve(call.node, 0, false, &function));
    FLOE_TRY(floe_caller_inline(call.node, function, 0, self->arena, &callers, &done));
    for (size_t i = 0; i < callers.count; i++) {
      FLOE_TRY(FLOE_PUSH(self->arena, &self->pending, (pending_call){callers.items[i], inner}));
    }
  }
  if (!done) {
    FLOE_TRY_AT(call.node, specialize(self, call));
  }
  return FLOE_OK;
}

static void reverse(pending_call *calls, size_t count) {
  for (size_t i = 0; i < count / 2; i++) {
    pending_call first = calls[i];
    calls[i] = calls[count - 1 - i];
    calls[count - 1 - i] = first;
  }
}

floe_status floe_inline(floe_compilation *compilation) {
  floe_graphs graphs;
  inliner self = {&compilation->scratch};
  FLOE_TRY(floe_compilation_graphs(compilation, &graphs));
  for (size_t i = 0; i < graphs.count; i++) {
    const floe_function *function = graphs.items[i]->function;
    origin *from = NULL;
    if (function) {
      FLOE_TRY(descend(&self, NULL, function->def.name, &from));
    }
    FLOE_TRY(queue_graph(&self, graphs.items[i], from));
  }
  // Depth first, so that nodes that run one after the other also lie together in memory.
  for (size_t waiting = 0; self.pending.count;) {
    reverse(self.pending.items + waiting, self.pending.count - waiting);
    waiting = --self.pending.count;
    FLOE_TRY(floe_environment_poll(compilation->context->environment));
    FLOE_TRY(expand(&self, self.pending.items[waiting]));
  }
  return FLOE_OK;
}
