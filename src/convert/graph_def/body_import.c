// Imports the body of a FunctionDef. There, a node names what it reads in one of these ways:
//
//   argument    argument:2    node:output    node:output:2    ^node    ^argument
//
// `output` is the name that the op's signature gives to a result or to a list of them, and without
// an index a name stands for the whole list. Where the op is known and the function is not generic,
// such a name is resolved to the number of a result. Otherwise that number cannot be known yet, and
// the node keeps the name as a floe_port.

#include "convert/graph_def/function_import.h"
#include "convert/graph_def/node_import.h"
#include "ir/port.h"

typedef FLOE_VECTOR(floe_port) port_list;

typedef struct {
  floe_node_importer nodes;
  floe_function *function;
  bool is_generic;
  floe_map short_names; // A node whose name has a colon goes by what comes before it.
  floe_bytes *results;  // What each output and then each control output is set to.
  port_list *ports;     // By the ids of nodes.
  floe_map port_places; // From the spelling of a port to an int: its place among its node's.
  floe_values operands;
} body_importer;

typedef struct {
  floe_node *node;
  floe_bytes output;
  int index; // FLOE_UNKNOWN for a whole list.
} reference;

// Takes what comes before the first colon off `text`, and the colon. False if there is none.
static bool take_part(floe_bytes *text, floe_bytes *part) {
  const char *colon = text->size ? memchr(text->data, ':', text->size) : NULL;
  *part = colon ? (floe_bytes){text->data, (size_t)(colon - text->data)} : *text;
  *text = floe_bytes_skip(*text, part->size + (colon != NULL));
  return colon != NULL;
}

static floe_status parse_index(floe_bytes digits, int *index) {
  *index = 0;
  FLOE_REQUIRE(digits.size, "its index is no number");
  for (size_t i = 0; i < digits.size; i++) {
    FLOE_REQUIRE(digits.data[i] >= '0' && digits.data[i] <= '9', "its index is no number");
    *index = *index * 10 + (digits.data[i] - '0');
    FLOE_REQUIRE(*index < FLOE_MAX_ARITY, "its index overflows the limit of %d", FLOE_MAX_ARITY);
  }
  return FLOE_OK;
}

static floe_status find_node(const body_importer *self, floe_bytes name, floe_node **node) {
  *node = floe_graph_find(self->nodes.graph, name);
  *node = *node ? *node : floe_map_find(&self->short_names, name);
  FLOE_REQUIRE(*node, "there is no node or argument '%.*s'", FLOE_SHOW(name));
  return FLOE_OK;
}

// Arguments are the first nodes of a fresh body.
static bool is_argument(const floe_node *node) {
  return (size_t)node->id < node->graph->arguments.count;
}

static floe_status parse_reference(const body_importer *self, floe_bytes text, reference *parsed) {
  floe_bytes name;
  *parsed = (reference){.index = FLOE_UNKNOWN};
  bool has_more = take_part(&text, &name);
  FLOE_TRY(find_node(self, name, &parsed->node));
  if (!has_more) {
    return FLOE_OK;
  }
  if (take_part(&text, &parsed->output)) {
    return parse_index(text, &parsed->index);
  }
  if (is_argument(parsed->node)) {
    text = parsed->output;
    parsed->output = (floe_bytes){0};
    return parse_index(text, &parsed->index);
  }
  return FLOE_OK;
}

static bool needs_port(const body_importer *self, const reference *parsed) {
  if (is_argument(parsed->node)) {
    return self->is_generic && (parsed->output.size || parsed->index >= 0);
  }
  return self->is_generic || !parsed->node->opcode->def;
}

static floe_status declare_port(void *context, floe_node *user, floe_bytes text) {
  body_importer *self = context;
  floe_arena *arena = &self->function->module->arena;
  reference parsed;
  (void)user;
  if (text.data[0] == '^' || floe_map_find(&self->port_places, text)) {
    return FLOE_OK;
  }
  FLOE_TRY(parse_reference(self, text, &parsed));
  if (!needs_port(self, &parsed)) {
    return FLOE_OK;
  }
  port_list *ports = &self->ports[parsed.node->id];
  if (is_argument(parsed.node) && ports->count == 0) {
    FLOE_TRY(FLOE_PUSH(arena, ports, (floe_port){"", FLOE_UNKNOWN}));
  }
  int *place;
  floe_port port = {.index = parsed.index};
  FLOE_TRY(FLOE_NEW(self->nodes.scratch, place, 1));
  *place = (int)ports->count;
  FLOE_TRY(floe_import_name(self->nodes.importer, parsed.output, &port.output));
  FLOE_TRY(FLOE_PUSH(arena, ports, port));
  return floe_map_put(self->nodes.scratch, &self->port_places, text, place);
}

