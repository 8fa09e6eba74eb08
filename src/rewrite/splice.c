// Puts a copy of a function's body in the place of a node that runs it.

#include "ops/control/branch.h"
#include "rewrite/caller_edit.h"
#include "rewrite/rewrite.h"

// A call with a longer name lends it to no node, or names would grow with the depth of calls.
#define LONGEST_SCOPE 100

typedef struct {
  floe_node *call;
  floe_graph *body;
  floe_node *entry; // What the body's sources wait for, or NULL.
  floe_values arguments;
  floe_arena *arena;
  floe_copies copies; // Of the body's nodes. An argument has none.
} splice;

static bool has_ports(const floe_graph *body) {
  FLOE_EACH_NODE (node, body) {
    if (node->ports) {
      return true;
    }
  }
  return false;
}

static bool may_have_dead_values(const floe_module *module) {
  static const char *const ops[] = {"Switch", "RefSwitch", "_SwitchN", "Enter", "RefEnter"};
  bool may_have = false;
  for (size_t i = 0; i < FLOE_COUNT(ops); i++) {
    may_have |= floe_module_may_use(module, ops[i]);
  }
  return may_have;
}

static floe_status add_identity(const floe_node *call, const char *role, floe_value *value,
                                floe_node *wait, floe_value **result) {
  floe_node *identity;
  FLOE_TRY(floe_build_beside(call, role, &(floe_node_spec){"NoOp"}, &identity));
  FLOE_TRY(floe_node_become_identity(identity, value));
  *result = identity->outputs;
  return wait ? floe_node_add_control(identity, wait) : FLOE_OK;
}

// Nothing of the body may run before the call's control inputs, outside its frame, or if one of its
// inputs is dead.
static floe_status open_entry(splice *self, int first) {
  floe_node *call = self->call;
  bool follows_inputs = may_have_dead_values(call->graph->module);
  if (call->control_count || (follows_inputs && call->input_count)) {
    FLOE_TRY(floe_build_beside(call, "entry", &(floe_node_spec){"NoOp"}, &self->entry));
    FLOE_TRY(floe_node_inherit_controls(self->entry, call));
  }
  for (int i = 0; i < call->input_count; i++) {
    floe_value *operand = floe_node_input(call, i);
    if (follows_inputs) {
      FLOE_TRY(floe_node_wait_for_value(self->entry, operand));
    }
    if (i < first) {
      continue;
    }
    floe_node *argument = self->body->arguments.items[i - first];
    // A reference is read as the call starts.
    if (operand->dtype && (self->entry || floe_dtype_is_reference(operand->dtype))) {
      FLOE_TRY(add_identity(call, argument->name, operand, self->entry, &operand));
    }
    FLOE_TRY(FLOE_PUSH(self->arena, &self->arguments, operand));
  }
  return FLOE_OK;
}

// A node keeps its name where that is free, since it usually says more than the call's.
static floe_status copy_node(const splice *self, floe_node *node) {
  floe_graph *graph = self->call->graph;
  const char *name = node->name;
  floe_node *copy;
  if (floe_graph_find(graph, floe_bytes_of(name)) && strlen(self->call->name) <= LONGEST_SCOPE) {
    FLOE_TRY(floe_module_scoped_name(graph->module, self->call->name, name, &name));
  }
  FLOE_TRY(floe_node_copy(node, graph, name, &copy));
  FLOE_AT(&self->copies, node) = copy;
  if (floe_node_flow_role(node) == FLOE_FLOW_ENTER) {
    const char *frame = floe_node_text(node, "frame_name", "");
    FLOE_TRY(floe_arena_printf(&graph->module->arena, &frame, "%s_%d", frame, self->call->id));
    FLOE_TRY(floe_node_set_attr(copy, "frame_name", floe_attr_string(frame)));
  }
  if (floe_graph_owner(self->body) == self->call) {
    floe_node_own_bodies(copy, node->bodies);
  }
  return FLOE_OK;
}

