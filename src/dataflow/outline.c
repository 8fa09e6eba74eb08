// Making a function of a part of a graph. The function is built in a module of its own, whose nodes
// borrow all else from the graph, and which lasts only until it is serialized.

#include <ctype.h>

#include "convert/graph_def/function_export.h"
#include "dataflow/dataflow.h"
#include "dataflow/messages.h"
#include "ir/build.h"

typedef struct {
  floe_dataflow *graph;
  const floe_function_outline *outline;
  floe_module *module;
  floe_function *function;
  floe_map names;     // Of the arguments and the results so far.
  floe_map arguments; // By the address of the value that each stands for.
  floe_copies copies;
  floe_nodes body; // The graph's nodes that are copied.
  FLOE_VECTOR(floe_attr_def) attr_defs;
} outliner;

// An argument's name is [a-z][a-z0-9_]*.
static floe_status spell_name(floe_arena *arena, const char *node, const char **name) {
  while (*node && !isalpha((unsigned char)*node)) {
    node++;
  }
  FLOE_TRY(floe_arena_text(arena, floe_bytes_of(*node ? node : "unknown"), name));
  for (char *letter = (char *)*name; *letter; letter++) {
    *letter = isalnum((unsigned char)*letter) ? (char)tolower(*letter) : '_';
  }
  return FLOE_OK;
}

// A name that the caller gave must be free. One that is made from a node's gets a number if not.
static floe_status claim_name(outliner *self, const char *given, const floe_node *node,
                              const char **name) {
  floe_arena *arena = &self->module->arena;
  const char *wish = given;
  if (!given) {
    FLOE_TRY(spell_name(arena, node->name, &wish));
  }
  *name = wish;
  for (int number = 0; floe_map_find(&self->names, floe_bytes_of(*name)); number++) {
    FLOE_REQUIRE(!given, "two outputs are named '%s'", given);
    FLOE_TRY(floe_arena_printf(arena, name, "%s_%d", wish, number));
  }
  return floe_map_put(arena, &self->names, floe_bytes_of(*name), self);
}

static floe_status describe_ports(outliner *self, floe_dataflow_ports ports,
                                  const char *const *names, floe_arg_defs *args) {
  floe_arg_def *items;
  FLOE_TRY(FLOE_NEW(&self->module->arena, items, ports.count));
  *args = (floe_arg_defs){items, ports.count};
  for (size_t i = 0; i < ports.count; i++) {
    floe_value *value;
    FLOE_TRY(floe_dataflow_value(self->graph, ports.items[i], &value));
    FLOE_REQUIRE(!floe_dtype_is_reference(value->dtype),
                 "'%s' is a reference, which no function "
                 "takes or gives",
                 value->node->name);
    FLOE_TRY(claim_name(self, names ? names[i] : NULL, value->node, &items[i].name));
    items[i].type = value->dtype;
  }
  return FLOE_OK;
}

static floe_status describe_signature(outliner *self) {
  const floe_function_outline *outline = self->outline;
  floe_op_def *def = &self->function->def;
  // Names that the caller gave go first, so that no input takes one.
  if (outline->output_names) {
    FLOE_TRY(describe_ports(self, outline->outputs, outline->output_names, &def->outputs));
  }
  FLOE_TRY(describe_ports(self, outline->inputs, NULL, &def->inputs));
  if (!outline->output_names) {
    FLOE_TRY(describe_ports(self, outline->outputs, NULL, &def->outputs));
  }
  self->function->description = floe_bytes_of(outline->description ? outline->description : "");
  return floe_function_start_body(self->function);
}

static floe_bytes key_of(floe_value *const *value) {
  return (floe_bytes){(const char *)value, sizeof *value};
}

static floe_status map_arguments(outliner *self) {
  floe_arena *arena = &self->module->arena;
  for (size_t i = 0; i < self->outline->inputs.count; i++) {
    floe_value **value;
    FLOE_TRY(FLOE_NEW(arena, value, 1));
    FLOE_TRY(floe_dataflow_value(self->graph, self->outline->inputs.items[i], value));
    FLOE_REQUIRE(!floe_map_find(&self->arguments, key_of(value)), "'%s' is an input twice",
                 (*value)->node->name);
    FLOE_TRY(floe_map_put(arena, &self->arguments, key_of(value),
                          self->function->body->arguments.items[i]));
  }
  return FLOE_OK;
}

// The argument that stands for one of the node's results, or NULL.
static floe_node *argument_in(const outliner *self, const floe_node *node) {
  floe_node *argument = NULL;
  for (int i = 0; !argument && i < node->output_count; i++) {
    argument = floe_map_find(&self->arguments, key_of(&(floe_value *){&node->outputs[i]}));
  }
  return argument;
}

static floe_status choose_body(outliner *self) {
  floe_arena *arena = &self->module->arena;
  floe_dataflow_ops ops = self->outline->ops;
  if (!self->outline->takes_all_ops) {
    for (size_t i = 0; i < ops.count; i++) {
      floe_node *node;
      FLOE_TRY(floe_dataflow_node(self->graph, ops.items[i], &node));
      FLOE_TRY(FLOE_PUSH(arena, &self->body, node));
    }
    return FLOE_OK;
  }
  FLOE_EACH_NODE (node, self->graph->module->main) {
    FLOE_REQUIRE(!argument_in(self, node) || node->output_count == 1,
                 "'%s' gives an input and other results, so the body's ops must be listed",
                 node->name);
    if (!argument_in(self, node)) {
      FLOE_TRY(FLOE_PUSH(arena, &self->body, node));
    }
  }
  return FLOE_OK;
}

