#include "convert/saved_model/object_state.h"

#include "formats/tensor_proto.h"
#include "ir/instantiate.h"
#include "ir/verify.h"

#define ATTRIBUTES FLOE_PB_TRACKABLE_OBJECT_GRAPH_TRACKABLE_OBJECT_ATTRIBUTES
#define CHECKPOINT_KEY                                                                             \
  FLOE_PB_TRACKABLE_OBJECT_GRAPH_TRACKABLE_OBJECT_SERIALIZED_TENSOR_CHECKPOINT_KEY

// Pairs the children of an object with those of its partner in the checkpoint, by their names.
static floe_status pair_children(floe_object_builder *self, size_t object, size_t *queue,
                                 size_t *queued) {
  FLOE_SCOPED_ARENA(scratch);
  floe_map stored_by_name = {0};
  floe_child child;
  floe_wire_reader stored = floe_object_children(&self->stored, self->stored_objects[object]);
  while (floe_object_next_child(&stored, &child)) {
    if (child.name.size && child.object < self->stored.objects.count) {
      FLOE_TRY(floe_map_put(&scratch, &stored_by_name, child.name,
                            &self->stored.objects.items[child.object]));
    }
  }
  floe_wire_reader children = floe_object_children(self->graph, object);
  while (floe_object_next_child(&children, &child)) {
    const floe_bytes *partner = child.name.size ? floe_map_find(&stored_by_name, child.name) : NULL;
    if (partner && child.object < self->graph->objects.count &&
        self->stored_objects[child.object] == FLOE_NO_OBJECT) {
      self->stored_objects[child.object] = (size_t)(partner - self->stored.objects.items);
      queue[(*queued)++] = child.object;
    }
  }
  return FLOE_OK;
}

static floe_status pair_with_checkpoint(floe_object_builder *self) {
  floe_tensor *text;
  FLOE_TRY(floe_checkpoint_read(self->checkpoint, floe_bytes_of(FLOE_OBJECT_GRAPH_KEY),
                                (floe_bytes){0}, &text));
  FLOE_TRY(floe_arena_own(self->arena, text, floe_tensor_disown));
  FLOE_REQUIRE(text->dtype == FLOE_STRING && text->count == 1,
               "the checkpoint's object graph is no string");
  FLOE_TRY(floe_object_graph_read(self->arena, *(const floe_bytes *)text->data, &self->stored));
  size_t *queue;
  size_t queued = 0;
  FLOE_TRY(FLOE_NEW(self->arena, queue, self->graph->objects.count));
  self->stored_objects[FLOE_ROOT_OBJECT] = FLOE_ROOT_OBJECT;
  queue[queued++] = FLOE_ROOT_OBJECT;
  for (size_t i = 0; i < queued; i++) {
    FLOE_TRY(pair_children(self, queue[i], queue, &queued));
  }
  return FLOE_OK;
}

// `shape` is that of a scalar, or of one string.
static floe_status build_text(const floe_node *neighbour, const char *role, const floe_shape *shape,
                              floe_bytes text, floe_node **node) {
  FLOE_SCOPED_TENSOR(tensor);
  FLOE_TRY(floe_tensor_from(FLOE_STRING, shape, &text, &tensor));
  return floe_build_constant_beside(neighbour, role, tensor, node);
}

floe_status floe_object_builder_open(floe_object_builder *self, floe_module *module,
                                     const floe_object_graph *graph, floe_checkpoint *checkpoint,
                                     floe_arena *arena) {
  *self = (floe_object_builder){module, arena, graph, checkpoint};
  FLOE_TRY(FLOE_NEW(arena, self->values, graph->objects.count));
  FLOE_TRY(FLOE_NEW(arena, self->stored_objects, graph->objects.count));
  for (size_t i = 0; i < graph->objects.count; i++) {
    self->stored_objects[i] = FLOE_NO_OBJECT;
  }
  if (graph->objects.count && checkpoint &&
      floe_checkpoint_has(checkpoint, floe_bytes_of(FLOE_OBJECT_GRAPH_KEY))) {
    FLOE_TRY(pair_with_checkpoint(self));
  }
  FLOE_TRY(floe_build(module->main, "restore_objects", &(floe_node_spec){"NoOp"}, &self->restore));
  FLOE_TRY(
      floe_build(module->main, "initialize_objects", &(floe_node_spec){"NoOp"}, &self->initialize));
  return build_text(self->restore, "prefix", FLOE_SCALAR, floe_bytes_of(""), &self->prefix);
}

void floe_object_builder_finish(floe_object_builder *self) {
  floe_serving *serving = &self->module->serving;
  serving->saver = (floe_saver){self->prefix->name, "", self->restore->name};
  serving->initializers = (floe_names){&self->initialize->name, 1, 1};
}

