#include "score/batch.h"

#include "score/examples.h"

static void free_elements(void *resource) {
  floe_batch *batch = resource;
  for (size_t i = 0; i < batch->inputs->count; i++) {
    floe_buffer_free(&batch->values[i].elements);
  }
}

floe_status floe_batch_create(floe_arena *arena, const floe_row_inputs *inputs,
                              floe_batch **batch) {
  FLOE_TRY(FLOE_NEW(arena, *batch, 1));
  (*batch)->inputs = inputs;
  FLOE_TRY(FLOE_NEW(arena, (*batch)->values, inputs->count));
  return floe_arena_own(arena, *batch, free_elements);
}

void floe_batch_clear(floe_batch *batch) {
  batch->row_count = 0;
  for (size_t i = 0; i < batch->inputs->count; i++) {
    batch->values[i].is_given = false;
    batch->values[i].elements.size = 0;
  }
}

// Reading a row

static floe_shape without_ones(const floe_shape *shape) {
  floe_shape kept = {0};
  for (int axis = 0; axis < shape->rank; axis++) {
    if (shape->dims[axis] != 1) {
      kept.dims[kept.rank++] = shape->dims[axis];
    }
  }
  return kept;
}

// Gives `shape` the form of `wanted`, if the elements keep their meaning: a flat list may fill any
// shape and be filled by any, but [3,8,8] is no [8,8,3].
static bool fit_shape(floe_shape *shape, const floe_shape *wanted) {
  if (floe_shape_compatible(shape, wanted)) {
    return true;
  }
  floe_shape fitted = *wanted;
  int64_t count = floe_shape_count(shape);
  for (int axis = 0; axis < fitted.rank; axis++) {
    if (fitted.dims[axis] < 0) {
      fitted.dims[axis] = 1;
      int64_t others = floe_shape_count(&fitted);
      fitted.dims[axis] = others > 0 ? count / others : FLOE_UNKNOWN;
    }
  }
  floe_shape given_sides = without_ones(shape);
  floe_shape fitted_sides = without_ones(&fitted);
  bool is_flattened = wanted->rank == 1 && wanted->dims[0] >= 0;
  bool keeps_meaning =
      shape->rank <= 1 || is_flattened || floe_shape_equal(&given_sides, &fitted_sides);
  if (!keeps_meaning || floe_shape_count(&fitted) != count) {
    return false;
  }
  *shape = fitted;
  return true;
}

static floe_status check_shape(const floe_row_input *input, floe_shape *shape) {
  FLOE_REQUIRE(fit_shape(shape, &input->shape), "it has the shape %s, and input '%.*s' takes %s",
               floe_shape_show(shape).text, FLOE_SHOW(input->name),
               floe_shape_show(&input->shape).text);
  return FLOE_OK;
}

static floe_status read_whole_cell(const floe_row_input *input, floe_cell cell,
                                   const floe_cell_request *request, floe_input_values *values) {
  // In a CSV, only the input can tell a list of strings from a string that starts with a bracket.
  bool takes_list = input->shape.rank > 0 && floe_shape_count(&input->shape) != 1;
  if (takes_list && cell.kind == FLOE_CELL_TEXT && floe_bytes_ends_with(cell.bytes, "]") &&
      (floe_bytes_starts_with(cell.bytes, "[\"") || floe_bytes_starts_with(cell.bytes, "['") ||
       floe_bytes_is(cell.bytes, "[]"))) {
    cell.kind = FLOE_CELL_JSON;
  }
  FLOE_TRY(floe_cell_read(&cell, request, &values->elements, &values->shape));
  return check_shape(input, &values->shape);
}

static floe_status read_one_value(const floe_cell *cell, const floe_cell_request *request,
                                  floe_buffer *elements) {
  float number;
  if (cell->kind == FLOE_CELL_TEXT && request->dtype == FLOE_FLOAT32 &&
      floe_number_read_short(cell->bytes, request->mark, &number)) {
    floe_buffer_append(elements, &number, sizeof number);
    return floe_buffer_status(elements);
  }
  floe_shape shape;
  FLOE_TRY(floe_cell_read(cell, request, elements, &shape));
  FLOE_REQUIRE(floe_shape_count(&shape) == 1, "it has the shape %s, and one value is needed",
               floe_shape_show(&shape).text);
  return FLOE_OK;
}

