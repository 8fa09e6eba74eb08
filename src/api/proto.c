// The public face of the protobuf codec. A public writer has a plain buffer, which each function
// lends to a rope.

#include "floe/proto.h"

#include "convert/graph_def/export.h"
#include "formats/tensor_proto.h"
#include "formats/tfrecord.h"
#include "session/session.h"

bool floe_proto_next(floe_proto_reader *reader, floe_proto_field *field) {
  floe_wire_reader wire = {reader->rest, reader->failed};
  floe_field next = {0};
  bool has_next = floe_wire_next(&wire, &next);
  *reader = (floe_proto_reader){wire.rest, wire.failed};
  *field = (floe_proto_field){next.tag, next.value, next.bytes};
  return has_next;
}

bool floe_proto_next_varint(floe_proto_reader *reader, floe_proto_field *field) {
  if (field->bytes.size == 0) {
    return false;
  }
  if (!floe_wire_take_varint(&field->bytes, &field->value)) {
    *reader = (floe_proto_reader){.failed = true};
  }
  return !reader->failed;
}

bool floe_proto_find(floe_bytes message, uint32_t tag, floe_proto_field *found) {
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  *found = (floe_proto_field){0};
  while (floe_wire_next_of(&reader, tag, &field)) {
    *found = (floe_proto_field){field.tag, field.value, field.bytes};
  }
  return !reader.failed;
}

floe_status floe_proto_read_tensor(floe_bytes message, size_t max_size, floe_tensor **tensor) {
  FLOE_SCOPED_TENSOR(read);
  FLOE_TRY(floe_tensor_proto_read(NULL, message, &read));
  FLOE_REQUIRE(floe_dtype_size(read->dtype), "a %s has no values", floe_dtype_name(read->dtype));
  // The last string of the message is the one that is repeated.
  const floe_tensor *start = floe_tensor_repeated(read);
  size_t element = floe_dtype_size(read->dtype);
  if (start && read->dtype == FLOE_STRING) {
    element += ((const floe_bytes *)start->data)[start->count - 1].size;
  }
  if ((size_t)read->count > max_size / element) {
    return floe_fail(FLOE_LIMIT, "a %s tensor of shape %s is past the limit of %zu bytes",
                     floe_dtype_name(read->dtype), floe_shape_show(&read->shape).text, max_size);
  }
  FLOE_TRY(floe_tensor_load(read));
  *tensor = floe_tensor_retain(read);
  return FLOE_OK;
}

floe_status floe_proto_read_records(const char *path, floe_record_visitor *visit, void *argument) {
  FLOE_SCOPED_ARENA(arena);
  floe_stream *file;
  floe_stream *records;
  FLOE_TRY(floe_stream_open(&arena, path, NULL, &file));
  FLOE_TRY_IN(floe_tfrecord_open(&arena, file, &records), "'%s'", path);
  while (true) {
    floe_bytes record;
    FLOE_TRY_IN(floe_tfrecord_next(records, &record), "'%s'", path);
    if (!record.data) {
      return FLOE_OK;
    }
    visit(record, argument);
  }
}

void floe_proto_put_number(floe_buffer *message, uint32_t tag, uint64_t value) {
  floe_rope rope = {*message};
  floe_wire_put_scalar(&rope, tag, value);
  *message = rope.buffer;
}

void floe_proto_put_bytes(floe_buffer *message, uint32_t tag, floe_bytes bytes) {
  floe_proto_put_number(message, tag, bytes.size);
  floe_buffer_append(message, bytes.data, bytes.size);
}

size_t floe_proto_begin(floe_buffer *message, uint32_t tag) {
  floe_proto_put_number(message, tag, 0);
  return message->size;
}

void floe_proto_end(floe_buffer *message, size_t mark) {
  floe_rope rope = {*message};
  floe_wire_end(&rope, (floe_wire_mark){mark});
  *message = rope.buffer;
}

void floe_proto_put_shape(floe_buffer *message, uint32_t tag, int rank, const int64_t *dims) {
  floe_shape shape = {FLOE_MIN(rank, FLOE_MAX_RANK)};
  for (int axis = 0; axis < shape.rank; axis++) {
    shape.dims[axis] = dims[axis];
  }
  floe_rope rope = {*message};
  floe_shape_proto_write(&rope, tag, &shape);
  *message = rope.buffer;
}

void floe_proto_put_tensor(floe_buffer *message, uint32_t tag, const floe_tensor *tensor,
                           bool as_content) {
  floe_rope rope = {*message};
  floe_tensor_proto_write_in_full(&rope, tag, tensor, as_content);
  *message = rope.buffer;
}

void floe_proto_put_signatures(floe_buffer *message, uint32_t tag, const floe_session *session) {
  const floe_serving *serving = &session->source->module->serving;
  floe_rope rope = {*message};
  for (size_t i = 0; i < serving->signatures.count; i++) {
    floe_wire_mark entry = floe_wire_begin(&rope, tag);
    floe_wire_put_text(&rope, FLOE_PB_MAP_KEY, serving->signatures.items[i].key);
    floe_wire_mark value = floe_wire_begin(&rope, FLOE_PB_MAP_VALUE);
    floe_export_signature_def(&serving->signatures.items[i], &rope);
    floe_wire_end(&rope, value);
    floe_wire_end(&rope, entry);
  }
  *message = rope.buffer;
}
