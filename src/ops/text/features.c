#include "ops/text/features.h"

#include "base/map.h"
#include "ops/text/text.h"
#include "proto/wire.h"
#include "tensor/convert.h"

static floe_status find_entries(const floe_map *wanted, floe_bytes map, int64_t example) {
  floe_wire_reader reader = floe_wire_read(map);
  floe_field entry;
  floe_field key;
  floe_field value;
  while (floe_wire_next(&reader, &entry)) {
    if (entry.tag == FLOE_PB_FEATURES_FEATURE && floe_wire_entry(&reader, &entry, &key, &value)) {
      const floe_feature_column *column = floe_map_find(wanted, key.bytes);
      if (column && (value.bytes.size || !column->skips_empty)) {
        column->found[example] = value.bytes.data ? value.bytes : floe_bytes_of("");
      }
    }
  }
  return floe_wire_finish(&reader);
}

floe_status floe_features_find(floe_arena *arena, const floe_tensor *messages, uint32_t tag,
                               floe_feature_column *columns, size_t count) {
  floe_map wanted = {0};
  FLOE_TRY(floe_map_reserve(arena, &wanted, count));
  for (size_t i = 0; i < count; i++) {
    void **slot;
    FLOE_TRY(floe_map_slot(arena, &wanted, columns[i].key, &slot));
    if (*slot) {
      columns[i].found = ((const floe_feature_column *)*slot)->found;
    } else {
      FLOE_TRY(FLOE_NEW(arena, columns[i].found, (size_t)messages->count));
      *slot = &columns[i];
    }
    columns[i].batch = messages->count;
    columns[i].has_batch_axis = messages->shape.rank > 0;
  }
  for (int64_t i = 0; i < messages->count; i++) {
    floe_wire_reader reader = floe_wire_read(((const floe_bytes *)messages->data)[i]);
    floe_field field;
    while (floe_wire_next(&reader, &field)) {
      if (field.tag == tag) {
        FLOE_TRY_IN(find_entries(&wanted, field.bytes, i), "example %" PRId64, i);
      }
    }
    FLOE_TRY_IN(floe_wire_finish(&reader), "example %" PRId64, i);
  }
  return FLOE_OK;
}

// Adds the number of a Feature's values to `count`, and stores them from there on if `values` is
// not NULL.
static floe_status read_values(floe_bytes feature, floe_dtype dtype, char *values, int64_t *count) {
  floe_wire_reader reader = floe_wire_read(feature);
  floe_field field;
  if (!floe_wire_next(&reader, &field)) {
    return floe_wire_finish(&reader);
  }
  uint32_t kind = dtype == FLOE_STRING  ? FLOE_PB_FEATURE_BYTES_LIST
                  : dtype == FLOE_INT64 ? FLOE_PB_FEATURE_INT64_LIST
                                        : FLOE_PB_FEATURE_FLOAT_LIST;
  FLOE_REQUIRE(field.tag == kind, "its values are not of type %s", floe_dtype_name(dtype));
  floe_wire_type type = dtype == FLOE_INT64 ? FLOE_WIRE_VARINT : FLOE_WIRE_FIXED32;
  reader = floe_wire_read(field.bytes);
  while (floe_wire_next(&reader, &field)) {
    if (field.tag != FLOE_PB_BYTES_LIST_VALUE && (dtype == FLOE_STRING || field.tag != 8 + type)) {
      return floe_wire_malformed();
    }
    if (dtype == FLOE_STRING && values) {
      ((floe_bytes *)values)[*count] = field.bytes;
    }
    *count += dtype == FLOE_STRING;
    for (; dtype != FLOE_STRING && floe_wire_next_scalar(&reader, &field, type); ++*count) {
      if (values && dtype == FLOE_INT64) {
        ((uint64_t *)values)[*count] = field.value;
      } else if (values) {
        ((uint32_t *)values)[*count] = (uint32_t)field.value;
      }
    }
  }
  return floe_wire_finish(&reader);
}

