#include "convert/mlir/message.h"

#include "convert/mlir/attribute.h"
#include "convert/mlir/type.h"
#include "formats/tensor_proto.h"
#include "proto/schema.h"

// Leaves room for the brackets around a full type.
#define DEEPEST_SPELT (FLOE_MAX_NESTING / 2)

// The schema calls a type TFT_FOR_EACH, and TFG for_each.
#define ID_PREFIX "TFT_"

static const floe_enum_schema *type_ids(void) {
  return &floe_enum_schemas[floe_message_schemas[FLOE_MESSAGE_FULL_TYPE_DEF].fields[0].target];
}

static char lower_case(char character) {
  return (char)(character >= 'A' && character <= 'Z' ? character | 0x20 : character);
}

static bool print_type_id(floe_mlir_printer *printer, uint64_t number) {
  for (int i = 0; i < type_ids()->count; i++) {
    const floe_enum_value *id = &type_ids()->values[i];
    if ((uint64_t)id->number == number) {
      for (const char *next = id->name + strlen(ID_PREFIX); *next; next++) {
        floe_buffer_append_char(&printer->text, lower_case(*next));
      }
      return true;
    }
  }
  return false;
}

// False, perhaps with some of it printed, unless the fields are all known and in their order.
static bool spell_full_type(floe_mlir_printer *printer, floe_bytes message, int depth) {
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field = {0};
  bool has_field = floe_wire_next(&reader, &field);
  bool has_id = has_field && field.tag == FLOE_PB_FULL_TYPE_DEF_TYPE_ID;
  if (depth > DEEPEST_SPELT || !print_type_id(printer, has_id ? field.value : 0)) {
    return false;
  }
  has_field = has_id ? floe_wire_next(&reader, &field) : has_field;
  size_t count = 0;
  for (; has_field && field.tag == FLOE_PB_FULL_TYPE_DEF_ARGS; count++) {
    floe_mlir_print_text(printer, count ? ", " : "<");
    if (!spell_full_type(printer, field.bytes, depth + 1)) {
      return false;
    }
    has_field = floe_wire_next(&reader, &field);
  }
  floe_mlir_print_text(printer, count ? ">" : "");
  if (has_field && field.tag == FLOE_PB_FULL_TYPE_DEF_S) {
    floe_mlir_print_text(printer, " ");
    floe_mlir_print_string(printer, field.bytes);
  } else if (has_field && field.tag == FLOE_PB_FULL_TYPE_DEF_I) {
    floe_mlir_print_text(printer, " ");
    floe_mlir_print_integer(printer, (int64_t)field.value);
  } else if (has_field) {
    return false;
  }
  return !reader.failed && reader.rest.size == 0;
}

static floe_status print_full_type(floe_mlir_printer *printer, const void *member) {
  size_t start = printer->text.size;
  floe_mlir_print_text(printer, "#tf_type.full_type<");
  if (!spell_full_type(printer, *(const floe_bytes *)member, 0)) {
    printer->text.size = start;
    return floe_mlir_wire.print(printer, member);
  }
  floe_mlir_print_text(printer, ">");
  return FLOE_OK;
}

static bool spells_id(floe_bytes word, const char *name) {
  bool is_same = word.size == strlen(name);
  for (size_t i = 0; is_same && i < word.size; i++) {
    is_same = word.data[i] == lower_case(name[i]);
  }
  return is_same;
}

static floe_status read_type_id(floe_mlir_reader *reader, floe_rope *rope) {
  floe_bytes word = floe_mlir_word(reader);
  for (int i = 0; i < type_ids()->count; i++) {
    const floe_enum_value *id = &type_ids()->values[i];
    if (spells_id(word, id->name + strlen(ID_PREFIX))) {
      if (id->number) {
        floe_wire_put_varint(rope, FLOE_PB_FULL_TYPE_DEF_TYPE_ID, id->number);
      }
      return FLOE_OK;
    }
  }
  reader->text.next = word.data;
  return floe_mlir_expected(reader, "the name of a full type");
}

static floe_status encode_full_type(floe_mlir_reader *reader, floe_rope *rope) {
  FLOE_TRY(read_type_id(reader, rope));
  if (floe_mlir_peek(reader) == '<') {
    FLOE_TRY(floe_mlir_open(reader, '<'));
    for (size_t i = 0; floe_mlir_has_item(reader, i); i++) {
      floe_wire_mark argument = floe_wire_begin(rope, FLOE_PB_FULL_TYPE_DEF_ARGS);
      FLOE_TRY(encode_full_type(reader, rope));
      floe_wire_end(rope, argument);
    }
    FLOE_TRY(floe_mlir_close(reader, '>'));
  }
  if (floe_mlir_peek(reader) == ',' || floe_mlir_peek(reader) == '>') {
    return FLOE_OK;
  }
  const char *place = reader->text.next;
  floe_attr_value value;
  FLOE_TRY(floe_mlir_read_value(reader, &reader->scratch, &value));
  if (value.kind == FLOE_ATTR_STRING) {
    floe_wire_put_bytes(rope, FLOE_PB_FULL_TYPE_DEF_S, value.string);
    return FLOE_OK;
  }
  FLOE_MLIR_REQUIRE(reader, place, value.kind == FLOE_ATTR_INT, "expected a string or an integer");
  floe_wire_put_varint(rope, FLOE_PB_FULL_TYPE_DEF_I, value.integer);
  return FLOE_OK;
}