static bool is_copied(const splice *self, const floe_node *node) {
  return node != self->body->returns && !floe_node_is(node, FLOE_ARGUMENT);
}

static floe_status copy_body(const splice *self, floe_node *exit, floe_nodes *callers) {
  FLOE_EACH_NODE (node, self->body) {
    if (is_copied(self, node)) {
      FLOE_TRY(copy_node(self, node));
    }
  }
  FLOE_AT(&self->copies, self->body->returns) = exit;
  FLOE_TRY(floe_node_set_inputs(exit, NULL, self->body->returns->input_count));
  FLOE_EACH_NODE (node, self->body) {
    floe_node *copy = FLOE_AT(&self->copies, node);
    if (copy) {
      FLOE_TRY(floe_node_connect_clone(node, &self->copies));
    }
    if (is_copied(self, node) && self->entry && !floe_node_edge_count(copy)) {
      FLOE_TRY(floe_node_add_control(copy, self->entry));
    }
    if (callers && is_copied(self, node) && floe_node_call_form(copy)) {
      FLOE_TRY(FLOE_PUSH(self->arena, callers, copy));
    }
  }
  for (size_t i = 0; i < self->arguments.count; i++) {
    FLOE_EACH_USE (use, self->body->arguments.items[i]->outputs) {
      floe_node *user = FLOE_AT(&self->copies, use->user);
      floe_use_set(&user->inputs[floe_use_index(use)], self->arguments.items[i]);
    }
  }
  return FLOE_OK;
}

// `exit` holds the results as its inputs, and waits for the control outputs. Whoever reads a result
// waits for those too, and whoever waited for the call waits for everything.
static floe_status close_exit(const splice *self, floe_node *exit) {
  floe_node *call = self->call;
  floe_values results = {0};
  for (int i = 0; i < exit->input_count; i++) {
    floe_value *result = floe_node_input(exit, i);
    result->dtype = result->dtype ? result->dtype : call->outputs[i].dtype;
    bool is_needed = call->outputs[i].uses || call->is_pinned;
    if (is_needed && (exit->control_count || floe_dtype_is_reference(result->dtype))) {
      FLOE_TRY(add_identity(call, "result", result, exit->control_count ? exit : NULL, &result));
    }
    FLOE_TRY(FLOE_PUSH(self->arena, &results, result));
    floe_value_replace(&call->outputs[i], result);
  }
  FLOE_TRY(floe_node_set_inputs(exit, NULL, 0));
  floe_node_disconnect(call);
  if (call->is_pinned && results.count) {
    FLOE_TRY(floe_node_become_identities(call, results));
  } else if (call->is_pinned || call->control.uses) {
    FLOE_TRY(floe_node_become(call, &(floe_node_spec){"NoOp"}));
    FLOE_TRY(floe_node_inherit_controls(call, exit));
    if (self->entry) {
      FLOE_TRY(floe_node_add_control(call, self->entry));
    }
    for (size_t i = 0; i < results.count; i++) {
      FLOE_TRY(floe_node_wait_for_value(call, results.items[i]));
    }
  } else {
    floe_node_erase(call);
  }
  if (!exit->control.uses) {
    floe_node_erase(exit);
  }
  return FLOE_OK;
}

floe_status floe_caller_inline(floe_node *node, floe_function *function, int first,
                               floe_arena *arena, floe_nodes *callers, bool *done) {
  *done = node->graph->function || !has_ports(function->body);
  if (!*done) {
    return FLOE_OK;
  }
  splice self = {node, function->body, .arena = arena};
  floe_node *exit;
  FLOE_TRY_AT(node, floe_caller_check(node, function, first, true));
  FLOE_TRY(floe_module_charge(node->graph->module, function));
  FLOE_TRY(FLOE_NODE_TABLE(arena, &self.copies, self.body));
  FLOE_TRY(open_entry(&self, first));
  FLOE_TRY(floe_build_beside(node, "exit", &(floe_node_spec){"NoOp"}, &exit));
  FLOE_TRY(copy_body(&self, exit, callers));
  return close_exit(&self, exit);
}
