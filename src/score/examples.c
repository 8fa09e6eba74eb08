#include "score/examples.h"

#include <stdlib.h>

#include "proto/wire.h"

// Building

static void put_feature(floe_rope *rope, uint32_t tag, floe_dtype dtype, floe_bytes elements) {
  floe_wire_mark feature = floe_wire_begin(rope, tag);
  floe_wire_mark list;
  size_t count = elements.size / floe_dtype_size(dtype);
  if (dtype == FLOE_STRING) {
    list = floe_wire_begin(rope, FLOE_PB_FEATURE_BYTES_LIST);
    for (size_t i = 0; i < count; i++) {
      floe_wire_put_bytes(rope, FLOE_PB_BYTES_LIST_VALUE, ((const floe_bytes *)elements.data)[i]);
    }
  } else if (dtype == FLOE_FLOAT32) {
    list = floe_wire_begin(rope, FLOE_PB_FEATURE_FLOAT_LIST);
    floe_wire_put_bytes(rope, FLOE_PB_FLOAT_LIST_VALUE_PACKED, elements);
  } else {
    list = floe_wire_begin(rope, FLOE_PB_FEATURE_INT64_LIST);
    for (size_t i = 0; i < count; i++) {
      floe_wire_put_varint(rope, FLOE_PB_INT64_LIST_VALUE, ((const int64_t *)elements.data)[i]);
    }
  }
  floe_wire_end(rope, list);
  floe_wire_end(rope, feature);
}

static void put_entry(floe_rope *rope, const floe_row_input *input,
                      const floe_input_values *values) {
  floe_bytes elements = floe_buffer_bytes(&values->elements);
  floe_wire_mark entry = floe_wire_begin(rope, FLOE_PB_FEATURES_FEATURE);
  floe_wire_put_bytes(rope, FLOE_PB_MAP_KEY, input->name);
  if (input->kind == FLOE_INPUT_FEATURE) {
    put_feature(rope, FLOE_PB_MAP_VALUE, input->dtype, elements);
  } else {
    floe_wire_mark steps = floe_wire_begin(rope, FLOE_PB_MAP_VALUE);
    size_t step_size = (size_t)values->shape.dims[1] * floe_dtype_size(input->dtype);
    for (size_t start = 0; start < elements.size; start += step_size) {
      put_feature(rope, FLOE_PB_FEATURE_LIST_FEATURE, input->dtype,
                  (floe_bytes){elements.data + start, step_size});
    }
    floe_wire_end(rope, steps);
  }
  floe_wire_end(rope, entry);
}

static void put_map(floe_rope *rope, uint32_t tag, floe_row_input_kind kind,
                    const floe_row_inputs *inputs, const floe_input_values *values) {
  floe_wire_mark map = floe_wire_begin(rope, tag);
  for (size_t i = 0; i < inputs->count; i++) {
    if (inputs->items[i].kind == kind && values[i].is_given) {
      put_entry(rope, &inputs->items[i], &values[i]);
    }
  }
  floe_wire_end(rope, map);
}

floe_status floe_example_build(const floe_row_inputs *inputs, const floe_input_values *values,
                               floe_arena *arena, floe_bytes *example) {
  FLOE_SCOPED_ROPE(rope);
  bool has_lists = false;
  for (size_t i = 0; i < inputs->count; i++) {
    has_lists |= inputs->items[i].kind == FLOE_INPUT_FEATURE_LIST;
  }
  // The context of a tf.SequenceExample has the form and the place of a tf.Example's features.
  put_map(&rope, FLOE_PB_EXAMPLE_FEATURES, FLOE_INPUT_FEATURE, inputs, values);
  if (has_lists) {
    put_map(&rope, FLOE_PB_SEQUENCE_EXAMPLE_FEATURE_LISTS, FLOE_INPUT_FEATURE_LIST, inputs, values);
  }
  return floe_rope_flatten(&rope, arena, example);
}

// Splitting

typedef struct {
  floe_bytes name; // A NUL follows it.
  floe_bytes feature;
} named_feature;

typedef FLOE_VECTOR(named_feature) named_features;

