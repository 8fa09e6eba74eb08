#include "analysis/effects.h"

#include "analysis/xla.h"
#include "ops/control/branch.h"
#include "ops/op.h"

#define STATE_TRAITS                                                                               \
  (FLOE_OP_READS | FLOE_OP_WRITES | FLOE_OP_NAMES_RESOURCE | FLOE_OP_MAKES_RESOURCE |              \
   FLOE_OP_RANDOM)

// How many Identity, Switch and Enter nodes may lie between a variable and what reads it.
#define ALIASES_FOLLOWED 16

// How many operands a user may have for a pass to look ahead to it.
#define USER_OPERANDS_READ 256

bool floe_node_names_resource(const floe_node *node) {
  if (floe_op_of(node)) {
    return floe_node_has_trait(node, FLOE_OP_NAMES_RESOURCE);
  }
  return node->output_count && floe_value_is_handle(node->outputs) &&
         floe_node_attr_of(node, "shared_name", FLOE_ATTR_STRING);
}

bool floe_node_is_variable(const floe_node *node) {
  return floe_node_is(node, "VarHandleOp") || floe_node_is(node, "VariableV2") ||
         floe_node_is(node, "Variable");
}

bool floe_node_is_table(const floe_node *node) {
  return floe_node_has_trait(node, FLOE_OP_NAMES_RESOURCE) && floe_node_attr(node, "key_dtype");
}

bool floe_table_is_fixed(const floe_node *table) {
  return floe_node_is_of_family(table, "HashTable");
}

static bool takes_reference(const floe_use *use) {
  const floe_op_def *def = use->user->opcode->def;
  int index = floe_use_index(use);
  for (size_t i = 0; i < def->inputs.count; i++) {
    int count;
    floe_status_free(floe_arg_count(def, &def->inputs.items[i], use->user->attrs, &count));
    if ((index -= count) < 0) {
      return def->inputs.items[i].is_ref;
    }
  }
  return false;
}

// An op of TensorFlow's that floe lacks may keep a handle only in a function or in another handle.
static bool may_keep_handles(const floe_node *node) {
  bool may_keep = false;
  for (size_t i = 0; i < node->attrs.count; i++) {
    may_keep |= node->attrs.items[i].value.kind == FLOE_ATTR_FUNCTION;
  }
  for (int i = 0; i < node->output_count; i++) {
    may_keep |= floe_dtype_is(node->outputs[i].dtype, FLOE_KIND_HANDLE);
  }
  return may_keep;
}

floe_access floe_use_access(const floe_use *use) {
  const floe_node *user = use->user;
  if (user == user->graph->returns && !floe_dtype_is_reference(use->value->dtype)) {
    return floe_graph_owner(user->graph) ? FLOE_ACCESS_PASSES : FLOE_ACCESS_UNKNOWN;
  }
  if (!user->opcode->def) {
    return user == user->graph->returns ? FLOE_ACCESS_READS : FLOE_ACCESS_UNKNOWN;
  }
  if (floe_dtype_is_reference(use->value->dtype) && !takes_reference(use)) {
    return FLOE_ACCESS_READS;
  }
  const floe_op *op = floe_op_of(user);
  if (!op) {
    return may_keep_handles(user) ? FLOE_ACCESS_UNKNOWN : FLOE_ACCESS_WRITES;
  }
  if (op->traits & (FLOE_OP_READS | FLOE_OP_WRITES)) {
    return op->traits & FLOE_OP_WRITES ? FLOE_ACCESS_WRITES : FLOE_ACCESS_READS;
  }
  bool passes = (op->traits & FLOE_OP_FORWARDS) || floe_node_flow_role(user) != FLOE_FLOW_NONE ||
                floe_caller_owns(user);
  return passes ? FLOE_ACCESS_PASSES : FLOE_ACCESS_UNKNOWN;
}

static bool has_handle_input(const floe_node *node) {
  bool has_one = false;
  for (int i = 0; !has_one && i < node->input_count; i++) {
    has_one = floe_value_is_handle(floe_node_input(node, i));
  }
  return has_one;
}

