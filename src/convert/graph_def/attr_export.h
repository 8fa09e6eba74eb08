// Attributes to AttrValue. Each function appends the field `tag`.

#pragma once

#include "ir/attr.h"
#include "proto/wire.h"

// As a TensorShapeProto.
void floe_export_shape(floe_rope *rope, uint32_t tag, const floe_attr_value *shape);

FLOE_MUST_USE floe_status floe_export_attr_value(floe_rope *rope, uint32_t tag,
                                                 const floe_attr_value *value);

// As a map.
FLOE_MUST_USE floe_status floe_export_attrs(floe_rope *rope, uint32_t tag, floe_attrs attrs);

// These leave out what protobuf does: NULL, empty text and zero.

static inline void floe_export_text(floe_rope *rope, uint32_t tag, const char *text) {
  if (text && *text) {
    floe_wire_put_text(rope, tag, text);
  }
}

static inline void floe_export_bytes(floe_rope *rope, uint32_t tag, floe_bytes bytes) {
  if (bytes.size) {
    floe_wire_put_bytes(rope, tag, bytes);
  }
}

static inline void floe_export_number(floe_rope *rope, uint32_t tag, int64_t number) {
  if (number) {
    floe_wire_put_varint(rope, tag, number);
  }
}

// Opens an entry of a map from strings, for the caller to put the value in and to end.
static inline floe_wire_mark floe_export_begin_entry(floe_rope *rope, uint32_t tag,
                                                     const char *key) {
  floe_wire_mark entry = floe_wire_begin(rope, tag);
  floe_wire_put_text(rope, FLOE_PB_MAP_KEY, key);
  return entry;
}