static floe_status keep(floe_mlir_reader *reader, const floe_rope *rope, floe_bytes *message) {
  FLOE_TRY(floe_rope_status(rope));
  message->size = rope->buffer.size;
  return floe_arena_text(reader->arena, floe_buffer_bytes(&rope->buffer), &message->data);
}

static floe_status read_full_type(floe_mlir_reader *reader, void *member) {
  if (floe_mlir_peek(reader) == '"') {
    return floe_mlir_wire.read(reader, member);
  }
  FLOE_SCOPED_ROPE(rope);
  FLOE_TRY(floe_mlir_expect(reader, "#tf_type.full_type"));
  FLOE_TRY(floe_mlir_expect(reader, "<"));
  FLOE_TRY(encode_full_type(reader, &rope));
  FLOE_TRY(floe_mlir_expect(reader, ">"));
  return keep(reader, &rope, member);
}

const floe_mlir_codec floe_mlir_full_type = {floe_mlir_has_pointer, print_full_type,
                                             read_full_type};

static void encode_handle(floe_rope *rope, floe_dtype dtype, const floe_shape *shape) {
  floe_wire_put_varint(rope, FLOE_PB_RESOURCE_HANDLE_PROTO_DTYPE_AND_SHAPE_DTYPE, dtype);
  floe_shape_proto_write(rope, FLOE_PB_RESOURCE_HANDLE_PROTO_DTYPE_AND_SHAPE_SHAPE, shape);
}

// Fails unless a tensor type says all that the message does.
static floe_status decode_handle(floe_bytes message, floe_dtype *dtype, floe_shape *shape) {
  FLOE_SCOPED_ROPE(again);
  floe_field field;
  FLOE_TRY(floe_wire_find(message, FLOE_PB_RESOURCE_HANDLE_PROTO_DTYPE_AND_SHAPE_DTYPE, &field));
  *dtype = (floe_dtype)field.value;
  FLOE_TRY(floe_wire_find(message, FLOE_PB_RESOURCE_HANDLE_PROTO_DTYPE_AND_SHAPE_SHAPE, &field));
  FLOE_TRY(floe_shape_proto_read(field.bytes, shape));
  encode_handle(&again, *dtype, shape);
  FLOE_TRY(floe_buffer_status(&again.buffer));
  FLOE_REQUIRE(floe_mlir_names_dtype(*dtype) &&
                   floe_bytes_equal(floe_buffer_bytes(&again.buffer), message),
               "handle data has no spelling");
  return FLOE_OK;
}

static bool has_handle_data(const void *member) {
  return ((const floe_arg_details *)member)->handle_data.count > 0;
}

static floe_status print_handle_data(floe_mlir_printer *printer, const void *member) {
  const floe_arg_details *details = member;
  floe_mlir_print_text(printer, "[");
  for (size_t i = 0; i < details->handle_data.count; i++) {
    floe_dtype dtype;
    floe_shape shape;
    floe_mlir_print_comma(printer, i);
    floe_status status = decode_handle(details->handle_data.items[i], &dtype, &shape);
    if (status) {
      FLOE_TRY(floe_status_forgive(status));
      FLOE_TRY(floe_mlir_print_bytes(printer, details->handle_data.items[i]));
    } else {
      floe_mlir_print_tensor_type(printer, dtype, &shape);
    }
  }
  floe_mlir_print_text(printer, "]");
  return FLOE_OK;
}

static floe_status read_handle(floe_mlir_reader *reader, floe_bytes *message) {
  if (floe_mlir_peek(reader) == '"') {
    return floe_mlir_wire.read(reader, message);
  }
  FLOE_SCOPED_ROPE(rope);
  floe_dtype dtype;
  floe_shape shape;
  FLOE_TRY(floe_mlir_read_tensor_type(reader, &dtype, &shape));
  encode_handle(&rope, dtype, &shape);
  return keep(reader, &rope, message);
}

static floe_status read_handle_data(floe_mlir_reader *reader, void *member) {
  floe_arg_details *details = member;
  FLOE_TRY(floe_mlir_open(reader, '['));
  while (floe_mlir_has_item(reader, details->handle_data.count)) {
    floe_bytes message;
    FLOE_TRY(read_handle(reader, &message));
    FLOE_TRY(FLOE_PUSH(reader->arena, &details->handle_data, message));
  }
  return floe_mlir_close(reader, ']');
}

const floe_mlir_codec floe_mlir_handle_data = {has_handle_data, print_handle_data,
                                               read_handle_data};