static floe_status read_columns(const floe_row_input *input, const floe_row *row,
                                floe_places columns, const floe_cell_request *request,
                                floe_input_values *values) {
  bool is_blank = true;
  for (size_t i = 0; is_blank && i < columns.count; i++) {
    is_blank = floe_cell_is_blank(&row->cells[columns.items[i]]);
  }
  values->is_given = columns.count && !(is_blank && input->is_optional);
  if (!values->is_given) {
    return FLOE_OK;
  }
  if (columns.count == 1) {
    FLOE_TRY_IN(read_whole_cell(input, row->cells[columns.items[0]], request, values),
                "column '%.*s'", FLOE_SHOW(row->names.items[columns.items[0]]));
    return FLOE_OK;
  }
  for (size_t i = 0; i < columns.count; i++) {
    FLOE_TRY_IN(read_one_value(&row->cells[columns.items[i]], request, &values->elements),
                "column '%.*s'", FLOE_SHOW(row->names.items[columns.items[i]]));
  }
  values->shape.rank = 1;
  values->shape.dims[0] = (int64_t)columns.count;
  return check_shape(input, &values->shape);
}

// Moves the features' values into the input that takes them as one string.
static floe_status build_example(floe_batch *batch, floe_arena *arena) {
  const floe_row_inputs *inputs = batch->inputs;
  floe_input_values *examples = &batch->values[inputs->examples];
  floe_bytes example;
  FLOE_TRY(floe_example_build(inputs, batch->values, arena, &example));
  for (size_t i = 0; i < inputs->count; i++) {
    batch->values[i].is_given &= !floe_row_input_is_feature(&inputs->items[i]);
  }
  examples->is_given = true;
  examples->shape.rank = 0;
  floe_buffer_append(&examples->elements, &example, sizeof example);
  FLOE_TRY(floe_buffer_status(&examples->elements));
  return check_shape(&inputs->items[inputs->examples], &examples->shape);
}

floe_status floe_batch_read_row(floe_batch *batch, const floe_row *row, const floe_binding *binding,
                                floe_pixel_range pixels, floe_arena *arena) {
  floe_batch_clear(batch);
  batch->row_count = 1;
  for (size_t i = 0; i < batch->inputs->count; i++) {
    const floe_row_input *input = &batch->inputs->items[i];
    floe_cell_request request = {input->dtype, &input->shape, pixels, row->record->table->mark,
                                 arena};
    if (i == binding->unnamed_input) {
      batch->values[i].is_given = true;
      FLOE_TRY(read_whole_cell(input, row->unnamed, &request, &batch->values[i]));
    } else {
      FLOE_TRY(read_columns(input, row, binding->columns[i], &request, &batch->values[i]));
    }
  }
  return binding->builds_examples ? build_example(batch, arena) : FLOE_OK;
}

// Joining rows

bool floe_batch_accepts(const floe_batch *batch, const floe_batch *more) {
  for (size_t i = 0; batch->row_count && i < batch->inputs->count; i++) {
    const floe_input_values *own = &batch->values[i];
    const floe_input_values *other = &more->values[i];
    bool can_stack = batch->inputs->items[i].has_batch_axis && own->is_given && other->is_given &&
                     floe_shape_equal(&own->shape, &other->shape);
    if (!can_stack && (own->is_given || other->is_given)) {
      return false;
    }
  }
  return true;
}