static floe_status gather_input(void *context, floe_node *user, floe_bytes text) {
  body_importer *self = context;
  reference parsed;
  if (text.data[0] == '^') {
    floe_bytes name;
    text = floe_bytes_skip(text, 1);
    take_part(&text, &name);
    FLOE_TRY(find_node(self, name, &parsed.node));
    return floe_node_add_control(user, parsed.node);
  }
  FLOE_TRY(parse_reference(self, text, &parsed));
  floe_result_range range = {0, 1};
  if (needs_port(self, &parsed)) {
    range.first = *(const int *)floe_map_find(&self->port_places, text);
  } else if (is_argument(parsed.node)) {
    FLOE_REQUIRE(!parsed.output.size && parsed.index <= 0, "argument '%s' is a single tensor",
                 parsed.node->name);
  } else {
    FLOE_TRY(floe_node_find_port(parsed.node, parsed.output, parsed.index, &range));
    if (range.count > 1) {
      FLOE_TRY(floe_import_count_results(self->nodes.importer, range.count));
    }
  }
  FLOE_REQUIRE(range.first + range.count <= parsed.node->output_count,
               "node '%s' has only %d results", parsed.node->name, parsed.node->output_count);
  for (int i = range.first; i < range.first + range.count; i++) {
    FLOE_TRY(FLOE_PUSH(self->nodes.scratch, &self->operands, &parsed.node->outputs[i]));
  }
  return FLOE_OK;
}

static const char *output_name(const floe_function *function, bool is_control, size_t index) {
  return is_control ? function->control_outputs.items[index]
                    : function->def.outputs.items[index].name;
}

// Sorts the entries of `ret` or of `control_ret` into the order of the signature.
static floe_status read_results(body_importer *self, floe_bytes span, bool is_control) {
  const floe_function *function = self->function;
  const char *noun = is_control ? "control output" : "output";
  uint32_t tag = is_control ? FLOE_PB_FUNCTION_DEF_CONTROL_RET : FLOE_PB_FUNCTION_DEF_RET;
  size_t count = is_control ? function->control_outputs.count : function->def.outputs.count;
  floe_bytes *results = self->results + (is_control ? function->def.outputs.count : 0);
  floe_map places = {0};
  for (size_t i = 0; i < count; i++) {
    floe_bytes name = floe_bytes_of(output_name(function, is_control, i));
    FLOE_REQUIRE(!floe_map_find(&places, name), "two %ss are named '%s'", noun, name.data);
    FLOE_TRY(floe_map_put(self->nodes.scratch, &places, name, &results[i]));
  }
  floe_wire_reader reader = floe_wire_read(span);
  floe_field field;
  while (floe_wire_next_of(&reader, tag, &field)) {
    floe_bytes key;
    floe_bytes value;
    FLOE_TRY(floe_wire_split_entry(field.bytes, &key, &value));
    floe_bytes *place = floe_map_find(&places, key);
    FLOE_REQUIRE(place, "it returns the unknown %s '%.*s'", noun, FLOE_SHOW(key));
    FLOE_REQUIRE(value.size, "%s '%.*s' has an empty result name", noun, FLOE_SHOW(key));
    FLOE_REQUIRE(value.data[0] != '^', "%s '%.*s' cannot be the control edge '%.*s'", noun,
                 FLOE_SHOW(key), FLOE_SHOW(value));
    *place = value;
  }
  for (size_t i = 0; i < count; i++) {
    FLOE_REQUIRE(results[i].size, "the result for %s '%s', at position %zu, is missing", noun,
                 output_name(function, is_control, i), i);
  }
  return FLOE_OK;
}

static floe_status note_short_names(body_importer *self) {
  for (size_t i = 0; i < self->nodes.pending.count; i++) {
    floe_node *node = self->nodes.pending.items[i].node;
    floe_bytes rest = floe_bytes_of(node->name);
    floe_bytes name;
    if (take_part(&rest, &name)) {
      FLOE_REQUIRE(!floe_graph_find(node->graph, name) && !floe_map_find(&self->short_names, name),
                   "two nodes or arguments are named '%.*s'", FLOE_SHOW(name));
      FLOE_TRY(floe_map_put(self->nodes.scratch, &self->short_names, name, node));
    }
  }
  return FLOE_OK;
}

