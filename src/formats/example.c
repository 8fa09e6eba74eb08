#include "formats/example.h"

#include "proto/wire.h"

static floe_status put_value(floe_rope *rope, uint32_t list_tag, const json_t *value) {
  bool is_text = list_tag == FLOE_PB_FEATURE_BYTES_LIST;
  FLOE_REQUIRE(is_text ? json_is_string(value) : json_is_number(value),
               "it must hold either numbers or strings");
  if (is_text) {
    floe_wire_put_bytes(rope, FLOE_PB_BYTES_LIST_VALUE,
                        (floe_bytes){json_string_value(value), json_string_length(value)});
  } else if (list_tag == FLOE_PB_FEATURE_FLOAT_LIST) {
    floe_wire_put_float(rope, FLOE_PB_FLOAT_LIST_VALUE, (float)json_number_value(value));
  } else {
    floe_wire_put_varint(rope, FLOE_PB_INT64_LIST_VALUE, json_integer_value(value));
  }
  return FLOE_OK;
}

static const json_t *value_at(const json_t *values, size_t index) {
  return json_is_array(values) ? json_array_get(values, index) : values;
}

// An empty list becomes a feature of no kind, which suits every type.
static floe_status put_feature(floe_rope *rope, const json_t *values) {
  size_t count = json_is_array(values) ? json_array_size(values) : 1;
  uint32_t tag = FLOE_PB_FEATURE_INT64_LIST;
  for (size_t i = 0; i < count; i++) {
    tag = json_is_real(value_at(values, i))     ? FLOE_PB_FEATURE_FLOAT_LIST
          : json_is_string(value_at(values, i)) ? FLOE_PB_FEATURE_BYTES_LIST
                                                : tag;
  }
  if (!count) {
    return FLOE_OK;
  }
  floe_wire_mark list = floe_wire_begin(rope, tag);
  for (size_t i = 0; i < count; i++) {
    FLOE_TRY(put_value(rope, tag, value_at(values, i)));
  }
  floe_wire_end(rope, list);
  return FLOE_OK;
}

floe_status floe_example_encode(const json_t *features, floe_arena *arena, floe_bytes *example) {
  FLOE_SCOPED_ROPE(rope);
  const char *name;
  json_t *values;
  floe_wire_mark all = floe_wire_begin(&rope, FLOE_PB_EXAMPLE_FEATURES);
  json_object_foreach ((json_t *)features, name, values) {
    floe_wire_mark entry = floe_wire_begin(&rope, FLOE_PB_FEATURES_FEATURE);
    floe_wire_put_text(&rope, FLOE_PB_MAP_KEY, name);
    floe_wire_mark feature = floe_wire_begin(&rope, FLOE_PB_MAP_VALUE);
    FLOE_TRY_IN(put_feature(&rope, values), "feature '%s'", name);
    floe_wire_end(&rope, feature);
    floe_wire_end(&rope, entry);
  }
  floe_wire_end(&rope, all);
  return floe_rope_flatten(&rope, arena, example);
}
