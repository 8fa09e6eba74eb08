// TensorFlow's messages in protobuf's JSON form.

#include "base/base64.h"
#include "base/limits.h"
#include "floe/json.h"
#include "proto/schema.h"

static floe_status write_message(floe_buffer *json, const floe_message_schema *schema,
                                 floe_bytes message, int depth);

static void write_enum(floe_buffer *json, const floe_enum_schema *schema, int32_t number) {
  for (int i = 0; i < schema->count; i++) {
    if (schema->values[i].number == number) {
      floe_buffer_printf(json, "\"%s\"", schema->values[i].name);
      return;
    }
  }
  floe_buffer_printf(json, "%" PRId32, number);
}

// Numbers that JavaScript cannot hold are strings.
static void write_real(floe_buffer *json, floe_dtype dtype, const floe_field *field) {
  float narrow = floe_field_float(field);
  double wide = dtype == FLOE_FLOAT32 ? narrow : floe_field_double(field);
  const char *quote = __builtin_isfinite(wide) ? "" : "\"";
  floe_buffer_append_text(json, quote);
  floe_json_write_element(json, dtype, dtype == FLOE_FLOAT32 ? (void *)&narrow : &wide, false);
  floe_buffer_append_text(json, quote);
}

static floe_status write_value(floe_buffer *json, const floe_field_schema *schema,
                               const floe_field *field, int depth) {
  switch ((floe_schema_type)schema->type) {
  case FLOE_SCHEMA_MESSAGE:
    return write_message(json, &floe_message_schemas[schema->target], field->bytes, depth + 1);
  case FLOE_SCHEMA_STRING:
    floe_json_write_string(json, field->bytes);
    break;
  case FLOE_SCHEMA_BYTES:
    floe_buffer_append_char(json, '"');
    floe_base64_encode(json, field->bytes, FLOE_BASE64_STANDARD, true);
    floe_buffer_append_char(json, '"');
    break;
  case FLOE_SCHEMA_ENUM:
    write_enum(json, &floe_enum_schemas[schema->target], (int32_t)field->value);
    break;
  case FLOE_SCHEMA_BOOL:
    floe_buffer_append_text(json, field->value ? "true" : "false");
    break;
  case FLOE_SCHEMA_FLOAT:
    write_real(json, FLOE_FLOAT32, field);
    break;
  case FLOE_SCHEMA_DOUBLE:
    write_real(json, FLOE_FLOAT64, field);
    break;
  case FLOE_SCHEMA_INT32:
    floe_buffer_printf(json, "%" PRId32, (int32_t)field->value);
    break;
  case FLOE_SCHEMA_UINT32:
  case FLOE_SCHEMA_FIXED32:
    floe_buffer_printf(json, "%" PRIu32, (uint32_t)field->value);
    break;
  case FLOE_SCHEMA_INT64:
    floe_buffer_printf(json, "\"%" PRId64 "\"", (int64_t)field->value);
    break;
  case FLOE_SCHEMA_SINT64:
    floe_buffer_printf(json, "\"%" PRId64 "\"", (int64_t)(field->value >> 1 ^ -(field->value & 1)));
    break;
  case FLOE_SCHEMA_UINT64:
  case FLOE_SCHEMA_FIXED64:
    floe_buffer_printf(json, "\"%" PRIu64 "\"", field->value);
    break;
  }
  return FLOE_OK;
}

// Puts a comma in front of all but the first item of a list or an object.
static void separate(floe_buffer *json) {
  if (json->size && json->data[json->size - 1] != '[' && json->data[json->size - 1] != '{') {
    floe_buffer_append_char(json, ',');
  }
}

// The schema of the values if the field is a map from strings, else NULL.
static const floe_field_schema *map_values(const floe_field_schema *schema) {
  if (schema->type != FLOE_SCHEMA_MESSAGE) {
    return NULL;
  }
  const floe_message_schema *entry = &floe_message_schemas[schema->target];
  bool is_map = entry->count == 2 && floe_bytes_ends_with(floe_bytes_of(entry->name), "Entry") &&
                entry->fields[0].type == FLOE_SCHEMA_STRING;
  return is_map ? &entry->fields[1] : NULL;
}

static floe_status write_repeated(floe_buffer *json, const floe_field_schema *schema,
                                  floe_bytes message, int depth) {
  const floe_field_schema *values = map_values(schema);
  floe_wire_type type = floe_field_wire_type(schema);
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  floe_field key;
  floe_field value;
  floe_buffer_append_char(json, values ? '{' : '[');
  while (floe_wire_next(&reader, &field)) {
    if (floe_tag_number(field.tag) != schema->number) {
      continue;
    }
    if (type != FLOE_WIRE_BYTES) {
      while (floe_wire_next_scalar(&reader, &field, type)) {
        separate(json);
        FLOE_TRY(write_value(json, schema, &field, depth));
      }
    } else if (!values) {
      separate(json);
      FLOE_TRY(write_value(json, schema, &field, depth));
    } else if (floe_wire_entry(&reader, &field, &key, &value)) {
      separate(json);
      floe_json_write_string(json, key.bytes);
      floe_buffer_append_char(json, ':');
      FLOE_TRY(write_value(json, values, &value, depth));
    }
  }
  floe_buffer_append_char(json, values ? '}' : ']');
  return floe_wire_finish(&reader);
}

// A message has no default, and nor has a member of a oneof. The schema does not mark those, so
// this names the ones that a signature can hold.
static bool has_default(const floe_message_schema *message, const floe_field_schema *field) {
  bool is_in_oneof = message == &floe_message_schemas[FLOE_MESSAGE_STRUCTURED_VALUE] ||
                     (message == &floe_message_schemas[FLOE_MESSAGE_TENSOR_INFO] &&
                      field->number == floe_tag_number(FLOE_PB_TENSOR_INFO_NAME));
  return field->type != FLOE_SCHEMA_MESSAGE && !is_in_oneof;
}

static floe_status write_message(floe_buffer *json, const floe_message_schema *schema,
                                 floe_bytes message, int depth) {
  if (depth > FLOE_MAX_NESTING) {
    return floe_fail(FLOE_LIMIT, "messages are nested past the limit of %d", FLOE_MAX_NESTING);
  }
  floe_buffer_append_char(json, '{');
  for (int i = 0; i < schema->count; i++) {
    const floe_field_schema *member = &schema->fields[i];
    floe_field last;
    FLOE_TRY(floe_wire_find(message, member->number << 3 | floe_field_wire_type(member), &last));
    if (!member->is_repeated && !last.tag && !has_default(schema, member)) {
      continue;
    }
    separate(json);
    floe_buffer_printf(json, "\"%s\":", member->name);
    if (member->is_repeated) {
      FLOE_TRY(write_repeated(json, member, message, depth));
    } else {
      FLOE_TRY(write_value(json, member, &last, depth));
    }
  }
  floe_buffer_append_char(json, '}');
  return floe_buffer_status(json);
}

floe_status floe_proto_write_json(floe_buffer *json, const char *type, floe_bytes message) {
  const floe_message_schema *schema = floe_schema_find(floe_bytes_of(type));
  FLOE_REQUIRE(schema, "floe knows no message '%s'", type);
  return write_message(json, schema, message, 0);
}
