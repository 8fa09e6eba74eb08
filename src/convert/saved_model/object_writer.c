#include "convert/saved_model/object_writer.h"

#include <stdio.h>

#include "convert/graph_def/attr_export.h"

// The objects that floe_object_writer_finish puts first.
enum {
  SIGNATURE_MAP = 1,
  FIRST_FREE_NUMBER
};

void floe_object_writer_free(floe_object_writer *self) {
  floe_rope_free(&self->objects);
  floe_rope_free(&self->root_children);
  floe_rope_free(&self->signatures);
}

static void put_child(floe_rope *rope, const char *name, size_t object) {
  floe_wire_mark child = floe_wire_begin(rope, FLOE_PB_SAVED_OBJECT_CHILDREN);
  floe_wire_put_scalar(
      rope, FLOE_PB_TRACKABLE_OBJECT_GRAPH_TRACKABLE_OBJECT_OBJECT_REFERENCE_NODE_ID, object);
  floe_wire_put_text(
      rope, FLOE_PB_TRACKABLE_OBJECT_GRAPH_TRACKABLE_OBJECT_OBJECT_REFERENCE_LOCAL_NAME, name);
  floe_wire_end(rope, child);
}

// An object that is being written: the whole, and the field that says of what kind it is.
typedef struct {
  floe_wire_mark whole;
  floe_wire_mark kind;
} open_object;

static open_object begin_object(floe_object_writer *self, uint32_t kind) {
  floe_wire_mark whole = floe_wire_begin(&self->objects, FLOE_PB_SAVED_OBJECT_GRAPH_NODES);
  return (open_object){whole, floe_wire_begin(&self->objects, kind)};
}

// Gives the object's number.
static size_t end_object(floe_object_writer *self, open_object object) {
  floe_wire_end(&self->objects, object.kind);
  floe_wire_end(&self->objects, object.whole);
  return FIRST_FREE_NUMBER + self->count++;
}

// Python can save a loaded model again only if the root holds on to all that functions capture.
static size_t end_captured_object(floe_object_writer *self, open_object object) {
  size_t number = end_object(self, object);
  char name[32];
  snprintf(name, sizeof name, "_captured_%zu", number);
  put_child(&self->root_children, name, number);
  return number;
}

size_t floe_write_constant(floe_object_writer *self, const char *node) {
  open_object object = begin_object(self, FLOE_PB_SAVED_OBJECT_CONSTANT);
  floe_wire_put_text(&self->objects, FLOE_PB_SAVED_CONSTANT_OPERATION, node);
  return end_object(self, object);
}

size_t floe_write_asset(floe_object_writer *self, int index) {
  open_object object = begin_object(self, FLOE_PB_SAVED_OBJECT_ASSET);
  floe_wire_put_varint(&self->objects, FLOE_PB_SAVED_ASSET_ASSET_FILE_DEF_INDEX, index);
  return end_captured_object(self, object);
}

// Opens a trace's description, for the caller to add its arguments and results to.
static open_object begin_trace(floe_rope *rope, const floe_written_trace *trace) {
  floe_wire_mark entry =
      floe_export_begin_entry(rope, FLOE_PB_SAVED_OBJECT_GRAPH_CONCRETE_FUNCTIONS, trace->name);
  floe_wire_mark value = floe_wire_begin(rope, FLOE_PB_MAP_VALUE);
  for (size_t i = 0; i < trace->captures.count; i++) {
    floe_wire_put_scalar(rope, FLOE_PB_SAVED_CONCRETE_FUNCTION_BOUND_INPUTS,
                         trace->captures.items[i]);
  }
  return (open_object){entry, value};
}

static void end_trace(floe_rope *rope, open_object trace) {
  floe_wire_end(rope, trace.kind);
  floe_wire_end(rope, trace.whole);
}

static void copy_fields(floe_rope *rope, floe_bytes message, uint32_t tag) {
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  while (floe_wire_next_of(&reader, tag, &field)) {
    floe_wire_put_raw(rope, field.raw);
  }
}