static floe_status list_features(floe_arena *arena, floe_feature_column *column,
                                 floe_pieces *features) {
  FLOE_TRY(FLOE_NEW(arena, column->steps, (size_t)column->batch + 1));
  for (int64_t i = 0; i < column->batch; i++) {
    floe_wire_reader reader = floe_wire_read(column->found[i]);
    floe_field field;
    while (floe_wire_next(&reader, &field)) {
      if (field.tag == FLOE_PB_FEATURE_LIST_FEATURE) {
        FLOE_TRY(FLOE_PUSH(arena, features, field.bytes));
      }
    }
    FLOE_TRY(floe_wire_finish(&reader));
    column->steps[i + 1] = (int64_t)features->count;
  }
  return FLOE_OK;
}

floe_status floe_feature_decode(floe_arena *arena, floe_feature_column *column, bool is_list) {
  floe_pieces features = {0};
  if (is_list) {
    FLOE_TRY(list_features(arena, column, &features));
  } else {
    features = (floe_pieces){column->found, (size_t)column->batch};
  }
  column->feature_count = (int64_t)features.count;
  FLOE_TRY(FLOE_NEW(arena, column->starts, features.count + 1));
  int64_t count = 0;
  for (size_t i = 0; i < features.count; i++) {
    FLOE_TRY(read_values(features.items[i], column->dtype, NULL, &count));
    column->starts[i + 1] = count;
  }
  column->values = floe_arena_allocate(arena, (size_t)count, floe_dtype_size(column->dtype));
  if (!column->values) {
    return floe_no_memory();
  }
  count = 0;
  for (size_t i = 0; i < features.count; i++) {
    FLOE_TRY(read_values(features.items[i], column->dtype, column->values, &count));
  }
  return FLOE_OK;
}

static int64_t longest(const int64_t *starts, int64_t count) {
  int64_t length = 0;
  for (int64_t i = 0; i < count; i++) {
    length = FLOE_MAX(length, starts[i + 1] - starts[i]);
  }
  return length;
}

static floe_status allocate_batch(floe_call *call, const floe_feature_column *column, int result,
                                  floe_shape shape) {
  if (column->has_batch_axis) {
    FLOE_TRY(floe_shape_insert(&shape, 0, column->batch));
  }
  return floe_call_allocate(call, result, &shape);
}

// Fills a row of `width` elements with the values from `begin` to `end`, and then with `padding`.
static void fill_row(floe_tensor *target, int64_t row, int64_t width,
                     const floe_feature_column *column, int64_t begin, int64_t end,
                     const void *padding) {
  size_t size = floe_dtype_size(column->dtype);
  char *start = (char *)target->data + (size_t)(row * width) * size;
  floe_copy(start, column->values + (size_t)begin * size, (size_t)(end - begin) * size);
  for (int64_t i = end - begin; i < width; i++) {
    memcpy(start + (size_t)i * size, padding, size);
  }
}

floe_status floe_feature_dense(floe_call *call, const floe_feature_column *column, floe_shape shape,
                               const floe_tensor *fallback, int values) {
  bool is_padded = shape.rank > 0 && shape.dims[0] < 0;
  int64_t stride = floe_shape_span(&shape, is_padded, shape.rank);
  FLOE_REQUIRE(is_padded ? fallback->count == 1
                         : fallback->count == 0 || floe_shape_equal(&fallback->shape, &shape),
               "a default of shape %s does not suit the shape %s",
               floe_shape_show(&fallback->shape).text, floe_shape_show(&shape).text);
  if (is_padded) {
    shape.dims[0] = stride ? longest(column->starts, column->batch) / stride : 0;
  }
  FLOE_TRY(allocate_batch(call, column, values, shape));
  int64_t width = floe_shape_count(&shape);
  for (int64_t i = 0; i < column->batch; i++) {
    int64_t count = column->starts[i + 1] - column->starts[i];
    if (!is_padded && column->found[i].size == 0) {
      FLOE_REQUIRE(fallback->count, "example %" PRId64 " lacks it, and it has no default", i);
      size_t size = floe_tensor_size(fallback);
      memcpy((char *)call->out[values]->data + (size_t)i * size, fallback->data, size);
      continue;
    }
    FLOE_REQUIRE(is_padded && stride ? count % stride == 0 : count == stride,
                 "example %" PRId64 " has %" PRId64 " values, where %s%" PRId64 " are needed", i,
                 count, is_padded ? "multiples of " : "", stride);
    fill_row(call->out[values], i, width, column, column->starts[i], column->starts[i + 1],
             fallback->data);
  }
  return FLOE_OK;
}