static floe_status read_checkpoint(floe_object_builder *self, const floe_node *owner,
                                   floe_bytes key, floe_value **value) {
  floe_checkpoint_entry entry;
  floe_attr_value *type;
  floe_node *keys;
  floe_node *slices;
  floe_node *read;
  FLOE_TRY(floe_checkpoint_describe_key(self->checkpoint, key, &entry));
  FLOE_TRY(FLOE_NEW(&self->module->arena, type, 1));
  *type = floe_attr_type(entry.dtype);
  FLOE_TRY(build_text(owner, "key", FLOE_SHAPE(1), key, &keys));
  FLOE_TRY(build_text(owner, "slice", FLOE_SHAPE(1), floe_bytes_of(""), &slices));
  floe_node_spec spec = {"RestoreV2",
                         FLOE_INPUTS(self->prefix->outputs, keys->outputs, slices->outputs),
                         FLOE_ATTRS({"dtypes", floe_attr_list(type, 1)})};
  FLOE_TRY(floe_build_beside(owner, "read", &spec, &read));
  *value = read->outputs;
  return FLOE_OK;
}

// The key of the first thing that the checkpoint holds of an object, or nothing.
static floe_bytes first_key(const floe_object_builder *self, size_t object) {
  return floe_wire_first(floe_object_as(&self->stored, self->stored_objects[object], ATTRIBUTES),
                         CHECKPOINT_KEY);
}

static floe_status add_restore_step(floe_object_builder *self, const floe_node *owner,
                                    const floe_node_spec *spec) {
  floe_node *step;
  FLOE_TRY(floe_build_beside(owner, "restore", spec, &step));
  return floe_node_add_control(self->restore, step);
}

static floe_status build_variable(floe_object_builder *self, size_t object, floe_bytes saved,
                                  floe_value **handle) {
  floe_arena *arena = &self->module->arena;
  floe_graph *graph = self->module->main;
  floe_bytes given = floe_wire_first(saved, FLOE_PB_SAVED_VARIABLE_NAME);
  uint64_t dtype = floe_object_number(saved, FLOE_PB_SAVED_VARIABLE_DTYPE);
  FLOE_REQUIRE(dtype < FLOE_REFERENCE, "it has no valid type");
  floe_shape shape;
  floe_attr_value declared;
  const char *name;
  FLOE_TRY(floe_shape_proto_read(floe_wire_first(saved, FLOE_PB_SAVED_VARIABLE_SHAPE), &shape));
  FLOE_TRY(floe_attr_shape(arena, &shape, &declared));
  FLOE_TRY(floe_arena_text(arena, given.size ? given : floe_bytes_of("Variable"), &name));
  // The plain graph's node for this variable is no longer used, and gives up its name.
  floe_node *old = floe_graph_find(graph, floe_bytes_of(name));
  if (old && old->id < self->restore->id && floe_node_is(old, "VarHandleOp")) {
    const char *aside;
    FLOE_TRY(floe_arena_printf(arena, &aside, "unused/%s", name));
    FLOE_TRY(floe_graph_fresh_name(graph, aside, &aside));
    FLOE_TRY(floe_node_rename(old, aside));
  }
  floe_node *node;
  floe_attr_value type = floe_attr_type((floe_dtype)dtype);
  floe_node_spec spec = {"VarHandleOp", .attrs = FLOE_ATTRS({"dtype", type}, {"shape", declared})};
  FLOE_TRY(floe_build(graph, name, &spec, &node));
  *handle = node->outputs;
  floe_bytes key = first_key(self, object);
  if (!key.size) {
    return FLOE_OK;
  }
  floe_value *value;
  FLOE_TRY(read_checkpoint(self, node, key, &value));
  FLOE_REQUIRE(value->dtype == type.dtype, "variable '%s' is %s, but the checkpoint's is %s", name,
               floe_dtype_name(type.dtype), floe_dtype_name(value->dtype));
  return add_restore_step(self, node,
                          &(floe_node_spec){"AssignVariableOp", FLOE_INPUTS(*handle, value),
                                            FLOE_ATTRS({"dtype", type})});
}

