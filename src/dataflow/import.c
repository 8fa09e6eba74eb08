// Adding a GraphDef to a graph. It is first read into a module of its own, as any model is. Then
// its nodes are copied under their new names, and its functions are added still undecoded.

#include "convert/graph_def/import.h"

#include "analysis/effects.h"
#include "convert/graph_def/function_import.h"
#include "dataflow/dataflow.h"
#include "dataflow/messages.h"
#include "dataflow/signatures.h"
#include "ir/build.h"
#include "ir/order.h"
#include "ir/verify.h"
#include "ops/control/branch.h"
#include "rewrite/rewrite.h"

// The op of a node that is appended to a GraphDef for an input that it reads and does not define.
// It lets the GraphDef be read by itself, and is not copied.
#define OUTSIDE_OP "(outside the GraphDef)"

typedef struct {
  floe_dataflow *graph;
  floe_module *source;
  const floe_dataflow_import_options *options;
  floe_arena *scratch;
  const char *prefix; // Without its '/'. May be empty.
  floe_copies copies;
  floe_map mappings; // By the address of the source's value.
} importer;

static bool is_outside(const floe_node *node) {
  return floe_node_is(node, OUTSIDE_OP);
}

static floe_status add_gradient(floe_module *module, floe_gradient gradient) {
  for (size_t i = 0; i < module->gradients.count; i++) {
    const floe_gradient *other = &module->gradients.items[i];
    if (floe_text_equal(other->function, gradient.function)) {
      FLOE_REQUIRE(floe_text_equal(other->gradient, gradient.gradient),
                   "function '%s' has the gradient '%s' already", other->function, other->gradient);
      return FLOE_OK;
    }
  }
  return FLOE_PUSH(&module->arena, &module->gradients, gradient);
}

floe_status floe_dataflow_add_function(floe_dataflow *graph, floe_bytes function,
                                       floe_bytes gradient) {
  FLOE_SCOPED_LOCK(&graph->lock);
  floe_function *added;
  floe_function *derivative;
  FLOE_TRY(floe_module_import_function(graph->module, function, &added));
  if (!gradient.size) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_module_import_function(graph->module, gradient, &derivative));
  return add_gradient(graph->module, (floe_gradient){added->def.name, derivative->def.name});
}

static floe_status copy_library(const importer *self) {
  floe_module *module = self->graph->module;
  const floe_module *source = self->source;
  floe_importer *reader = NULL;
  for (size_t i = 0; i < source->functions.count; i++) {
    const floe_function *function = source->functions.items[i];
    if (!reader) {
      FLOE_TRY(floe_importer_create(module, ((floe_importer *)function->loader)->mapping, &reader));
    }
    FLOE_TRY(floe_import_function(reader, function->encoded));
  }
  for (size_t i = 0; i < source->gradients.count; i++) {
    FLOE_TRY(add_gradient(module, source->gradients.items[i]));
  }
  return FLOE_OK;
}

// Whether a node has this name, or lies in the scope of this name.
static bool is_scope_taken(const floe_graph *graph, const char *scope) {
  size_t size = strlen(scope);
  FLOE_EACH_NODE (node, graph) {
    if (!strncmp(node->name, scope, size) && (!node->name[size] || node->name[size] == '/')) {
      return true;
    }
  }
  return false;
}

static floe_status choose_prefix(importer *self) {
  floe_module *module = self->graph->module;
  floe_bytes given = floe_bytes_of(self->options->prefix ? self->options->prefix : "");
  given.size -= floe_bytes_ends_with(given, "/");
  FLOE_TRY(floe_arena_text(self->scratch, given, &self->prefix));
  for (int number = 1;
       given.size && self->options->renames_prefix && is_scope_taken(module->main, self->prefix);
       number++) {
    FLOE_TRY(floe_arena_printf(self->scratch, &self->prefix, "%.*s_%d", FLOE_SHOW(given), number));
  }
  return FLOE_OK;
}

static floe_status choose_name(const importer *self, const floe_node *node, const char **name) {
  floe_module *module = self->graph->module;
  const char *wish = node->name;
  if (*self->prefix) {
    FLOE_TRY(floe_module_scoped_name(module, self->prefix, node->name, &wish));
  }
  *name = wish;
  // A new name must not be one that another node of the GraphDef will want.
  for (int number = 1; floe_graph_find(module->main, floe_bytes_of(*name)) ||
                       (number > 1 && floe_graph_find(node->graph, floe_bytes_of(*name)));
       number++) {
    FLOE_REQUIRE(self->options->renames_ops, "the graph has an op named '%s' already", wish);
    FLOE_TRY(floe_arena_printf(&module->arena, name, "%s_%d", wish, number));
  }
  return FLOE_OK;
}