bool floe_node_has_side_effect(const floe_node *node) {
  const floe_op_def *def = node->opcode->def;
  const floe_op *op = floe_op_of(node);
  if (!def) {
    // A fused op has an entry and no signature. Arguments and the return have neither.
    return !op && floe_node_op(node)[0] != '<';
  }
  if (!op) {
    return def->is_stateful && !floe_node_names_resource(node) && !has_handle_input(node);
  }
  if (op->traits & FLOE_OP_WRITES) {
    return !has_handle_input(node); // The oldest handles are plain strings.
  }
  return (op->traits & FLOE_OP_CHECKS) ||
         (def->is_stateful && !(op->traits & STATE_TRAITS) && !floe_caller_owns(node));
}

// Whether the value is a reference, or shares the memory of one, so that it matters when it is
// read.
static bool shows_variable(const floe_value *value) {
  for (int i = 0; i < ALIASES_FOLLOWED && !floe_dtype_is_reference(value->dtype); i++) {
    if (!value->node->input_count || !floe_node_has_trait(value->node, FLOE_OP_ALIASES)) {
      break;
    }
    value = floe_node_input(value->node, 0);
  }
  return floe_dtype_is_reference(value->dtype);
}

bool floe_node_is_pure(const floe_node *node) {
  const floe_op_def *def = node->opcode->def;
  const floe_op *op = floe_op_of(node);
  if ((def ? def->is_stateful : !op) || (op && (op->traits & (STATE_TRAITS | FLOE_OP_CHECKS))) ||
      floe_node_is_of_family(node, "Placeholder") || node->is_fed) {
    return false;
  }
  if (node->graph->function && floe_graph_is_compiled(node->graph) &&
      !floe_xla_computes_alike(node)) {
    return false;
  }
  for (int i = 0; i < node->input_count; i++) {
    if (shows_variable(floe_node_input(node, i))) {
      return false;
    }
  }
  return op ? !floe_node_flow_role(node) && !floe_node_call_form(node) : !may_keep_handles(node);
}

bool floe_use_has_pure_user(const floe_use *use) {
  return use->user->input_count <= USER_OPERANDS_READ && floe_node_is_pure(use->user);
}

typedef struct {
  const floe_value *value; // Its bytes are the key.
  floe_state_class class;
} member;

typedef struct {
  floe_arena *arena;
  floe_effects *effects;
  floe_map by_name;
  FLOE_VECTOR(member *) members;
} finder;

static floe_state_class *root_of(floe_state_class *class) {
  while (class->parent) {
    class->parent = class->parent->parent ? class->parent->parent : class->parent;
    class = class->parent;
  }
  return class;
}

floe_state_class *floe_effects_class(const floe_effects *effects, const floe_value *value) {
  floe_bytes key = {(const char *)&value, sizeof value};
  member *found = floe_value_is_handle(value) ? floe_map_find(&effects->by_value, key) : NULL;
  return found ? root_of(&found->class) : NULL;
}

static void unite(floe_state_class *a, floe_state_class *b) {
  if (a && b && root_of(a) != root_of(b)) {
    root_of(b)->parent = root_of(a);
  }
}

static void unite_values(const finder *self, const floe_value *a, const floe_value *b) {
  unite(floe_effects_class(self->effects, a), floe_effects_class(self->effects, b));
}

static floe_status add_member(finder *self, const floe_value *value) {
  member *added;
  FLOE_TRY(FLOE_NEW(self->arena, added, 1));
  added->value = value;
  FLOE_TRY(FLOE_PUSH(self->arena, &self->members, added));
  floe_bytes key = {(const char *)&added->value, sizeof added->value};
  return floe_map_put(self->arena, &self->effects->by_value, key, added);
}

static floe_status unite_by_name(finder *self, member *origin) {
  FLOE_SCOPED_BUFFER(buffer);
  floe_resource_key(origin->value->node, &buffer);
  FLOE_TRY(floe_buffer_status(&buffer));
  floe_bytes key = floe_buffer_bytes(&buffer);
  void **slot;
  FLOE_TRY(floe_arena_text(self->arena, key, &key.data));
  FLOE_TRY(floe_map_slot(self->arena, &self->by_name, key, &slot));
  unite(*slot, &origin->class);
  *slot = &origin->class;
  return FLOE_OK;
}