// An attribute that is a placeholder becomes an attribute of the function.
static floe_status declare_placeholders(outliner *self, const floe_node *node) {
  for (size_t i = 0; i < node->attrs.count; i++) {
    const floe_attr *attr = &node->attrs.items[i];
    const floe_attr_def *declared = floe_op_def_attr(node->opcode->def, attr->name);
    if (attr->value.kind != FLOE_ATTR_PLACEHOLDER ||
        floe_op_def_attr(&self->function->def, attr->value.placeholder)) {
      continue;
    }
    FLOE_REQUIRE(declared, "%s has no attribute '%s'", floe_node_op(node), attr->name);
    FLOE_TRY(FLOE_PUSH(&self->module->arena, &self->attr_defs,
                       (floe_attr_def){attr->value.placeholder, declared->type}));
    self->function->def.attrs = self->attr_defs.items;
    self->function->def.attr_count = self->attr_defs.count;
  }
  return FLOE_OK;
}

static floe_status resolve(const outliner *self, floe_value *value, floe_value **found) {
  floe_node *argument = floe_map_find(&self->arguments, key_of(&value));
  floe_node *copy = FLOE_AT(&self->copies, value->node);
  if (value->index == FLOE_CONTROL && !copy) {
    copy = argument_in(self, value->node);
  }
  FLOE_REQUIRE(argument || copy, "'%s' is neither an input of the function nor in its body",
               value->node->name);
  if (argument) {
    *found = argument->outputs;
  } else {
    *found = value->index == FLOE_CONTROL ? &copy->control : &copy->outputs[value->index];
  }
  return FLOE_OK;
}

static floe_status connect_node(const outliner *self, const floe_node *node) {
  floe_node *copy = FLOE_AT(&self->copies, node);
  for (int i = 0; i < floe_node_edge_count(node); i++) {
    floe_value *value;
    FLOE_TRY(resolve(self, floe_node_edge(node, i)->value, &value));
    if (i < node->input_count) {
      floe_use_set(&copy->inputs[i], value);
    } else {
      FLOE_TRY(floe_node_add_control(copy, value->node));
    }
  }
  return FLOE_OK;
}

static floe_status copy_body(outliner *self) {
  FLOE_TRY(FLOE_NODE_TABLE(&self->module->arena, &self->copies, self->graph->module->main));
  for (size_t i = 0; i < self->body.count; i++) {
    const floe_node *node = self->body.items[i];
    FLOE_REQUIRE(!FLOE_AT(&self->copies, node), "'%s' is in the body twice", node->name);
    FLOE_TRY(
        floe_node_clone(node, self->function->body, node->name, &FLOE_AT(&self->copies, node)));
    FLOE_TRY(declare_placeholders(self, node));
    self->function->def.is_stateful |= node->opcode->def->is_stateful;
  }
  for (size_t i = 0; i < self->body.count; i++) {
    FLOE_TRY_AT(self->body.items[i], connect_node(self, self->body.items[i]));
  }
  return FLOE_OK;
}

static floe_status connect_results(outliner *self) {
  const floe_function_outline *outline = self->outline;
  floe_node *returns = self->function->body->returns;
  for (size_t i = 0; i < outline->outputs.count; i++) {
    floe_value *value;
    FLOE_TRY(floe_dataflow_value(self->graph, outline->outputs.items[i], &value));
    FLOE_TRY(resolve(self, value, &value));
    floe_use_set(&returns->inputs[i], value);
  }
  for (size_t i = 0; i < outline->control_outputs.count; i++) {
    floe_node *node;
    FLOE_TRY(floe_dataflow_node(self->graph, outline->control_outputs.items[i], &node));
    floe_node *copy = FLOE_AT(&self->copies, node);
    FLOE_REQUIRE(copy, "the control output '%s' is not in the function's body", node->name);
    FLOE_TRY(floe_node_add_control(returns, copy));
    FLOE_TRY(
        FLOE_PUSH(&self->module->arena, &self->function->control_outputs,
                  outline->control_output_names ? outline->control_output_names[i] : node->name));
  }
  return FLOE_OK;
}

static floe_status append_hash(outliner *self) {
  FLOE_SCOPED_ROPE(rope);
  floe_bytes wire;
  FLOE_TRY(floe_export_function(&rope, FLOE_WRAPPER_TAG, self->function));
  FLOE_TRY(floe_rope_flatten(&rope, &rope.arena, &wire));
  return floe_arena_printf(&self->module->arena, &self->function->def.name, "%s_%" PRIx64,
                           self->outline->name, floe_hash(wire.data, wire.size, 0));
}

floe_status floe_dataflow_outline(floe_dataflow *graph, const floe_function_outline *outline,
                                  floe_bytes *message) {
  FLOE_SCOPED_LOCK(&graph->lock);
  FLOE_SCOPED_ROPE(rope);
  outliner self = {graph, outline};
  FLOE_TRY(floe_module_create(&self.module));
  FLOE_TRY(floe_arena_own(&rope.arena, self.module, floe_module_disown));
  FLOE_TRY(floe_module_add_function(self.module, outline->name, &self.function));
  FLOE_TRY(describe_signature(&self));
  FLOE_TRY(map_arguments(&self));
  FLOE_TRY(choose_body(&self));
  FLOE_TRY(copy_body(&self));
  FLOE_TRY(connect_results(&self));
  if (outline->appends_hash) {
    FLOE_TRY(append_hash(&self));
  }
  FLOE_TRY(floe_export_function(&rope, FLOE_WRAPPER_TAG, self.function));
  return floe_message_unwrap(&rope, message);
}
