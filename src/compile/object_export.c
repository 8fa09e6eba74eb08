#include "compile/object_export.h"

#include "compile/outline.h"
#include "convert/saved_model/object_state.h"
#include "convert/saved_model/object_writer.h"

// A function of the library, and the values of the plain graph that it stands for.
typedef struct {
  floe_function *function;
  floe_outline outline;
} trace;

typedef struct {
  floe_module *module;
  const floe_entry_points *entries;
  floe_object_writer *objects;
  floe_map captured; // From a node's name to its object's number.
  floe_map traces;   // From a saved function's name to its trace.
} exporter;

static const floe_endpoint *find_endpoint(floe_endpoints endpoints, const char *key) {
  for (size_t i = 0; i < endpoints.count; i++) {
    if (floe_text_equal(endpoints.items[i].key, key)) {
      return &endpoints.items[i];
    }
  }
  return NULL;
}

static bool names_all(floe_names keys, floe_endpoints endpoints) {
  bool does = keys.count == endpoints.count;
  for (size_t i = 0; does && i < keys.count; i++) {
    does = find_endpoint(endpoints, keys.items[i]) != NULL;
  }
  return does;
}

static const floe_entry_point *find_entry(const floe_entry_points *entries,
                                          const floe_signature *signature) {
  for (size_t i = 0; i < entries->list.count; i++) {
    const floe_entry_point *entry = &entries->list.items[i];
    if (floe_text_equal(entry->signature, signature->key) &&
        names_all(entry->inputs, signature->inputs) &&
        names_all(entry->outputs, signature->outputs)) {
      return entry;
    }
  }
  return NULL;
}

static bool are_plain(floe_endpoints endpoints) {
  bool are = true;
  for (size_t i = 0; i < endpoints.count; i++) {
    are &= endpoints.items[i].form == FLOE_FORM_DENSE && !endpoints.items[i].default_value.size;
  }
  return are;
}

static bool is_worth_exporting(const floe_module *module, const floe_entry_points *entries) {
  bool has_entry = false;
  for (size_t i = 0; i < module->serving.signatures.count; i++) {
    const floe_signature *signature = &module->serving.signatures.items[i];
    if (!are_plain(signature->inputs) || !are_plain(signature->outputs)) {
      return false;
    }
    has_entry |= find_entry(entries, signature) != NULL;
  }
  // A function refers to results by their names, which only an op's definition has.
  FLOE_EACH_NODE (node, module->main) {
    has_entry &= node->opcode->def != NULL;
  }
  return has_entry;
}

// The values of the endpoints with these keys. Without keys, of all of them.
static floe_status list_values(floe_module *module, floe_endpoints endpoints,
                               const floe_names *keys, floe_values *values) {
  for (size_t i = 0; i < endpoints.count; i++) {
    const floe_endpoint *endpoint =
        keys ? find_endpoint(endpoints, keys->items[i]) : &endpoints.items[i];
    floe_value *value;
    FLOE_TRY(floe_graph_value(module->main, endpoint->tensor, &value));
    FLOE_TRY(FLOE_PUSH(&module->arena, values, value));
  }
  return FLOE_OK;
}

// Adds an object for each capture that has none yet.
static floe_status list_captures(exporter *self, floe_values captures,
                                 floe_object_numbers *numbers) {
  floe_arena *arena = &self->module->arena;
  for (size_t i = 0; i < captures.count; i++) {
    const floe_node *node = captures.items[i]->node;
    size_t *number = floe_map_find(&self->captured, floe_bytes_of(node->name));
    if (!number) {
      FLOE_TRY(FLOE_NEW(arena, number, 1));
      FLOE_TRY(floe_map_put(arena, &self->captured, floe_bytes_of(node->name), number));
      int asset = floe_node_asset_index(node);
      *number = asset >= 0 ? floe_write_asset(self->objects, asset)
                           : floe_write_constant(self->objects, node->name);
    }
    FLOE_TRY(FLOE_PUSH(arena, numbers, *number));
  }
  return FLOE_OK;
}

static floe_status describe(exporter *self, const trace *made, floe_written_trace *written) {
  *written = (floe_written_trace){made->function->def.name};
  return list_captures(self, made->outline.captures, &written->captures);
}

// The entry point's trace, which is copied from the first signature that it has.
static floe_status find_trace(exporter *self, const floe_entry_point *entry,
                              const floe_signature *signature, trace **found) {
  floe_module *module = self->module;
  const floe_saved_function *saved = entry->function;
  *found = floe_map_find(&self->traces, floe_bytes_of(saved->name));
  if (*found) {
    return FLOE_OK;
  }
  trace *made;
  floe_written_trace written;
  FLOE_TRY(FLOE_NEW(&module->arena, made, 1));
  FLOE_TRY(list_values(module, signature->inputs, &entry->inputs, &made->outline.inputs));
  FLOE_TRY(list_values(module, signature->outputs, &entry->outputs, &made->outline.outputs));
  FLOE_TRY(floe_outline_function(module, "frozen_function", &made->outline, &made->function));
  FLOE_TRY(describe(self, made, &written));
  floe_write_function(self->objects, &self->entries->graph, saved, &written);
  *found = made;
  return floe_map_put(&module->arena, &self->traces, floe_bytes_of(saved->name), made);
}

