#include "score/write/writers.h"

#include "floe/json.h"

floe_status floe_deliver_text(floe_row_writer *writer, const floe_buffer *buffers) {
  return floe_sink_write_chunks(writer->sink, buffers->data, buffers->size);
}

static void append_without_spaces(floe_bytes value, floe_buffer *json) {
  bool is_in_string = false;
  bool is_escaped = false;
  for (size_t i = 0; i < value.size; i++) {
    char character = value.data[i];
    if (is_in_string || character > ' ') {
      floe_buffer_append_char(json, character);
    }
    is_in_string ^= character == '"' && !is_escaped;
    is_escaped = character == '\\' && !is_escaped;
  }
}

// Appends the slice at `*next`, which lacks the axes before `axis`, and moves past it.
static void append_elements(const floe_cell *cell, int axis, const char **next, floe_buffer *json) {
  if (axis == cell->shape->rank) {
    floe_json_write_element(json, cell->dtype, *next, false);
    *next += floe_dtype_size(cell->dtype);
    return;
  }
  floe_buffer_append_char(json, '[');
  for (int64_t i = 0; i < cell->shape->dims[axis]; i++) {
    if (i) {
      floe_buffer_append_char(json, ',');
    }
    append_elements(cell, axis + 1, next, json);
  }
  floe_buffer_append_char(json, ']');
}

void floe_cell_write_json(const floe_cell *cell, floe_buffer *json) {
  if (cell->kind == FLOE_CELL_EMPTY) {
    floe_buffer_append_text(json, "null");
  } else if (cell->kind == FLOE_CELL_JSON) {
    append_without_spaces(cell->bytes, json);
  } else if (cell->kind == FLOE_CELL_ELEMENTS) {
    append_elements(cell, 0, &(const char *){cell->bytes.data}, json);
  } else {
    floe_json_write_element(json, FLOE_STRING, &cell->bytes, false);
  }
}

bool floe_write_fed_number(const floe_layout *layout, const floe_scored_row *scored, size_t column,
                           floe_buffer *json) {
  const floe_cell *cell = &scored->row->cells[column];
  floe_dtype dtype = floe_layout_number_type(layout, scored->binding, column);
  if (!dtype || cell->kind != FLOE_CELL_TEXT || !cell->bytes.size) {
    return false;
  }
  if (cell->bytes.data[0] == '[') {
    append_without_spaces(cell->bytes, json);
    return true;
  }
  // The column keeps digits that the input has no room for.
  dtype = floe_dtype_is(dtype, FLOE_KIND_FLOAT | FLOE_KIND_COMPLEX) ? FLOE_FLOAT64 : dtype;
  uint64_t element;
  floe_status status =
      floe_number_read(cell->bytes, scored->row->record->table->mark, dtype, &element);
  if (!status) {
    floe_json_write_element(json, dtype, &element, false);
  }
  floe_status_free(status);
  return !status;
}

floe_status floe_fail_extra_column(const floe_scored_row *scored, size_t column) {
  return floe_advise(
      floe_fail(FLOE_INVALID,
                "the result has no place for column '%.*s', which the first rows lack",
                FLOE_SHOW(scored->row->names.items[column])),
      "choose the columns to write with {keep}");
}