// A table that changes is stored as its keys and its values, under one key with two endings.
static floe_status restore_table(floe_object_builder *self, floe_bytes key, floe_value *handle) {
  static const char *const endings[] = {"-keys", "-values"};
  for (size_t i = 0; i < FLOE_COUNT(endings); i++) {
    key.size -= floe_bytes_ends_with(key, endings[i]) ? strlen(endings[i]) : 0;
  }
  floe_value *parts[2];
  for (size_t i = 0; i < FLOE_COUNT(endings); i++) {
    const char *part;
    FLOE_TRY(floe_arena_printf(self->arena, &part, "%.*s%s", (int)key.size, key.data, endings[i]));
    if (!floe_checkpoint_has(self->checkpoint, floe_bytes_of(part))) {
      return floe_fail(
          FLOE_UNSUPPORTED,
          "the checkpoint holds '%.*s' of it, and floe restores only variables and tables",
          FLOE_SHOW(key));
    }
    FLOE_TRY(read_checkpoint(self, handle->node, floe_bytes_of(part), &parts[i]));
  }
  floe_attrs types = FLOE_ATTRS({"Tin", floe_attr_type(parts[0]->dtype)},
                                {"Tout", floe_attr_type(parts[1]->dtype)});
  return add_restore_step(
      self, handle->node,
      &(floe_node_spec){"LookupTableImportV2", FLOE_INPUTS(handle, parts[0], parts[1]), types});
}

// Python calls a resource's creator once and keeps the handle. A graph runs it each time, so the
// resource needs a name by which to be found again, and one that no other object has.
static floe_status name_resources(floe_function *creator, size_t object) {
  static const char *const named_forms[][2] = {
      {"AnonymousHashTable", "HashTableV2"},
      {"AnonymousMutableHashTable", "MutableHashTableV2"},
      {"AnonymousMutableHashTableOfTensors", "MutableHashTableOfTensorsV2"},
      {"AnonymousMutableDenseHashTable", "MutableDenseHashTableV2"},
  };
  FLOE_EACH_NODE (node, creator->body) {
    for (size_t i = 0; i < FLOE_COUNT(named_forms); i++) {
      if (floe_node_is(node, named_forms[i][0])) {
        FLOE_TRY(floe_node_set_op(node, named_forms[i][1]));
      }
    }
    if (floe_node_attr_of(node, "shared_name", FLOE_ATTR_STRING)) {
      const char *name;
      FLOE_TRY(floe_arena_printf(&creator->module->arena, &name, "%s_of_object_%zu", node->name,
                                 object));
      FLOE_TRY(floe_node_set_attr(node, "shared_name", floe_attr_string(name)));
    }
  }
  return FLOE_OK;
}

// Calls one of a resource's own functions, which take only what they capture. NULL if it has none.
static floe_status call_method(floe_object_builder *self, size_t object, const char *method,
                               bool creates, floe_node **call) {
  floe_bytes found =
      floe_object_first_trace(self->graph, floe_object_child(self->graph, object, method));
  *call = NULL;
  if (!found.size) {
    return FLOE_OK;
  }
  const char *trace;
  floe_function *function;
  floe_values captures;
  FLOE_TRY(floe_arena_text(self->arena, found, &trace));
  FLOE_TRY(floe_module_function(self->module, trace, &function));
  FLOE_TRY(floe_object_builder_captures(self, trace, &captures));
  if (creates) {
    FLOE_TRY(floe_module_charge(self->module, function));
    FLOE_TRY(floe_function_instantiate(self->module, function, (floe_attrs){0}, &function));
    FLOE_TRY(name_resources(function, object));
  }
  return floe_build_call(self->module->main, creates ? "resource" : "initializer", function,
                         (floe_values){0}, captures, call);
}

static floe_status build_resource(floe_object_builder *self, size_t object) {
  floe_node *creation;
  FLOE_TRY(call_method(self, object, "_create_resource", true, &creation));
  FLOE_REQUIRE(creation && creation->output_count, "nothing creates this resource");
  // Its initializer captures the resource itself.
  self->values[object] = creation->outputs;
  floe_bytes key = first_key(self, object);
  if (key.size) {
    FLOE_TRY(restore_table(self, key, creation->outputs));
  }
  floe_node *initializer;
  FLOE_TRY(call_method(self, object, "_initialize", false, &initializer));
  if (!initializer) {
    return FLOE_OK;
  }
  // Those of the resources that it captures were added first, and run first.
  if (self->initialize->control_count) {
    FLOE_TRY(floe_node_add_control(initializer, floe_node_control(self->initialize, 0)));
    floe_node_remove_control(self->initialize, 0);
  }
  return floe_node_add_control(self->initialize, initializer);
}