static floe_status list_features(floe_bytes record, floe_arena *arena, named_features *features) {
  floe_wire_reader example = floe_wire_read(record);
  floe_field map;
  while (floe_wire_next_of(&example, FLOE_PB_EXAMPLE_FEATURES, &map)) {
    floe_wire_reader entries = floe_wire_read(map.bytes);
    floe_field entry;
    while (floe_wire_next_of(&entries, FLOE_PB_FEATURES_FEATURE, &entry)) {
      named_feature found;
      FLOE_TRY(floe_wire_split_entry(entry.bytes, &found.name, &found.feature));
      FLOE_TRY(floe_arena_text(arena, found.name, &found.name.data));
      FLOE_TRY(FLOE_PUSH(arena, features, found));
    }
    FLOE_TRY(floe_wire_finish(&entries));
  }
  return floe_wire_finish(&example);
}

// "x2" comes before "x10". Entries with one name keep their order.
static int compare_features(const void *a, const void *b) {
  const named_feature *first = a;
  const named_feature *second = b;
  int order = strverscmp(first->name.data, second->name.data);
  return order ? order : ((uintptr_t)first->feature.data > (uintptr_t)second->feature.data) * 2 - 1;
}

static floe_status read_list(floe_bytes list, floe_dtype dtype, floe_buffer *elements) {
  floe_wire_type type = dtype == FLOE_FLOAT32 ? FLOE_WIRE_FIXED32 : FLOE_WIRE_VARINT;
  floe_wire_reader reader = floe_wire_read(list);
  floe_field field;
  while (floe_wire_next(&reader, &field)) {
    bool is_payload = field.tag == FLOE_PB_BYTES_LIST_VALUE;
    if (dtype == FLOE_STRING && is_payload) {
      floe_buffer_append(elements, &field.bytes, sizeof field.bytes);
    } else if (dtype != FLOE_STRING && (is_payload || field.tag == (1 << 3 | type))) {
      while (floe_wire_next_scalar(&reader, &field, type)) {
        floe_buffer_append(elements, &field.value, floe_dtype_size(dtype));
      }
    }
  }
  FLOE_TRY(floe_buffer_status(elements));
  return floe_wire_finish(&reader);
}

// A feature with one value becomes a scalar.
static floe_status read_feature(floe_bytes feature, floe_arena *arena, floe_buffer *elements,
                                floe_cell *cell) {
  floe_wire_reader reader = floe_wire_read(feature);
  floe_field list;
  if (!floe_wire_next(&reader, &list)) {
    return floe_wire_finish(&reader);
  }
  floe_dtype dtype = list.tag == FLOE_PB_FEATURE_BYTES_LIST   ? FLOE_STRING
                     : list.tag == FLOE_PB_FEATURE_FLOAT_LIST ? FLOE_FLOAT32
                                                              : FLOE_INT64;
  FLOE_REQUIRE(dtype != FLOE_INT64 || list.tag == FLOE_PB_FEATURE_INT64_LIST, "it is no feature");
  elements->size = 0;
  FLOE_TRY(read_list(list.bytes, dtype, elements));
  floe_shape *shape;
  char *kept;
  FLOE_TRY(FLOE_NEW(arena, shape, 1));
  FLOE_TRY(FLOE_RESERVE(arena, kept, elements->size));
  floe_copy(kept, elements->data, elements->size);
  shape->dims[0] = (int64_t)(elements->size / floe_dtype_size(dtype));
  shape->rank = shape->dims[0] != 1;
  *cell = floe_cell_of_elements(dtype, shape, kept);
  return FLOE_OK;
}

static floe_status split_features(floe_bytes record, floe_arena *arena, floe_row *row) {
  FLOE_SCOPED_BUFFER(elements);
  named_features features = {0};
  FLOE_TRY(list_features(record, arena, &features));
  if (features.count) {
    qsort(features.items, features.count, sizeof *features.items, compare_features);
  }
  FLOE_TRY(FLOE_NEW(arena, row->cells, features.count));
  for (size_t i = 0; i < features.count; i++) {
    const named_feature *found = &features.items[i];
    bool is_replaced = i + 1 < features.count && floe_bytes_equal(found->name, found[1].name);
    if (!is_replaced) {
      FLOE_TRY(read_feature(found->feature, arena, &elements, &row->cells[row->names.count]));
      FLOE_TRY(FLOE_PUSH(arena, &row->names, found->name));
    }
  }
  return FLOE_OK;
}

floe_status floe_example_split(floe_bytes record, floe_arena *arena, floe_row *row) {
  floe_status status = split_features(record, arena, row);
  if (status) {
    row->names.count = 0;
  }
  row->is_example = row->names.count > 0;
  return floe_status_forgive(status);
}
