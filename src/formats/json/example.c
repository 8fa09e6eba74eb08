// JSON objects as tf.Example records.

#include "formats/json/scan.h"
#include "proto/wire.h"

// A feature's kind is the tag of its list.
#define NO_KIND 0

// The kind that the next value asks for. Reads it.
static uint32_t skip_value(floe_json_reader *reader) {
  floe_numeral numeral;
  floe_json_kind kind = floe_json_peek(reader);
  if (floe_json_take_numeral(reader, &numeral)) {
    return numeral.is_integer ? FLOE_PB_FEATURE_INT64_LIST : FLOE_PB_FEATURE_FLOAT_LIST;
  }
  if (kind != FLOE_JSON_BOOL && kind != FLOE_JSON_STRING && kind != FLOE_JSON_OBJECT) {
    floe_json_expected(reader, "a number, a bool or a string");
    return NO_KIND;
  }
  floe_json_skip(reader);
  return kind == FLOE_JSON_BOOL ? FLOE_PB_FEATURE_INT64_LIST : FLOE_PB_FEATURE_BYTES_LIST;
}

// The kind that all values of the next list ask for. Reads it.
static uint32_t skip_list(floe_json_reader *reader) {
  uint32_t kind = NO_KIND;
  floe_json_enter(reader, FLOE_JSON_LIST);
  while (floe_json_next_item(reader)) {
    uint32_t next = skip_value(reader);
    if (kind == NO_KIND || kind == next) {
      kind = next;
    } else if (kind == FLOE_PB_FEATURE_BYTES_LIST || next == FLOE_PB_FEATURE_BYTES_LIST) {
      floe_json_fail(reader, floe_fail(FLOE_INVALID, "it must hold either numbers or strings"));
    } else if (reader->is_lenient) {
      kind = FLOE_PB_FEATURE_FLOAT_LIST;
    } else {
      floe_json_fail(reader, floe_fail(FLOE_INVALID, "it must hold either integers or fractions"));
    }
  }
  return kind;
}

static void put_value(floe_json_reader *reader, floe_rope *rope, uint32_t kind) {
  floe_bytes text;
  float real;
  int64_t integer;
  bool truth;
  if (kind == FLOE_PB_FEATURE_BYTES_LIST) {
    if (floe_json_read_bytes(reader, &text)) {
      floe_wire_put_bytes(rope, FLOE_PB_BYTES_LIST_VALUE, text);
    }
  } else if (kind == FLOE_PB_FEATURE_FLOAT_LIST) {
    if (floe_json_read_float(reader, &real)) {
      floe_wire_put_float(rope, FLOE_PB_FLOAT_LIST_VALUE, real);
    }
  } else if (floe_json_peek(reader) == FLOE_JSON_BOOL) {
    if (floe_json_read_number(reader, FLOE_BOOL, &truth)) {
      floe_wire_put_varint(rope, FLOE_PB_INT64_LIST_VALUE, truth);
    }
  } else if (floe_json_read_number(reader, FLOE_INT64, &integer)) {
    floe_wire_put_varint(rope, FLOE_PB_INT64_LIST_VALUE, integer);
  }
}

// The values are read twice, since the last may change the kind of the first. An empty list becomes
// a feature of no kind, which suits every type.
static void put_feature(floe_json_reader *reader, floe_rope *rope) {
  bool is_list = floe_json_peek(reader) == FLOE_JSON_LIST;
  const char *start = reader->next;
  uint32_t kind = is_list ? skip_list(reader) : skip_value(reader);
  if (reader->error || kind == NO_KIND) {
    return;
  }
  reader->next = start;
  floe_wire_mark list = floe_wire_begin(rope, kind);
  if (is_list) {
    floe_json_enter(reader, FLOE_JSON_LIST);
    while (floe_json_next_item(reader)) {
      put_value(reader, rope, kind);
    }
  } else {
    put_value(reader, rope, kind);
  }
  floe_wire_end(rope, list);
}

bool floe_json_read_example(floe_json_reader *reader, floe_buffer *example) {
  FLOE_SCOPED_BUFFER(name);
  floe_rope rope = {*example};
  floe_bytes key;
  floe_wire_mark features = floe_wire_begin(&rope, FLOE_PB_EXAMPLE_FEATURES);
  floe_json_enter(reader, FLOE_JSON_OBJECT);
  while (floe_json_next_member(reader, &key)) {
    name.size = 0;
    floe_buffer_append(&name, key.data, key.size);
    floe_wire_mark entry = floe_wire_begin(&rope, FLOE_PB_FEATURES_FEATURE);
    floe_wire_put_bytes(&rope, FLOE_PB_MAP_KEY, key);
    floe_wire_mark feature = floe_wire_begin(&rope, FLOE_PB_MAP_VALUE);
    put_feature(reader, &rope);
    floe_wire_end(&rope, feature);
    floe_wire_end(&rope, entry);
    if (reader->error) {
      reader->error =
          floe_annotate(reader->error, "feature '%.*s'", FLOE_SHOW(floe_buffer_bytes(&name)));
    }
  }
  floe_wire_end(&rope, features);
  *example = rope.buffer;
  if (example->failed) {
    floe_json_fail(reader, floe_no_memory());
  }
  return !reader->error;
}
