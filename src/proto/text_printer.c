// Translates protobuf's wire form into the text form.

#include "proto/text.h"

#include "base/decimal.h"
#include "base/limits.h"
#include "proto/schema.h"

// How a byte is written between quotes.
typedef struct {
  char text[4];
  uint32_t size;
} spelling;

typedef struct {
  floe_sink *sink;
  floe_buffer text;
  spelling spellings[256];
} text_printer;

static spelling spell(int byte) {
  static const char letters[256] = {
      ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't', ['"'] = '"', ['\''] = '\'', ['\\'] = '\\'};
  if (letters[byte]) {
    return (spelling){{'\\', letters[byte]}, 2};
  }
  if (byte >= ' ' && byte <= '~') {
    return (spelling){{(char)byte}, 1};
  }
  return (spelling){{'\\', '0' + (byte >> 6), '0' + (byte >> 3 & 7), '0' + (byte & 7)}, 4};
}

// Hands the text to the sink once there are `least` bytes of it.
static floe_status flush(text_printer *printer, size_t least) {
  size_t size = printer->text.size;
  FLOE_TRY(floe_buffer_status(&printer->text));
  if (size < least) {
    return FLOE_OK;
  }
  printer->text.size = 0;
  return printer->sink->write(printer->sink, printer->text.data, size);
}

static void indent(text_printer *printer, int depth) {
  char *spaces = floe_buffer_extend(&printer->text, 2 * (size_t)depth);
  if (spaces) {
    memset(spaces, ' ', 2 * (size_t)depth);
  }
}

static void print_name(text_printer *printer, const floe_field_schema *field, int depth) {
  indent(printer, depth);
  floe_buffer_append(&printer->text, field->name, field->name_size);
  floe_buffer_append(&printer->text, field->type == FLOE_SCHEMA_MESSAGE ? " {" : ": ", 2);
}

static floe_status end_line(text_printer *printer) {
  floe_buffer_append_char(&printer->text, '\n');
  return flush(printer, FLOE_CHUNK);
}

static floe_status print_string(text_printer *printer, floe_bytes rest) {
  floe_buffer_append_char(&printer->text, '"');
  while (rest.size) {
    size_t count = FLOE_MIN(rest.size, FLOE_CHUNK / 16);
    char *target = floe_buffer_extend(&printer->text, 4 * count);
    if (!target) {
      return floe_no_memory();
    }
    for (size_t i = 0; i < count; i++) {
      spelling spelt = printer->spellings[(uint8_t)rest.data[i]];
      memcpy(target, spelt.text, 4);
      target += spelt.size;
    }
    printer->text.size = (size_t)(target - printer->text.data);
    rest = floe_bytes_skip(rest, count);
    FLOE_TRY(flush(printer, FLOE_CHUNK));
  }
  floe_buffer_append_char(&printer->text, '"');
  return FLOE_OK;
}

static void print_enum(floe_buffer *text, const floe_enum_schema *schema, int32_t number) {
  for (int i = 0; i < schema->count; i++) {
    if (schema->values[i].number == number) {
      floe_buffer_append_text(text, schema->values[i].name);
      return;
    }
  }
  floe_buffer_printf(text, "%" PRId32, number);
}

static void print_number(floe_buffer *text, const floe_field_schema *schema,
                         const floe_field *field) {
  uint64_t value = field->value;
  switch (schema->type) {
  case FLOE_SCHEMA_FLOAT:
    floe_buffer_append_text(text, floe_decimal_show_float(floe_field_float(field)).text);
    break;
  case FLOE_SCHEMA_DOUBLE:
    floe_buffer_append_text(text, floe_decimal_show_double(floe_field_double(field)).text);
    break;
  case FLOE_SCHEMA_BOOL:
    floe_buffer_append_text(text, value ? "true" : "false");
    break;
  case FLOE_SCHEMA_ENUM:
    print_enum(text, &floe_enum_schemas[schema->target], (int32_t)value);
    break;
  case FLOE_SCHEMA_INT32:
    floe_buffer_printf(text, "%" PRId32, (int32_t)value);
    break;
  case FLOE_SCHEMA_INT64:
    floe_buffer_printf(text, "%" PRId64, (int64_t)value);
    break;
  case FLOE_SCHEMA_SINT64:
    floe_buffer_printf(text, "%" PRId64, (int64_t)(value >> 1 ^ -(value & 1)));
    break;
  case FLOE_SCHEMA_UINT32:
    floe_buffer_printf(text, "%" PRIu32, (uint32_t)value);
    break;
  default:
    floe_buffer_printf(text, "%" PRIu64, value);
  }
}

// NULL if the message has no field with this number and wire type.
static const floe_field_schema *find_field(const floe_message_schema *message, uint32_t tag) {
  for (int i = 0; i < message->count; i++) {
    const floe_field_schema *field = &message->fields[i];
    if (field->number == floe_tag_number(tag)) {
      bool is_packed = field->is_repeated && floe_tag_type(tag) == FLOE_WIRE_BYTES;
      return is_packed || floe_tag_type(tag) == floe_field_wire_type(field) ? field : NULL;
    }
  }
  return NULL;
}

static floe_status print_fields(text_printer *printer, floe_message message, floe_bytes wire,
                                int depth) {
  if (depth > FLOE_MAX_NESTING) {
    return floe_fail(FLOE_LIMIT, "messages are nested past the limit of %d", FLOE_MAX_NESTING);
  }
  floe_wire_reader reader = floe_wire_read(wire);
  floe_field field;
  while (floe_wire_next(&reader, &field)) {
    const floe_field_schema *schema = find_field(&floe_message_schemas[message], field.tag);
    if (!schema) {
      continue;
    }
    floe_wire_type type = floe_field_wire_type(schema);
    if (schema->type == FLOE_SCHEMA_MESSAGE) {
      print_name(printer, schema, depth);
      FLOE_TRY(end_line(printer));
      FLOE_TRY(print_fields(printer, schema->target, field.bytes, depth + 1));
      indent(printer, depth);
      floe_buffer_append_char(&printer->text, '}');
      FLOE_TRY(end_line(printer));
    } else if (type == FLOE_WIRE_BYTES) {
      print_name(printer, schema, depth);
      FLOE_TRY(print_string(printer, field.bytes));
      FLOE_TRY(end_line(printer));
    } else {
      while (floe_wire_next_scalar(&reader, &field, type)) {
        print_name(printer, schema, depth);
        print_number(&printer->text, schema, &field);
        FLOE_TRY(end_line(printer));
      }
    }
  }
  return floe_wire_finish(&reader);
}

static floe_status print_all(text_printer *printer, floe_message message, floe_bytes wire) {
  FLOE_TRY(print_fields(printer, message, wire, 0));
  return flush(printer, 1);
}

floe_status floe_proto_to_text(floe_message message, floe_bytes wire, floe_sink *sink) {
  text_printer printer = {sink};
  for (int byte = 0; byte < 256; byte++) {
    printer.spellings[byte] = spell(byte);
  }
  floe_status status = print_all(&printer, message, wire);
  floe_buffer_free(&printer.text);
  return status;
}