void floe_write_function(floe_object_writer *self, const floe_object_graph *source,
                         const floe_saved_function *saved, const floe_written_trace *trace) {
  floe_rope *rope = &self->objects;
  floe_bytes old_trace = floe_object_graph_trace(source, floe_bytes_of(saved->trace));
  open_object description = begin_trace(rope, trace);
  copy_fields(rope, old_trace, FLOE_PB_SAVED_CONCRETE_FUNCTION_CANONICALIZED_INPUT_SIGNATURE);
  copy_fields(rope, old_trace, FLOE_PB_SAVED_CONCRETE_FUNCTION_OUTPUT_SIGNATURE);
  end_trace(rope, description);

  floe_bytes bare =
      floe_object_as(source, saved->object, FLOE_PB_SAVED_OBJECT_BARE_CONCRETE_FUNCTION);
  open_object object = begin_object(self, bare.data ? FLOE_PB_SAVED_OBJECT_BARE_CONCRETE_FUNCTION
                                                    : FLOE_PB_SAVED_OBJECT_FUNCTION);
  if (bare.data) {
    floe_wire_put_text(rope, FLOE_PB_SAVED_BARE_CONCRETE_FUNCTION_CONCRETE_FUNCTION_NAME,
                       trace->name);
    copy_fields(rope, bare, FLOE_PB_SAVED_BARE_CONCRETE_FUNCTION_ARGUMENT_KEYWORDS);
    copy_fields(rope, bare, FLOE_PB_SAVED_BARE_CONCRETE_FUNCTION_ALLOWED_POSITIONAL_ARGUMENTS);
    copy_fields(rope, bare, FLOE_PB_SAVED_BARE_CONCRETE_FUNCTION_FUNCTION_SPEC);
  } else {
    floe_wire_put_text(rope, FLOE_PB_SAVED_FUNCTION_CONCRETE_FUNCTIONS, trace->name);
    floe_wire_put_bytes(rope, FLOE_PB_SAVED_FUNCTION_FUNCTION_SPEC, saved->spec);
  }
  put_child(&self->root_children, saved->name, end_object(self, object));
}

// As a StructuredValue: a dict of TensorSpecs.
static void put_specs(floe_rope *rope, uint32_t tag, floe_endpoints endpoints) {
  floe_wire_mark value = floe_wire_begin(rope, tag);
  floe_wire_mark dict = floe_wire_begin(rope, FLOE_PB_STRUCTURED_VALUE_DICT_VALUE);
  for (size_t i = 0; i < endpoints.count; i++) {
    const floe_endpoint *endpoint = &endpoints.items[i];
    floe_wire_mark entry = floe_export_begin_entry(rope, FLOE_PB_DICT_VALUE_FIELDS, endpoint->key);
    floe_wire_mark item = floe_wire_begin(rope, FLOE_PB_MAP_VALUE);
    floe_wire_mark spec = floe_wire_begin(rope, FLOE_PB_STRUCTURED_VALUE_TENSOR_SPEC_VALUE);
    floe_wire_put_text(rope, FLOE_PB_TENSOR_SPEC_PROTO_NAME, endpoint->key);
    floe_export_shape(rope, FLOE_PB_TENSOR_SPEC_PROTO_SHAPE, &endpoint->shape);
    floe_wire_put_varint(rope, FLOE_PB_TENSOR_SPEC_PROTO_DTYPE, endpoint->dtype);
    floe_wire_end(rope, spec);
    floe_wire_end(rope, item);
    floe_wire_end(rope, entry);
  }
  floe_wire_end(rope, dict);
  floe_wire_end(rope, value);
}

