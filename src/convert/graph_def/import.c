#include "convert/graph_def/import.h"

#include "convert/graph_def/function_import.h"
#include "convert/graph_def/node_import.h"
#include "convert/graph_def/op_def_import.h"

typedef struct {
  floe_node_importer nodes;
  floe_values operands;
  int *result_counts; // By id: how many results of a node of an unknown op are read.
} graph_importer;

// Takes "node", "node:2" or "^node" apart.
static floe_bytes split_input(floe_bytes input, int *index) {
  *index = FLOE_CONTROL;
  return input.data[0] == '^' ? floe_bytes_skip(input, 1) : floe_split_tensor_name(input, index);
}

static floe_status find_source(const graph_importer *self, floe_bytes input, floe_node **source,
                               int *index) {
  floe_bytes name = split_input(input, index);
  *source = floe_graph_find(self->nodes.graph, name);
  FLOE_REQUIRE(*source, "there is no node '%.*s'", FLOE_SHOW(name));
  return FLOE_OK;
}

static floe_status count_result(void *context, floe_node *node, floe_bytes input) {
  graph_importer *self = context;
  floe_node *source;
  int index;
  (void)node;
  FLOE_TRY(find_source(self, input, &source, &index));
  FLOE_REQUIRE(index < FLOE_MAX_ARITY, "its index is past the limit of %d", FLOE_MAX_ARITY);
  self->result_counts[source->id] = FLOE_MAX(self->result_counts[source->id], index + 1);
  return FLOE_OK;
}

// An unknown op has no signature, so its node gets as many results as its readers name.
static floe_status size_unknown_ops(graph_importer *self) {
  floe_node_importer *nodes = &self->nodes;
  FLOE_TRY(FLOE_NEW(nodes->scratch, self->result_counts, (size_t)nodes->graph->id_limit));
  for (size_t i = 0; i < nodes->pending.count; i++) {
    FLOE_TRY(floe_visit_inputs(&nodes->pending.items[i], count_result, self));
  }
  FLOE_EACH_NODE (node, nodes->graph) {
    if (!node->opcode->def) {
      FLOE_TRY(floe_import_count_results(nodes->importer, self->result_counts[node->id]));
      FLOE_TRY(floe_node_resize_outputs(node, self->result_counts[node->id]));
    }
  }
  return FLOE_OK;
}

static floe_status add_edge(graph_importer *self, floe_node *node, floe_node *source, int index) {
  return index == FLOE_CONTROL
             ? floe_node_add_control(node, source)
             : FLOE_PUSH(self->nodes.scratch, &self->operands, &source->outputs[index]);
}

static floe_status connect_early(floe_node_importer *nodes, const floe_pending_inputs *pending,
                                 bool *is_done) {
  graph_importer *self = (graph_importer *)nodes;
  floe_wire_reader reader = floe_wire_read(pending->span);
  floe_field field;
  while (floe_wire_next_of(&reader, FLOE_PB_NODE_DEF_INPUT, &field)) {
    int index;
    floe_node *source = floe_graph_find(nodes->graph, split_input(field.bytes, &index));
    if (!source || index >= source->output_count) {
      floe_node_disconnect(pending->node);
      self->operands.count = 0;
      return FLOE_OK;
    }
    FLOE_TRY(add_edge(self, pending->node, source, index));
  }
  *is_done = true;
  return floe_import_connect(pending->node, &self->operands);
}

static floe_status gather_input(void *context, floe_node *node, floe_bytes input) {
  graph_importer *self = context;
  floe_node *source;
  int index;
  FLOE_TRY(find_source(self, input, &source, &index));
  FLOE_REQUIRE(index < source->output_count, "node '%s' (%s) has only %d results", source->name,
               floe_node_op(source), source->output_count);
  return add_edge(self, node, source, index);
}

static floe_status import_main(floe_importer *importer, floe_repeated_field repeated) {
  FLOE_SCOPED_ARENA(scratch);
  graph_importer self = {
      {importer, importer->module->main, &scratch, .connect_early = connect_early}};
  FLOE_TRY(floe_import_nodes(&self.nodes, repeated, FLOE_PB_GRAPH_DEF_NODE));
  if (self.nodes.has_unknown_op) {
    FLOE_TRY(size_unknown_ops(&self));
  }
  for (size_t i = 0; i < self.nodes.pending.count; i++) {
    const floe_pending_inputs *pending = &self.nodes.pending.items[i];
    FLOE_TRY(floe_visit_inputs(pending, gather_input, &self));
    FLOE_TRY(floe_import_connect(pending->node, &self.operands));
  }
  return FLOE_OK;
}