floe_status floe_feature_dense_list(floe_call *call, const floe_feature_column *column,
                                    const floe_shape *shape, int values, int lengths) {
  static const floe_bytes zero = {0};
  int64_t stride = floe_shape_count(shape);
  for (int64_t i = 0; i < column->feature_count; i++) {
    int64_t count = column->starts[i + 1] - column->starts[i];
    FLOE_REQUIRE(count == stride, "a step has %" PRId64 " values, where %" PRId64 " are needed",
                 count, stride);
  }
  floe_shape padded = *shape;
  FLOE_TRY(floe_shape_insert(&padded, 0, longest(column->steps, column->batch)));
  FLOE_TRY(allocate_batch(call, column, values, padded));
  if (lengths >= 0) {
    FLOE_TRY(allocate_batch(call, column, lengths, *FLOE_SCALAR));
  }
  for (int64_t i = 0; i < column->batch; i++) {
    fill_row(call->out[values], i, floe_shape_count(&padded), column, column->steps[i] * stride,
             column->steps[i + 1] * stride, &zero);
    if (lengths >= 0) {
      ((int64_t *)call->out[lengths]->data)[i] = column->steps[i + 1] - column->steps[i];
    }
  }
  return FLOE_OK;
}

floe_status floe_feature_sparse(floe_call *call, const floe_feature_column *column, int indices,
                                int values, int shape) {
  const int64_t *steps = column->steps;
  int64_t total = column->starts[column->feature_count];
  int64_t dims[] = {column->batch, steps ? longest(steps, column->batch) : 0, 0};
  int last = steps ? 2 : 1;
  int first = !column->has_batch_axis;
  dims[last] = longest(column->starts, column->feature_count);
  FLOE_TRY(floe_text_give(call, shape, dims + first, (size_t)(last + 1 - first)));
  FLOE_TRY(floe_text_give(call, values, column->values, (size_t)total));
  FLOE_TRY(floe_call_allocate(call, indices, FLOE_SHAPE(total, last + 1 - first)));
  int64_t *next = call->out[indices]->data;
  for (int64_t feature = 0, example = 0; feature < column->feature_count; feature++) {
    while (steps && steps[example + 1] <= feature) {
      example++;
    }
    int64_t place[] = {steps ? example : feature, steps ? feature - steps[example] : 0, 0};
    for (; place[last] < column->starts[feature + 1] - column->starts[feature]; place[last]++) {
      for (int axis = first; axis <= last; axis++) {
        *next++ = place[axis];
      }
    }
  }
  return FLOE_OK;
}

static floe_status give_splits(floe_call *call, int result, const int64_t *splits, int64_t rows) {
  FLOE_TRY(floe_call_allocate(call, result, FLOE_SHAPE(rows + 1)));
  floe_convert(call->out_types[result], call->out[result]->data, FLOE_INT64, splits, rows + 1);
  return FLOE_OK;
}

floe_status floe_feature_ragged(floe_call *call, const floe_feature_column *column, int values,
                                int outer, int inner) {
  int64_t count = column->feature_count;
  FLOE_TRY(floe_text_give(call, values, column->values, (size_t)column->starts[count]));
  if (column->steps) {
    FLOE_TRY(give_splits(call, inner, column->starts, count));
  }
  if (column->has_batch_axis) {
    return give_splits(call, outer, column->steps ? column->steps : column->starts, column->batch);
  }
  // Nothing splits a single example, and TensorFlow leaves only a placeholder.
  bool is_example = floe_node_is(call->kernel->node, "ParseExampleV2");
  FLOE_TRY(floe_call_allocate(call, outer, is_example ? FLOE_SHAPE(0) : FLOE_SCALAR));
  memset(call->out[outer]->data, 0, floe_tensor_size(call->out[outer]));
  return FLOE_OK;
}