// A function that takes keywords and gives a dict. Gives the object's number.
static size_t write_bare_function(floe_object_writer *self, const floe_written_trace *trace,
                                  floe_endpoints inputs, floe_endpoints outputs) {
  floe_rope *rope = &self->objects;
  open_object description = begin_trace(rope, trace);
  floe_wire_mark arguments =
      floe_wire_begin(rope, FLOE_PB_SAVED_CONCRETE_FUNCTION_CANONICALIZED_INPUT_SIGNATURE);
  floe_wire_mark pair = floe_wire_begin(rope, FLOE_PB_STRUCTURED_VALUE_TUPLE_VALUE);
  floe_wire_mark positional = floe_wire_begin(rope, FLOE_PB_TUPLE_VALUE_VALUES);
  floe_wire_put_text(rope, FLOE_PB_STRUCTURED_VALUE_TUPLE_VALUE, "");
  floe_wire_end(rope, positional);
  put_specs(rope, FLOE_PB_TUPLE_VALUE_VALUES, inputs);
  floe_wire_end(rope, pair);
  floe_wire_end(rope, arguments);
  put_specs(rope, FLOE_PB_SAVED_CONCRETE_FUNCTION_OUTPUT_SIGNATURE, outputs);
  end_trace(rope, description);

  open_object object = begin_object(self, FLOE_PB_SAVED_OBJECT_BARE_CONCRETE_FUNCTION);
  floe_wire_put_text(rope, FLOE_PB_SAVED_BARE_CONCRETE_FUNCTION_CONCRETE_FUNCTION_NAME,
                     trace->name);
  for (size_t i = 0; i < inputs.count; i++) {
    floe_wire_put_text(rope, FLOE_PB_SAVED_BARE_CONCRETE_FUNCTION_ARGUMENT_KEYWORDS,
                       inputs.items[i].key);
  }
  floe_export_number(rope, FLOE_PB_SAVED_BARE_CONCRETE_FUNCTION_ALLOWED_POSITIONAL_ARGUMENTS,
                     inputs.count == 1);
  return end_object(self, object);
}

void floe_write_signature(floe_object_writer *self, const floe_signature *signature,
                          const floe_written_trace *trace) {
  put_child(&self->signatures, signature->key,
            write_bare_function(self, trace, signature->inputs, signature->outputs));
}

void floe_write_resource(floe_object_writer *self, const floe_written_trace *creator,
                         const floe_written_trace *initializer) {
  floe_rope *rope = &self->objects;
  floe_endpoint handle = {"handle", .dtype = FLOE_RESOURCE, .shape.kind = FLOE_ATTR_SHAPE};
  size_t creates =
      write_bare_function(self, creator, (floe_endpoints){0}, (floe_endpoints){&handle, 1});
  size_t initializes =
      write_bare_function(self, initializer, (floe_endpoints){0}, (floe_endpoints){0});
  floe_wire_mark whole = floe_wire_begin(rope, FLOE_PB_SAVED_OBJECT_GRAPH_NODES);
  put_child(rope, "_create_resource", creates);
  put_child(rope, "_initialize", initializes);
  end_captured_object(self,
                      (open_object){whole, floe_wire_begin(rope, FLOE_PB_SAVED_OBJECT_RESOURCE)});
}

static void put_user_object(floe_rope *rope, const char *identifier, const floe_rope *children) {
  floe_wire_mark whole = floe_wire_begin(rope, FLOE_PB_SAVED_OBJECT_GRAPH_NODES);
  floe_buffer_append(&rope->buffer, children->buffer.data, children->buffer.size);
  floe_wire_mark kind = floe_wire_begin(rope, FLOE_PB_SAVED_OBJECT_USER_OBJECT);
  floe_wire_put_text(rope, FLOE_PB_SAVED_USER_OBJECT_IDENTIFIER, identifier);
  floe_wire_mark version = floe_wire_begin(rope, FLOE_PB_SAVED_USER_OBJECT_VERSION);
  floe_wire_put_varint(rope, FLOE_PB_VERSION_DEF_PRODUCER, 1);
  floe_wire_put_varint(rope, FLOE_PB_VERSION_DEF_MIN_CONSUMER, 1);
  floe_wire_end(rope, version);
  floe_wire_end(rope, kind);
  floe_wire_end(rope, whole);
}

floe_status floe_object_writer_finish(floe_object_writer *self, floe_arena *arena,
                                      floe_bytes *field) {
  FLOE_SCOPED_ROPE(rope);
  put_child(&self->root_children, FLOE_SIGNATURES_CHILD, SIGNATURE_MAP);
  FLOE_TRY(floe_rope_status(&self->root_children));
  FLOE_TRY(floe_rope_status(&self->signatures));
  FLOE_TRY(floe_rope_status(&self->objects));
  floe_wire_mark whole = floe_wire_begin(&rope, FLOE_PB_META_GRAPH_DEF_OBJECT_GRAPH_DEF);
  put_user_object(&rope, "_generic_user_object", &self->root_children);
  put_user_object(&rope, "signature_map", &self->signatures);
  floe_buffer_append(&rope.buffer, self->objects.buffer.data, self->objects.buffer.size);
  floe_wire_end(&rope, whole);
  FLOE_TRY(floe_rope_status(&rope));
  return floe_rope_flatten(&rope, arena, field);
}