// The node that a name of the GraphDef stands for, or NULL.
static floe_node *find_defined(const importer *self, const char *name) {
  floe_node *node = floe_graph_find(self->source->main, floe_bytes_of(name));
  return node && !is_outside(node) ? node : NULL;
}

static floe_bytes key_of(floe_value *const *value) {
  return (floe_bytes){(const char *)value, sizeof *value};
}

static floe_status add_mapping(importer *self, floe_port_mapping *mapping) {
  floe_named_port from = mapping->from;
  floe_node *node = floe_graph_find(self->source->main, floe_bytes_of(from.name));
  bool is_control = from.index == FLOE_CONTROL_PORT;
  floe_node *awaited = NULL;
  floe_value *replacement = NULL;
  FLOE_REQUIRE(is_control == (mapping->to.index == FLOE_CONTROL_PORT),
               "'%s' is mapped between a control edge and a tensor", from.name);
  if (is_control) {
    FLOE_TRY(floe_dataflow_node(self->graph, mapping->to.op, &awaited));
    replacement = &awaited->control;
  } else {
    FLOE_TRY(floe_dataflow_value(self->graph, mapping->to, &replacement));
  }
  mapping->is_missing = !node || from.index < FLOE_CONTROL || from.index >= node->output_count;
  if (mapping->is_missing) {
    return FLOE_OK;
  }
  floe_value **key;
  FLOE_TRY(FLOE_NEW(self->scratch, key, 1));
  *key = is_control ? &node->control : &node->outputs[from.index];
  return floe_map_put(self->scratch, &self->mappings, key_of(key), replacement);
}

// What a value of the GraphDef has become in the graph.
static floe_status resolve(const importer *self, floe_value *value, floe_value **found) {
  *found = floe_map_find(&self->mappings, key_of(&value));
  if (*found) {
    return FLOE_OK;
  }
  floe_node *node = FLOE_AT(&self->copies, value->node);
  if (!node && self->options->reads_existing_ops) {
    node = floe_graph_find(self->graph->module->main, floe_bytes_of(value->node->name));
  }
  FLOE_REQUIRE(node, "there is no node '%s'", value->node->name);
  FLOE_REQUIRE(value->index < node->output_count, "node '%s' (%s) has only %d results", node->name,
               floe_node_op(node), node->output_count);
  *found = value->index == FLOE_CONTROL ? &node->control : &node->outputs[value->index];
  return FLOE_OK;
}

// Attributes that old producers meant otherwise, and loop frames, which the prefix keeps apart.
static floe_status adapt_attrs(const importer *self, const floe_node *node, floe_node *copy) {
  floe_module *module = self->graph->module;
  if (floe_node_is(node, "Placeholder") && floe_placeholder_shape(node).rank < 0) {
    floe_attr_value any;
    FLOE_TRY(floe_attr_shape(&module->arena, FLOE_ANY_SHAPE, &any));
    FLOE_TRY(floe_node_set_attr(copy, "shape", any));
  }
  if (*self->prefix && floe_node_flow_role(node) == FLOE_FLOW_ENTER) {
    const char *frame;
    FLOE_TRY(floe_module_scoped_name(module, self->prefix, floe_node_text(node, "frame_name", ""),
                                     &frame));
    FLOE_TRY(floe_node_set_attr(copy, "frame_name", floe_attr_string(frame)));
  }
  return FLOE_OK;
}

static floe_status copy_node(importer *self, const floe_node *node) {
  floe_module *module = self->graph->module;
  const char *name;
  floe_opcode *opcode;
  floe_node *copy;
  FLOE_TRY(choose_name(self, node, &name));
  FLOE_TRY_AT(node, floe_module_known_opcode(module, floe_node_op(node), &opcode));
  FLOE_TRY(floe_node_clone(node, module->main, name, &copy));
  FLOE_AT(&self->copies, node) = copy;
  copy->opcode = opcode;
  // The op may be a function of the graph, which the GraphDef knows nothing of.
  if (!node->opcode->def) {
    FLOE_TRY_AT(node, floe_node_retype(copy));
  }
  if (!copy->device && self->options->default_device) {
    FLOE_TRY(floe_arena_text(&module->arena, floe_bytes_of(self->options->default_device),
                             &copy->device));
  }
  FLOE_TRY(adapt_attrs(self, node, copy));
  return floe_dataflow_enroll(self->graph, copy);
}