floe_status floe_batch_append(floe_batch *batch, const floe_batch *more) {
  for (size_t i = 0; i < batch->inputs->count; i++) {
    floe_input_values *own = &batch->values[i];
    const floe_input_values *other = &more->values[i];
    if (other->is_given) {
      own->is_given = true;
      floe_shape_copy(&own->shape, &other->shape);
      floe_buffer_append(&own->elements, other->elements.data, other->elements.size);
      FLOE_TRY(floe_buffer_status(&own->elements));
    }
  }
  batch->row_count += more->row_count;
  return FLOE_OK;
}

size_t floe_batch_size(const floe_batch *batch) {
  size_t size = 0;
  for (size_t i = 0; i < batch->inputs->count; i++) {
    size += batch->values[i].elements.size;
  }
  return size;
}

// Making tensors

// A sparse tensor that has a value at each place of `shape`.
static floe_status make_sparse_parts(const floe_shape *shape, floe_tensor **indices,
                                     floe_tensor **dense_shape) {
  int64_t count = floe_shape_count(shape);
  FLOE_TRY(floe_tensor_new(FLOE_INT64, FLOE_SHAPE(count, shape->rank), indices));
  int64_t *index = (*indices)->data;
  for (int64_t i = 0; i < count; i++, index += shape->rank) {
    int64_t rest = i;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
      index[axis] = rest % shape->dims[axis];
      rest /= shape->dims[axis];
    }
  }
  return floe_tensor_from(FLOE_INT64, FLOE_SHAPE(shape->rank), shape->dims, dense_shape);
}

static floe_status make_row_splits(const floe_shape *shape, floe_tensor **splits) {
  FLOE_TRY(floe_tensor_new(FLOE_INT64, FLOE_SHAPE(shape->dims[0] + 1), splits));
  for (int64_t row = 0; row <= shape->dims[0]; row++) {
    ((int64_t *)(*splits)->data)[row] = row * shape->dims[1];
  }
  return FLOE_OK;
}

// Makes the parts that an input has beside its values, and turns `shape` into that of the values.
static floe_status make_other_parts(const floe_row_input *input, floe_shape *shape,
                                    floe_tensor **tensors) {
  if (input->kind == FLOE_INPUT_SPARSE) {
    FLOE_TRY(make_sparse_parts(shape, &tensors[input->places[1]], &tensors[input->places[2]]));
    *shape = *FLOE_SHAPE(floe_shape_count(shape));
  } else if (input->kind == FLOE_INPUT_RAGGED) {
    FLOE_TRY(make_row_splits(shape, &tensors[input->places[1]]));
    shape->dims[1] *= shape->dims[0];
    floe_shape_remove(shape, 0);
  }
  return FLOE_OK;
}

static floe_status make_input(const floe_batch *batch, size_t index, size_t first, size_t count,
                              floe_tensor **tensors) {
  const floe_row_input *input = &batch->inputs->items[index];
  const floe_input_values *values = &batch->values[index];
  size_t row_size = values->elements.size / batch->row_count;
  size_t rows = input->has_batch_axis ? FLOE_MAX(count, (size_t)batch->inputs->fixed_batch) : 1;
  floe_shape shape = values->shape;
  if (input->has_batch_axis) {
    FLOE_TRY(floe_shape_insert(&shape, 0, (int64_t)rows));
  }
  FLOE_TRY(make_other_parts(input, &shape, tensors));
  floe_tensor **tensor = &tensors[input->places[0]];
  FLOE_TRY(floe_tensor_new(input->dtype, &shape, tensor));
  if (!row_size) {
    return FLOE_OK;
  }
  char *target = (*tensor)->data;
  memcpy(target, values->elements.data + first * row_size, count * row_size);
  for (size_t row = count; row < rows; row++) {
    memcpy(target + row * row_size, target + (count - 1) * row_size, row_size);
  }
  return floe_tensor_seal(*tensor);
}

floe_status floe_batch_make_tensors(const floe_batch *batch, size_t first, size_t count,
                                    floe_tensor **tensors) {
  for (size_t i = 0; i < batch->inputs->count; i++) {
    if (batch->values[i].is_given) {
      FLOE_TRY(make_input(batch, i, first, count, tensors));
    }
  }
  return FLOE_OK;
}
