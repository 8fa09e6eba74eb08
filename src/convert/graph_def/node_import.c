#include "convert/graph_def/node_import.h"

#include "convert/graph_def/attr_import.h"
#include "ir/verify.h"

typedef struct {
  floe_bytes name;
  floe_bytes op;
  floe_bytes device;
  floe_repeated_field inputs;
  floe_repeated_field attrs;
  bool has_empty_input;
  bool has_details;
} node_fields;

static floe_status split_node(const floe_importer *importer, floe_bytes message,
                              node_fields *fields) {
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  while (floe_wire_next(&reader, &field)) {
    switch (field.tag) {
    case FLOE_PB_NODE_DEF_NAME:
      fields->name = field.bytes;
      break;
    case FLOE_PB_NODE_DEF_OP:
      fields->op = field.bytes;
      break;
    case FLOE_PB_NODE_DEF_INPUT:
      floe_repeated_field_add(&fields->inputs, &field);
      fields->has_empty_input |= field.bytes.size == 0;
      break;
    case FLOE_PB_NODE_DEF_DEVICE:
      fields->device = field.bytes;
      break;
    case FLOE_PB_NODE_DEF_ATTR:
      floe_repeated_field_add(&fields->attrs, &field);
      break;
    case FLOE_PB_NODE_DEF_EXPERIMENTAL_DEBUG_INFO:
    case FLOE_PB_NODE_DEF_EXPERIMENTAL_TYPE:
      fields->has_details |= !importer->for_execution;
      break;
    default:
      fields->has_details = true;
    }
  }
  return floe_wire_finish(&reader);
}

// The name, the op, the inputs, the device and the attributes, which are the first five fields.
static bool is_decoded_field(uint32_t tag) {
  return floe_tag_type(tag) == FLOE_WIRE_BYTES && tag <= FLOE_PB_NODE_DEF_ATTR;
}

static floe_status import_details(floe_importer *importer, floe_bytes message, floe_node *node) {
  FLOE_SCOPED_BUFFER(others);
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  floe_node_details *details;
  FLOE_TRY(FLOE_NEW(&importer->module->arena, details, 1));
  node->details = details;
  while (floe_wire_next(&reader, &field)) {

    bool is_note = field.tag == FLOE_PB_NODE_DEF_EXPERIMENTAL_DEBUG_INFO ||
                   field.tag == FLOE_PB_NODE_DEF_EXPERIMENTAL_TYPE;
    if (is_decoded_field(field.tag) || (is_note && importer->for_execution)) {
      continue;
    }
    if (field.tag == FLOE_PB_NODE_DEF_EXPERIMENTAL_TYPE) {
      details->full_type = field.bytes;
    } else {
      floe_import_keep_unknown(&others, &field);
    }
  }
  return floe_import_finish(importer, &reader, &others, &details->unknown_fields);
}

floe_status floe_import_count_results(floe_importer *importer, int count) {
  size_t limit = (size_t)FLOE_MAX_ARITY * 4 + importer->mapping->bytes.size;
  importer->result_count += (size_t)count;
  return importer->result_count <= limit
             ? FLOE_OK
             : floe_fail(FLOE_LIMIT, "the nodes have more results than the limit of %zu", limit);
}

static floe_status fill_node(floe_node_importer *self, floe_bytes message,
                             const node_fields *fields, floe_node *node) {
  floe_importer *importer = self->importer;
  floe_function *function = self->graph->function;
  bool is_generic = false;
  FLOE_REQUIRE(!fields->has_empty_input, "it has an empty input");
  FLOE_TRY(floe_import_node_attrs(importer, fields->attrs, node, &is_generic));
  if (fields->device.size && !importer->for_execution) {
    FLOE_TRY(floe_import_name(importer, fields->device, &node->device));
  }
  if (fields->has_details) {
    FLOE_TRY(import_details(importer, message, node));
  }
  self->has_unknown_op |= !node->opcode->def;
  if (function) {
    function->uses_placeholders |= is_generic;
  }
  if (!function || !floe_function_is_generic(function)) {
    FLOE_TRY(floe_node_retype(node));
  }
  return floe_import_count_results(importer, node->output_count);
}

static floe_status add_node(floe_node_importer *self, floe_bytes message, node_fields *fields,
                            floe_node **node) {
  const char *name;
  floe_opcode *opcode;
  FLOE_TRY(split_node(self->importer, message, fields));
  FLOE_TRY(floe_import_name(self->importer, fields->name, &name));
  FLOE_REQUIRE(*name || self->graph->function, "node %zu has no name", self->graph->node_count);
  FLOE_REQUIRE(fields->op.size, "node '%s' has an empty op type", name);
  FLOE_REQUIRE(!floe_op_is_reserved(fields->op) && !memchr(fields->op.data, '\0', fields->op.size),
               "node '%s' has the invalid op type '%.*s'", name, FLOE_SHOW(fields->op));
  FLOE_TRY(floe_module_opcode(self->importer->module, fields->op, &opcode));
  return floe_graph_add(self->graph, name, opcode, node);
}

floe_status floe_import_nodes(floe_node_importer *self, floe_repeated_field repeated,
                              uint32_t tag) {
  floe_graph *graph = self->graph;
  floe_wire_reader reader = floe_wire_read(repeated.span);
  floe_field field;
  FLOE_TRY(
      floe_map_reserve(&graph->module->arena, &graph->names, graph->node_count + repeated.count));
  FLOE_TRY(FLOE_RESERVE(self->scratch, self->pending.items, repeated.count));
  self->pending.capacity = repeated.count;
  while (floe_wire_next_of(&reader, tag, &field)) {
    node_fields fields = {0};
    floe_node *node;
    floe_bytes next = floe_wire_first(reader.rest, tag);
    floe_map_prefetch(&graph->names, floe_wire_first(next, FLOE_PB_NODE_DEF_NAME));
    floe_status status = add_node(self, field.bytes, &fields, &node);
    if (status) {
      return graph->function ? floe_annotate(status, "function '%s'", graph->function->def.name)
                             : status;
    }
    FLOE_TRY_AT(node, fill_node(self, field.bytes, &fields, node));
    floe_pending_inputs *pending = &self->pending.items[self->pending.count];
    bool is_done = false;
    *pending = (floe_pending_inputs){node, fields.inputs.span};
    if (self->connect_early) {
      FLOE_TRY(self->connect_early(self, pending, &is_done));
    }
    self->pending.count += !is_done;
  }
  return FLOE_OK;
}

floe_status floe_import_connect(floe_node *node, floe_values *operands) {
  if (operands->count > FLOE_MAX_ARITY) {
    return floe_node_blame(
        node, floe_fail(FLOE_LIMIT, "it has more than the limit of %d inputs", FLOE_MAX_ARITY));
  }
  FLOE_TRY(floe_node_set_inputs(node, operands->items, (int)operands->count));
  operands->count = 0;
  return floe_node_verify(node);
}