// `_class` names the nodes that this one is placed with, and must follow them to their new names.
static floe_status rename_colocation(const importer *self, const floe_node *node, floe_node *copy) {
  floe_arena *arena = &self->graph->module->arena;
  const floe_attr_value *classes = floe_node_attr_of(node, "_class", FLOE_ATTR_LIST);
  floe_attr_value *items;
  size_t count = 0;
  if (!classes) {
    return FLOE_OK;
  }
  FLOE_TRY(FLOE_NEW(arena, items, classes->list.count));
  for (size_t i = 0; i < classes->list.count; i++) {
    floe_attr_value item = classes->list.items[i];
    if (item.kind != FLOE_ATTR_STRING || !floe_bytes_starts_with(item.string, FLOE_LOCATION)) {
      items[count++] = item;
      continue;
    }
    const char *name = item.string.data + strlen(FLOE_LOCATION);
    const floe_node *neighbour = find_defined(self, name);
    FLOE_REQUIRE(neighbour || self->options->allows_lost_colocation,
                 "it is placed with '%s', which is not there", name);
    if (neighbour) {
      FLOE_TRY(floe_arena_printf(arena, &name, FLOE_LOCATION "%s",
                                 FLOE_AT(&self->copies, neighbour)->name));
      items[count++] = floe_attr_string(name);
    }
  }
  return floe_node_set_attr(copy, "_class", floe_attr_list(items, count));
}

static floe_status connect_node(const importer *self, const floe_node *node, int first_id) {
  floe_node *copy = FLOE_AT(&self->copies, node);
  bool follows_imported_op = false;
  for (int i = 0; i < floe_node_edge_count(node); i++) {
    floe_value *value;
    FLOE_TRY(resolve(self, floe_node_edge(node, i)->value, &value));
    follows_imported_op |= value->node->id >= first_id;
    if (i < node->input_count) {
      floe_use_set(&copy->inputs[i], value);
    } else {
      FLOE_TRY(floe_node_add_control(copy, value->node));
    }
  }
  // Any other op waits for these through the ops that it follows.
  floe_dataflow_ops controls = self->options->controls;
  for (size_t i = 0; !follows_imported_op && i < controls.count; i++) {
    floe_node *awaited;
    FLOE_TRY(floe_dataflow_node(self->graph, controls.items[i], &awaited));
    FLOE_TRY(floe_node_add_control(copy, awaited));
  }
  FLOE_TRY(floe_node_unique_controls(copy));
  return rename_colocation(self, node, copy);
}

static floe_status find_wanted(const importer *self, floe_named_port wanted,
                               floe_dataflow_port *found) {
  floe_node *node = floe_graph_find(self->source->main, floe_bytes_of(wanted.name));
  FLOE_REQUIRE(node, "the GraphDef has no node '%s' to return", wanted.name);
  FLOE_REQUIRE(wanted.index >= FLOE_CONTROL && wanted.index < node->output_count,
               "node '%s' has no result %d to return", wanted.name, wanted.index);
  if (wanted.index == FLOE_CONTROL && !is_outside(node)) {
    *found = (floe_dataflow_port){floe_dataflow_op_of(self->graph, FLOE_AT(&self->copies, node)),
                                  FLOE_CONTROL_PORT};
    return FLOE_OK;
  }
  floe_value *value = wanted.index == FLOE_CONTROL ? &node->control : &node->outputs[wanted.index];
  FLOE_TRY(resolve(self, value, &value));
  *found = (floe_dataflow_port){floe_dataflow_op_of(self->graph, value->node), value->index};
  return FLOE_OK;
}

static floe_status copy_graph(importer *self) {
  const floe_dataflow_import_options *options = self->options;
  int first_id = self->graph->module->main->id_limit;
  floe_nodes order;
  FLOE_TRY(floe_graph_order(self->source->main, self->scratch, &order));
  FLOE_TRY(FLOE_NODE_TABLE(self->scratch, &self->copies, self->source->main));
  FLOE_TRY(choose_prefix(self));
  for (size_t i = 0; i < options->mapping_count; i++) {
    FLOE_TRY(add_mapping(self, &options->mappings[i]));
  }
  FLOE_TRY(copy_library(self));
  for (size_t i = 0; i < order.count; i++) {
    if (!is_outside(order.items[i])) {
      FLOE_TRY(copy_node(self, order.items[i]));
    }
  }
  for (size_t i = 0; i < order.count; i++) {
    if (!is_outside(order.items[i])) {
      FLOE_TRY_AT(order.items[i], connect_node(self, order.items[i], first_id));
      FLOE_TRY(floe_node_verify(FLOE_AT(&self->copies, order.items[i])));
    }
  }
  for (size_t i = 0; i < options->wanted_count; i++) {
    FLOE_TRY(find_wanted(self, options->wanted[i], &options->found[i]));
  }
  return FLOE_OK;
}