// An argument is the owner's operand, and in a loop also the owner's result.
static void unite_arguments(const finder *self, const floe_graph *body) {
  const floe_node *owner = floe_graph_owner(body);
  for (int i = 0; owner && i < (int)body->arguments.count; i++) {
    const floe_value *argument = body->arguments.items[i]->outputs;
    if (!floe_value_is_handle(argument)) {
      continue;
    }
    unite_values(self, floe_node_input(owner, i + floe_caller_first_argument(owner)), argument);
    if (floe_node_call_form(owner) == FLOE_CALLS_LOOP) {
      unite_values(self, &owner->outputs[i], argument);
    }
  }
}

// Joins a handle to where it comes from. False if that is not known.
static bool unite_with_sources(const finder *self, const floe_value *value) {
  const floe_node *node = value->node;
  if (floe_node_is(node, FLOE_ARGUMENT)) {
    return floe_graph_owner(node->graph) != NULL;
  }
  if (floe_caller_owns(node)) {
    for (int i = 0; i < floe_caller_count(node); i++) {
      if (floe_caller_yields(node, i)) {
        unite_values(self, floe_node_input(floe_caller_body(node, i)->returns, value->index),
                     value);
      }
    }
  } else if (floe_node_flow_role(node) == FLOE_FLOW_MERGE) {
    for (int i = 0; i < node->input_count; i++) {
      unite_values(self, floe_node_input(node, i), value);
    }
  } else if (floe_node_has_trait(node, FLOE_OP_FORWARDS)) {
    unite_values(self, floe_node_input(node, value->index), value);
  } else if (node->input_count && floe_value_is_handle(floe_node_input(node, 0)) &&
             (floe_node_flow_role(node) || floe_dtype_is_reference(value->dtype))) {
    unite_values(self, floe_node_input(node, 0), value);
  } else {
    return floe_node_has_trait(node, FLOE_OP_MAKES_RESOURCE);
  }
  return true;
}

static floe_status summarize(finder *self, member *entry, bool has_source) {
  floe_state_class *class = root_of(&entry->class);
  floe_value *value = (floe_value *)entry->value;
  if (!class->values.count) {
    class->id = (int)self->effects->classes.count;
    FLOE_TRY(FLOE_PUSH(self->arena, &self->effects->classes, class));
  }
  FLOE_TRY(FLOE_PUSH(self->arena, &class->values, value));
  if (value->index == 0 && floe_node_names_resource(value->node)) {
    FLOE_TRY(FLOE_PUSH(self->arena, &class->origins, value->node));
  }
  class->escapes |= !has_source || value->node->is_fed;
  FLOE_EACH_USE (use, value) {
    floe_access access = floe_use_access(use);
    class->escapes |= access == FLOE_ACCESS_UNKNOWN;
    class->writer = access >= FLOE_ACCESS_WRITES ? use->user : class->writer;
  }
  return FLOE_OK;
}

floe_status floe_effects_find(floe_graphs graphs, floe_arena *arena, floe_effects *effects) {
  *effects = (floe_effects){0};
  finder self = {arena, effects};
  for (size_t i = 0; i < graphs.count; i++) {
    floe_graphs_prefetch_ahead(graphs, i);
    FLOE_EACH_NODE (node, graphs.items[i]) {
      for (int k = 0; k < node->output_count; k++) {
        if (floe_value_is_handle(&node->outputs[k])) {
          FLOE_TRY(add_member(&self, &node->outputs[k]));
        }
      }
    }
  }
  for (size_t i = 0; i < graphs.count; i++) {
    floe_graphs_prefetch_ahead(graphs, i);
    unite_arguments(&self, graphs.items[i]);
  }
  bool *has_source;
  FLOE_TRY(FLOE_NEW(arena, has_source, self.members.count));
  for (size_t i = 0; i < self.members.count; i++) {
    const floe_value *value = self.members.items[i]->value;
    bool is_named = value->index == 0 && floe_node_names_resource(value->node);
    if (is_named) {
      FLOE_TRY(unite_by_name(&self, self.members.items[i]));
    }
    has_source[i] = is_named || unite_with_sources(&self, value);
  }
  for (size_t i = 0; i < self.members.count; i++) {
    FLOE_TRY(summarize(&self, self.members.items[i], has_source[i]));
  }
  return FLOE_OK;
}
