// What the fields of TensorFlow's messages are called and what they hold. Only the text form needs
// this: code that reads or writes the wire form names its tags.

#pragma once

#include "floe/proto.h"
#include "proto/wire.h"

extern const floe_message_schema floe_message_schemas[FLOE_MESSAGE_COUNT];
extern const floe_enum_schema floe_enum_schemas[];

// The message with this full name, or NULL.
static inline const floe_message_schema *floe_schema_find(floe_bytes name) {
  for (int i = 0; i < FLOE_MESSAGE_COUNT; i++) {
    if (floe_bytes_is(name, floe_message_schemas[i].name)) {
      return &floe_message_schemas[i];
    }
  }
  return NULL;
}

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