static floe_status build_object(floe_object_builder *self, size_t object) {
  floe_graph *main_graph = self->module->main;
  floe_bytes variable = floe_object_as(self->graph, object, FLOE_PB_SAVED_OBJECT_VARIABLE);
  floe_bytes constant = floe_object_as(self->graph, object, FLOE_PB_SAVED_OBJECT_CONSTANT);
  floe_bytes asset = floe_object_as(self->graph, object, FLOE_PB_SAVED_OBJECT_ASSET);
  if (variable.data) {
    return build_variable(self, object, variable, &self->values[object]);
  }
  if (constant.data) {
    const char *name;
    FLOE_TRY(floe_arena_text(self->arena,
                             floe_wire_first(constant, FLOE_PB_SAVED_CONSTANT_OPERATION), &name));
    return floe_graph_value(main_graph, name, &self->values[object]);
  }
  if (asset.data) {
    const floe_serving *serving = &self->module->serving;
    uint64_t index = floe_object_number(asset, FLOE_PB_SAVED_ASSET_ASSET_FILE_DEF_INDEX);
    FLOE_REQUIRE(index < serving->assets.count, "the model has no asset %" PRIu64, index);
    return floe_graph_value(main_graph, serving->assets.items[index].tensor, &self->values[object]);
  }
  if (floe_object_as(self->graph, object, FLOE_PB_SAVED_OBJECT_RESOURCE).data) {
    return build_resource(self, object);
  }
  return floe_fail(FLOE_UNSUPPORTED, "it is no variable, resource, constant or asset");
}

static floe_status value_of(floe_object_builder *self, uint64_t object, floe_value **value) {
  FLOE_REQUIRE(object < self->graph->objects.count, "there is no object %" PRIu64, object);
  if (!self->values[object]) {
    if (++self->depth > FLOE_MAX_NESTING) {
      return floe_fail(FLOE_LIMIT, "resources are made of others deeper than the limit of %d",
                       FLOE_MAX_NESTING);
    }
    floe_status status = build_object(self, object);
    if (status) {
      return self->depth-- == 1 ? floe_annotate(status, "object %" PRIu64, object) : status;
    }
    self->depth--;
  }
  *value = self->values[object];
  return FLOE_OK;
}

floe_status floe_object_builder_captures(floe_object_builder *self, const char *trace,
                                         floe_values *captures) {
  *captures = (floe_values){0};
  floe_wire_reader reader =
      floe_wire_read(floe_object_graph_trace(self->graph, floe_bytes_of(trace)));
  floe_field field;
  while (floe_wire_next(&reader, &field)) {
    bool lists_captures = field.tag == FLOE_PB_SAVED_CONCRETE_FUNCTION_BOUND_INPUTS ||
                          field.tag == FLOE_PB_SAVED_CONCRETE_FUNCTION_BOUND_INPUTS_PACKED;
    while (lists_captures && floe_wire_next_scalar(&reader, &field, FLOE_WIRE_VARINT)) {
      floe_value *value;
      FLOE_TRY(value_of(self, field.value, &value));
      FLOE_TRY(FLOE_PUSH(self->arena, captures, value));
    }
  }
  return floe_wire_finish(&reader);
}

static floe_status list_types(floe_arena *arena, floe_arg_defs args, floe_attr_value *list) {
  floe_attr_value *types;
  FLOE_TRY(FLOE_NEW(arena, types, args.count));
  for (size_t i = 0; i < args.count; i++) {
    FLOE_REQUIRE(args.items[i].type, "argument '%s' has no fixed type", args.items[i].name);
    types[i] = floe_attr_type(args.items[i].type);
  }
  *list = floe_attr_list(types, args.count);
  return FLOE_OK;
}

floe_status floe_build_call(floe_graph *graph, const char *wish, const floe_function *function,
                            floe_values arguments, floe_values captures, floe_node **call) {
  floe_arena *arena = &graph->module->arena;
  const floe_op_def *def = &function->def;
  size_t count = arguments.count + captures.count;
  FLOE_REQUIRE(count == def->inputs.count,
               "function '%s' takes %zu tensors, but the object graph gives it %zu", def->name,
               def->inputs.count, count);
  FLOE_SCOPED_ARENA(scratch);
  floe_value **operands;
  FLOE_TRY(FLOE_NEW(&scratch, operands, count));
  for (size_t i = 0; i < count; i++) {
    operands[i] = i < arguments.count ? arguments.items[i] : captures.items[i - arguments.count];
  }
  floe_attr attrs[] = {{"Tin"}, {"Tout"}, {"f"}};
  FLOE_TRY(list_types(arena, def->inputs, &attrs[0].value));
  FLOE_TRY(list_types(arena, def->outputs, &attrs[1].value));
  FLOE_TRY(floe_attr_function(arena, def->name, &attrs[2].value));
  FLOE_TRY(floe_build(
      graph, wish,
      &(floe_node_spec){"StatefulPartitionedCall", {operands, count}, {attrs, FLOE_COUNT(attrs)}},
      call));
  return floe_node_verify(*call);
}

const char *floe_node_callee_name(const floe_node *node) {
  bool is_call =
      floe_node_is(node, "StatefulPartitionedCall") || floe_node_is(node, "PartitionedCall");
  const floe_attr_value *function =
      is_call ? floe_node_attr_of(node, "f", FLOE_ATTR_FUNCTION) : NULL;
  return function ? function->function->name : NULL;
}