floe_status floe_dataflow_absorb(floe_dataflow *graph, floe_module *source,
                                 const floe_dataflow_import_options *options) {
  FLOE_SCOPED_ARENA(scratch);
  FLOE_TRY(floe_arena_own(&graph->module->arena, source, floe_module_disown));
  int first_id = graph->module->main->id_limit;
  floe_status status = copy_graph(&(importer){graph, source, options, &scratch});
  if (status) {
    floe_dataflow_roll_back(graph, first_id);
    return status;
  }
  graph->oldest_producer = FLOE_MIN(graph->oldest_producer, source->producer);
  graph->min_consumer = FLOE_MAX(graph->min_consumer, source->min_consumer);
  return FLOE_OK;
}

static floe_status add_outside_node(floe_rope *rope, floe_map *names, floe_bytes input) {
  bool is_control = floe_bytes_starts_with(input, "^");
  floe_bytes name =
      is_control ? floe_bytes_skip(input, 1) : floe_split_tensor_name(input, &(int){0});
  if (floe_map_find(names, name)) {
    return FLOE_OK;
  }
  floe_wire_mark node = floe_wire_begin(rope, FLOE_PB_GRAPH_DEF_NODE);
  floe_wire_put_bytes(rope, FLOE_PB_NODE_DEF_NAME, name);
  floe_wire_put_text(rope, FLOE_PB_NODE_DEF_OP, OUTSIDE_OP);
  floe_wire_end(rope, node);
  return floe_map_put(&rope->arena, names, name, rope);
}

// Appends a node for each name that the GraphDef reads and does not define.
static floe_status add_outside_nodes(floe_rope *rope, floe_bytes graph_def) {
  floe_map names = {0};
  floe_field node;
  floe_field input;
  floe_wire_reader nodes = floe_wire_read(graph_def);
  while (floe_wire_next_of(&nodes, FLOE_PB_GRAPH_DEF_NODE, &node)) {
    FLOE_TRY(floe_map_put(&rope->arena, &names, floe_wire_first(node.bytes, FLOE_PB_NODE_DEF_NAME),
                          rope));
  }
  FLOE_TRY(floe_wire_finish(&nodes));
  nodes = floe_wire_read(graph_def);
  while (floe_wire_next_of(&nodes, FLOE_PB_GRAPH_DEF_NODE, &node)) {
    floe_wire_reader fields = floe_wire_read(node.bytes);
    while (floe_wire_next_of(&fields, FLOE_PB_NODE_DEF_INPUT, &input)) {
      FLOE_TRY(add_outside_node(rope, &names, input.bytes));
    }
  }
  return floe_rope_status(rope);
}

static floe_status read_graph_def(floe_bytes graph_def, bool may_read_outside,
                                  floe_module **module) {
  FLOE_SCOPED_ROPE(extended);
  floe_mapping *copy;
  if (may_read_outside) {
    FLOE_TRY(add_outside_nodes(&extended, graph_def));
  }
  if (floe_rope_size(&extended)) {
    floe_wire_put_raw(&extended, graph_def);
    FLOE_TRY(floe_rope_status(&extended));
    graph_def = floe_buffer_bytes(&extended.buffer);
  }
  FLOE_TRY(floe_message_copy(graph_def, &copy));
  floe_status status = floe_import_graph_def(copy, copy->bytes, &(floe_import_options){0}, module);
  floe_object_release(copy);
  return status;
}

floe_status floe_dataflow_import(floe_dataflow *graph, floe_bytes graph_def,
                                 const floe_dataflow_import_options *options) {
  options = options ? options : &(floe_dataflow_import_options){0};
  floe_module *source;
  FLOE_TRY(
      read_graph_def(graph_def, options->mapping_count || options->reads_existing_ops, &source));
  FLOE_SCOPED_LOCK(&graph->lock);
  graph->imported_size += graph_def.size;
  return floe_dataflow_absorb(graph, source, options);
}
