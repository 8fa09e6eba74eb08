#include "convert/graph_def/signature_note.h"

#include <stdlib.h>

#include "convert/graph_def/export.h"
#include "convert/saved_model/signature_import.h"
#include "proto/scanner.h"
#include "proto/text.h"

// Far from the numbers that TensorFlow gives its own fields.
enum {
  NOTED_SIGNATURE = 26220 << 3 | FLOE_WIRE_BYTES,
  NOTED_NODE_COUNT = 26221 << 3 | FLOE_WIRE_VARINT,
};

#define HEADING "# floe.signature of "
#define MARGIN "#| "

static bool has_note(const floe_module *module) {
  return !module->serving.is_present && module->serving.signatures.count == 1;
}

void floe_signature_note_export(const floe_module *module, floe_rope *rope) {
  if (!has_note(module)) {
    return;
  }
  floe_wire_mark whole = floe_wire_begin(rope, NOTED_SIGNATURE);
  floe_export_signature_def(module->serving.signatures.items, rope);
  floe_wire_end(rope, whole);
  floe_wire_put_varint(rope, NOTED_NODE_COUNT, module->main->node_count);
}

// Takes the first line, with its line break, off `text`.
static floe_bytes take_line(floe_bytes *text) {
  const char *end = memchr(text->data, '\n', text->size);
  floe_bytes line = {text->data, end ? (size_t)(end + 1 - text->data) : text->size};
  *text = floe_bytes_skip(*text, line.size);
  return line;
}

floe_status floe_signature_note_print(const floe_module *module, floe_sink *sink) {
  if (!has_note(module)) {
    return FLOE_OK;
  }
  FLOE_SCOPED_ROPE(rope);
  FLOE_SCOPED_BUFFER(text);
  FLOE_SCOPED_BUFFER(note);
  floe_bytes wire;
  floe_buffer_sink into_text = floe_buffer_sink_to(&text);
  floe_export_signature_def(module->serving.signatures.items, &rope);
  FLOE_TRY(floe_export_finish(&rope));
  FLOE_TRY(floe_rope_flatten(&rope, &rope.arena, &wire));
  FLOE_TRY(floe_proto_to_text(FLOE_MESSAGE_SIGNATURE_DEF, wire, &into_text.sink));
  floe_buffer_printf(&note, HEADING "%zu nodes\n", module->main->node_count);
  for (floe_bytes rest = floe_buffer_bytes(&text); rest.size;) {
    floe_bytes line = take_line(&rest);
    floe_buffer_append_text(&note, MARGIN);
    floe_buffer_append(&note, line.data, line.size);
  }
  FLOE_TRY(floe_buffer_status(&note));
  return sink->write(sink, note.data, note.size);
}

static bool has_tensors(const floe_graph *graph, floe_endpoints endpoints) {
  for (size_t i = 0; i < endpoints.count; i++) {
    const floe_endpoint *endpoint = &endpoints.items[i];
    if (endpoint->form != FLOE_FORM_DENSE) {
      if (!has_tensors(graph, (floe_endpoints){endpoint->components, endpoint->component_count})) {
        return false;
      }
    } else if (!floe_graph_find(
                   graph, floe_split_tensor_name(floe_bytes_of(endpoint->tensor), &(int){0}))) {
      return false;
    }
  }
  return true;
}

// `signature_def` must live as long as the module.
static floe_status adopt(floe_module *module, floe_bytes signature_def, uint64_t node_count) {
  if (!signature_def.size || node_count != module->main->node_count) {
    return FLOE_OK;
  }
  floe_importer importer = {.module = module};
  FLOE_TRY(floe_import_signature(&importer, floe_bytes_of(FLOE_DEFAULT_SIGNATURE), signature_def));
  const floe_signature *signature = module->serving.signatures.items;
  if (!has_tensors(module->main, signature->inputs) ||
      !has_tensors(module->main, signature->outputs)) {
    module->serving.signatures.count = 0;
  }
  return floe_sort_signatures(&module->serving);
}

floe_status floe_signature_note_import(floe_module *module) {
  FLOE_SCOPED_BUFFER(others);
  floe_bytes signature_def = {0};
  uint64_t node_count = 0;
  floe_wire_reader reader = floe_wire_read(module->unknown_graph_fields);
  floe_field field;
  while (floe_wire_next(&reader, &field)) {
    if (field.tag == NOTED_SIGNATURE) {
      signature_def = field.bytes;
    } else if (field.tag == NOTED_NODE_COUNT) {
      node_count = field.value;
    } else {
      floe_import_keep_unknown(&others, &field);
    }
  }
  if (!signature_def.data) {
    return FLOE_OK;
  }
  module->unknown_graph_fields = (floe_bytes){0};
  FLOE_TRY(floe_import_finish(&(floe_importer){.module = module}, &reader, &others,
                              &module->unknown_graph_fields));
  FLOE_TRY_IN(adopt(module, signature_def, node_count), "its signature");
  return FLOE_OK;
}

floe_status floe_signature_note_parse(floe_module *module, floe_bytes text) {
  text = floe_skip_byte_order_mark(text);
  floe_bytes line = take_line(&text);
  if (!floe_bytes_starts_with(line, HEADING) || !text.size) {
    return FLOE_OK;
  }
  // More text follows, so the line ends with a break, at which the number ends at the latest.
  const char *digits = line.data + strlen(HEADING);
  uint64_t node_count = *digits >= '0' && *digits <= '9' ? strtoull(digits, NULL, 10) : 0;
  FLOE_SCOPED_BUFFER(signature);
  while (floe_bytes_starts_with(text, MARGIN)) {
    line = floe_bytes_skip(take_line(&text), strlen(MARGIN));
    floe_buffer_append(&signature, line.data, line.size);
  }
  floe_mapping *wire;
  FLOE_TRY(floe_buffer_status(&signature));
  FLOE_TRY_IN(
      floe_proto_from_text(FLOE_MESSAGE_SIGNATURE_DEF, floe_buffer_bytes(&signature), &wire),
      "its signature");
  FLOE_TRY(floe_arena_own(&module->arena, wire, floe_object_release));
  FLOE_TRY_IN(adopt(module, wire->bytes, node_count), "its signature");
  return FLOE_OK;
}