static floe_status import_versions(floe_module *module, floe_bytes message) {
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  while (floe_wire_next(&reader, &field)) {
    if (field.tag == FLOE_PB_VERSION_DEF_PRODUCER) {
      module->producer = (int32_t)field.value;
    } else if (field.tag == FLOE_PB_VERSION_DEF_MIN_CONSUMER) {
      module->min_consumer = (int32_t)field.value;
    } else if (field.tag == FLOE_PB_VERSION_DEF_BAD_CONSUMERS ||
               field.tag == FLOE_PB_VERSION_DEF_BAD_CONSUMERS_PACKED) {
      while (floe_wire_next_scalar(&reader, &field, FLOE_WIRE_VARINT)) {
        FLOE_TRY(FLOE_PUSH(&module->arena, &module->bad_consumers, (int32_t)field.value));
      }
    }
  }
  return floe_wire_finish(&reader);
}

static floe_status import_gradient(floe_importer *importer, floe_bytes message) {
  floe_module *module = importer->module;
  floe_gradient gradient;
  floe_field field;
  FLOE_TRY(floe_wire_find(message, FLOE_PB_GRADIENT_DEF_FUNCTION_NAME, &field));
  FLOE_TRY(floe_import_name(importer, field.bytes, &gradient.function));
  FLOE_TRY(floe_wire_find(message, FLOE_PB_GRADIENT_DEF_GRADIENT_FUNC, &field));
  FLOE_TRY(floe_import_name(importer, field.bytes, &gradient.gradient));
  return FLOE_PUSH(&module->arena, &module->gradients, gradient);
}

static floe_status import_library(floe_importer *importer, floe_bytes message,
                                  floe_buffer *others) {
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  while (floe_wire_next(&reader, &field)) {
    if (field.tag == FLOE_PB_FUNCTION_DEF_LIBRARY_FUNCTION) {
      FLOE_TRY(floe_import_function(importer, field.bytes));
    } else if (field.tag == FLOE_PB_FUNCTION_DEF_LIBRARY_GRADIENT) {
      FLOE_TRY(import_gradient(importer, field.bytes));
    } else {
      floe_import_keep_unknown(others, &field);
    }
  }
  return floe_wire_finish(&reader);
}

static floe_status import_graph(floe_importer *importer, floe_bytes message, floe_bytes op_list) {
  FLOE_SCOPED_BUFFER(others);
  FLOE_SCOPED_BUFFER(library_others);
  floe_module *module = importer->module;
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  floe_repeated_field nodes = {0};
  while (floe_wire_next(&reader, &field)) {
    if (field.tag == FLOE_PB_GRAPH_DEF_NODE) {
      floe_repeated_field_add(&nodes, &field);
      // Where a node starts is known only once the last one's size is read, so the processor cannot
      // fetch ahead by itself.
      __builtin_prefetch(reader.rest.data + FLOE_MIN(reader.rest.size, 1024));
      __builtin_prefetch(reader.rest.data + FLOE_MIN(reader.rest.size, 1024 + 64));
      __builtin_prefetch(reader.rest.data + FLOE_MIN(reader.rest.size, 1024 + 128));
    } else if (field.tag == FLOE_PB_GRAPH_DEF_LIBRARY) {
      FLOE_TRY(import_library(importer, field.bytes, &library_others));
    } else if (field.tag == FLOE_PB_GRAPH_DEF_VERSIONS) {
      FLOE_TRY(import_versions(module, field.bytes));
    } else if (field.tag != FLOE_PB_GRAPH_DEF_DEBUG_INFO || !importer->for_execution) {
      floe_import_keep_unknown(&others, &field);
    }
  }
  FLOE_TRY(floe_import_finish(importer, &reader, &others, &module->unknown_graph_fields));
  FLOE_TRY(floe_import_finish(importer, &reader, &library_others, &module->unknown_library_fields));
  FLOE_TRY(floe_import_declare_ops(importer, op_list));
  return import_main(importer, nodes);
}

static floe_status fill_module(floe_mapping *mapping, floe_bytes graph_def,
                               const floe_import_options *options, floe_module *module) {
  floe_importer *importer;
  module->registered_ops = options->registered_ops;
  FLOE_TRY(floe_arena_own(&module->arena, floe_object_retain(mapping), floe_object_release));
  FLOE_TRY(FLOE_NEW(&module->arena, importer, 1));
  *importer = (floe_importer){floe_function_def_loader, module, mapping, options->for_execution};
  return import_graph(importer, graph_def, options->op_list);
}

floe_status floe_import_graph_def(floe_mapping *mapping, floe_bytes graph_def,
                                  const floe_import_options *options, floe_module **module) {
  floe_module *created;
  FLOE_TRY(floe_module_create(&created));
  floe_status status = fill_module(mapping, graph_def, options, created);
  if (status) {
    floe_module_destroy(created);
    return status;
  }
  *module = created;
  return FLOE_OK;
}