static floe_status declare_ports(body_importer *self) {
  const floe_op_def *def = &self->function->def;
  floe_graph *body = self->nodes.graph;
  FLOE_TRY(FLOE_NEW(self->nodes.scratch, self->ports, (size_t)body->id_limit));
  for (size_t i = 0; i < self->nodes.pending.count; i++) {
    FLOE_TRY(floe_visit_inputs(&self->nodes.pending.items[i], declare_port, self));
  }
  for (size_t i = 0; i < def->outputs.count; i++) {
    FLOE_TRY_IN(declare_port(self, NULL, self->results[i]), "function '%s': output '%s' = '%.*s'",
                def->name, def->outputs.items[i].name, FLOE_SHOW(self->results[i]));
  }
  FLOE_EACH_NODE (node, body) {
    const port_list *ports = &self->ports[node->id];
    // Nodes that came before the first placeholder were given the results of their ops.
    if (self->is_generic && !is_argument(node)) {
      FLOE_TRY(floe_node_resize_outputs(node, 0));
    }
    if (ports->count) {
      node->ports = ports->items;
      FLOE_TRY(floe_node_resize_outputs(node, (int)ports->count));
    }
  }
  return FLOE_OK;
}

static floe_status gather_result(body_importer *self, floe_bytes text) {
  size_t before = self->operands.count;
  FLOE_TRY(gather_input(self, self->nodes.graph->returns, text));
  FLOE_REQUIRE(self->operands.count == before + 1, "that is %zu tensors, not one",
               self->operands.count - before);
  return FLOE_OK;
}

static floe_status gather_results(body_importer *self) {
  const floe_function *function = self->function;
  floe_arg_defs outputs = function->def.outputs;
  for (size_t i = 0; i < outputs.count; i++) {
    FLOE_TRY_IN(gather_result(self, self->results[i]), "output '%s' = '%.*s'",
                outputs.items[i].name, FLOE_SHOW(self->results[i]));
  }
  for (size_t i = 0; i < function->control_outputs.count; i++) {
    floe_bytes name;
    floe_node *node;
    take_part(&self->results[outputs.count + i], &name);
    FLOE_TRY_IN(find_node(self, name, &node), "control output '%s'",
                function->control_outputs.items[i]);
    FLOE_TRY(floe_node_add_control(function->body->returns, node));
  }
  return FLOE_OK;
}

// All that comes before the nodes.
static floe_status start(body_importer *self, floe_repeated_field *nodes) {
  floe_function *function = self->function;
  floe_wire_reader reader = floe_wire_read(function->encoded);
  floe_field field;
  floe_repeated_field results = {0};
  while (floe_wire_next(&reader, &field)) {
    if (field.tag == FLOE_PB_FUNCTION_DEF_NODE_DEF) {
      floe_repeated_field_add(nodes, &field);
    } else if (field.tag == FLOE_PB_FUNCTION_DEF_RET ||
               field.tag == FLOE_PB_FUNCTION_DEF_CONTROL_RET) {
      floe_repeated_field_add(&results, &field);
    }
  }
  FLOE_TRY(floe_wire_finish(&reader));
  FLOE_TRY(FLOE_NEW(self->nodes.scratch, self->results,
                    function->def.outputs.count + function->control_outputs.count));
  FLOE_TRY(read_results(self, results.span, false));
  FLOE_TRY(read_results(self, results.span, true));
  return floe_function_start_body(function);
}

floe_status floe_import_body(floe_importer *importer, floe_function *function) {
  FLOE_SCOPED_ARENA(scratch);
  const char *name = function->def.name;
  body_importer self = {{importer, NULL, &scratch}, function};
  floe_repeated_field nodes = {0};
  FLOE_TRY_IN(start(&self, &nodes), "function '%s'", name);
  self.nodes.graph = function->body;
  FLOE_TRY(floe_import_nodes(&self.nodes, nodes, FLOE_PB_FUNCTION_DEF_NODE_DEF));
  FLOE_TRY_IN(note_short_names(&self), "function '%s'", name);
  self.is_generic = floe_function_is_generic(function);
  if (self.is_generic || self.nodes.has_unknown_op) {
    FLOE_TRY(declare_ports(&self));
  }
  for (size_t i = 0; i < self.nodes.pending.count; i++) {
    const floe_pending_inputs *pending = &self.nodes.pending.items[i];
    FLOE_TRY(floe_visit_inputs(pending, gather_input, &self));
    FLOE_TRY(floe_import_connect(pending->node, &self.operands));
  }
  FLOE_TRY_IN(gather_results(&self), "function '%s'", name);
  return floe_import_connect(function->body->returns, &self.operands);
}