// Makes the body of `wrapper` call `inner`, with the tensors in the entry point's order.
static floe_status wrap(const floe_entry_point *entry, const floe_signature *signature,
                        const trace *inner, floe_function *wrapper) {
  FLOE_SCOPED_ARENA(scratch);
  floe_graph *body = wrapper->body;
  floe_values arguments = {0};
  for (size_t i = 0; i < body->arguments.count; i++) {
    size_t index = i;
    if (i < entry->inputs.count) {
      index = (size_t)(find_endpoint(signature->inputs, entry->inputs.items[i]) -
                       signature->inputs.items);
    }
    FLOE_TRY(FLOE_PUSH(&scratch, &arguments, body->arguments.items[index]->outputs));
  }
  floe_node *call;
  FLOE_TRY(floe_build_call(body, "call", inner->function, arguments, (floe_values){0}, &call));
  for (size_t i = 0; i < entry->outputs.count; i++) {
    const floe_endpoint *output = find_endpoint(signature->outputs, entry->outputs.items[i]);
    floe_use_set(&body->returns->inputs[output - signature->outputs.items], &call->outputs[i]);
  }
  return FLOE_OK;
}

static floe_status export_signature(exporter *self, const floe_signature *signature) {
  floe_module *module = self->module;
  const floe_entry_point *entry = find_entry(self->entries, signature);
  trace made = {0};
  FLOE_TRY(list_values(module, signature->inputs, NULL, &made.outline.inputs));
  FLOE_TRY(list_values(module, signature->outputs, NULL, &made.outline.outputs));
  if (entry) {
    trace *inner;
    FLOE_TRY(find_trace(self, entry, signature, &inner));
    made.outline.captures = inner->outline.captures;
    FLOE_TRY(floe_function_like(module, "frozen_signature", &made.outline, &made.function));
    FLOE_TRY(wrap(entry, signature, inner, made.function));
  } else {
    FLOE_TRY(floe_outline_function(module, "frozen_signature", &made.outline, &made.function));
  }
  floe_written_trace written;
  FLOE_TRY(describe(self, &made, &written));
  floe_write_signature(self->objects, signature, &written);
  return FLOE_OK;
}

static floe_value *first_handle(const floe_graph *graph) {
  FLOE_EACH_NODE (node, graph) {
    if (node->output_count && node->outputs[0].dtype == FLOE_RESOURCE) {
      return node->outputs;
    }
  }
  return NULL;
}

// The loader runs an initializer only as a part of a resource. Any one of them serves.
static floe_status export_initializer(exporter *self) {
  floe_module *module = self->module;
  floe_value *handle = first_handle(module->main);
  if (!module->serving.initializers.count || !handle) {
    return FLOE_OK;
  }
  trace creator = {.outline.outputs = {&handle, 1}};
  trace initializer = {0};
  floe_written_trace written[2];
  FLOE_TRY(floe_graph_node(module->main, module->serving.initializers.items[0],
                           &initializer.outline.target));
  FLOE_TRY(floe_outline_function(module, "frozen_resource", &creator.outline, &creator.function));
  FLOE_TRY(floe_outline_function(module, "frozen_initializer", &initializer.outline,
                                 &initializer.function));
  FLOE_TRY(describe(self, &creator, &written[0]));
  FLOE_TRY(describe(self, &initializer, &written[1]));
  floe_write_resource(self->objects, &written[0], &written[1]);
  return FLOE_OK;
}

// Unless this attribute is set, the loader gives each function a table of its own.
static floe_status share_tables(floe_module *module) {
  for (size_t i = 0; i < module->functions.count; i++) {
    const floe_graph *body = module->functions.items[i]->body;
    FLOE_EACH_NODE (node, body) {
      const floe_attr_value *name = floe_node_is(node, "HashTableV2")
                                        ? floe_node_attr_of(node, "shared_name", FLOE_ATTR_STRING)
                                        : NULL;
      if (name && name->string.size) {
        FLOE_TRY(floe_node_set_attr(node, "use_node_name_sharing", floe_attr_bool(true)));
      }
    }
  }
  return FLOE_OK;
}

// The checkpoint's own object graph, which has a root and nothing else.
static floe_status list_checkpoint(floe_arena *arena, floe_checkpoint_items *items) {
  static const char root_only[] = {FLOE_PB_TRACKABLE_OBJECT_GRAPH_NODES, 0};
  floe_checkpoint_item item = {.name = FLOE_OBJECT_GRAPH_KEY};
  FLOE_TRY(floe_tensor_from(FLOE_STRING, FLOE_SCALAR, &(floe_bytes){root_only, sizeof root_only},
                            &item.tensor));
  FLOE_TRY(floe_arena_own(arena, item.tensor, floe_tensor_disown));
  return FLOE_PUSH(arena, items, item);
}

floe_status floe_export_objects(floe_module *module, const floe_entry_points *entries,
                                floe_checkpoint_items *items) {
  if (!is_worth_exporting(module, entries)) {
    return FLOE_OK;
  }
  FLOE_SCOPED_OBJECT_WRITER(objects);
  exporter self = {module, entries, &objects};
  for (size_t i = 0; i < module->serving.signatures.count; i++) {
    FLOE_TRY(export_signature(&self, &module->serving.signatures.items[i]));
  }
  FLOE_TRY(export_initializer(&self));
  FLOE_TRY(share_tables(module));
  FLOE_TRY(floe_object_writer_finish(&objects, &module->arena, &module->serving.other_fields));
  return list_checkpoint(&module->arena, items);
}
