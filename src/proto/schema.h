// What the fields of TensorFlow's messages are called and what they hold. Only the text form needs
// this: code that reads or writes the wire form names its tags.

#pragma once

#include "proto/wire.h"

typedef enum floe_schema_type {
  FLOE_SCHEMA_INT32,
  FLOE_SCHEMA_INT64,
  FLOE_SCHEMA_SINT64,
  FLOE_SCHEMA_UINT32,
  FLOE_SCHEMA_UINT64,
  FLOE_SCHEMA_BOOL,
  FLOE_SCHEMA_ENUM,
  FLOE_SCHEMA_FIXED32,
  FLOE_SCHEMA_FIXED64,
  FLOE_SCHEMA_FLOAT,
  FLOE_SCHEMA_DOUBLE,
  FLOE_SCHEMA_STRING,
  FLOE_SCHEMA_BYTES,
  FLOE_SCHEMA_MESSAGE, // A map is a repeated message with the fields `key` and `value`.
} floe_schema_type;

typedef struct floe_field_schema {
  const char *name;
  uint8_t name_size;
  uint8_t type; // A floe_schema_type.
  bool is_repeated;
  uint16_t number;
  uint16_t target; // A floe_message, or an index into floe_enum_schemas.
} floe_field_schema;

typedef struct floe_message_schema {
  const char *name; // With its package: "tensorflow.GraphDef".
  const floe_field_schema *fields;
  int count;
} floe_message_schema;

typedef struct floe_enum_value {
  const char *name;
  int32_t number;
} floe_enum_value;

typedef struct floe_enum_schema {
  const char *name;
  const floe_enum_value *values;
  int count;
} floe_enum_schema;

extern const floe_message_schema floe_message_schemas[FLOE_MESSAGE_COUNT];
extern const floe_enum_schema floe_enum_schemas[];

static inline floe_wire_type floe_field_wire_type(const floe_field_schema *field) {
  switch (field->type) {
  case FLOE_SCHEMA_FIXED32:
  case FLOE_SCHEMA_FLOAT:
    return FLOE_WIRE_FIXED32;
  case FLOE_SCHEMA_FIXED64:
  case FLOE_SCHEMA_DOUBLE:
    return FLOE_WIRE_FIXED64;
  case FLOE_SCHEMA_STRING:
  case FLOE_SCHEMA_BYTES:
  case FLOE_SCHEMA_MESSAGE:
    return FLOE_WIRE_BYTES;
  default:
    return FLOE_WIRE_VARINT;
  }
}
