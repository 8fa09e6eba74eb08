// Scored rows as JSON Lines: an object for each.

#include "floe/json.h"
#include "score/write/writers.h"

static void write_key(floe_bytes key, floe_buffer *json) {
  if (!json->failed && json->data[json->size - 1] != '{') {
    floe_buffer_append_char(json, ',');
  }
  floe_json_write_string(json, key);
  floe_buffer_append_char(json, ':');
}

static void write_own(const floe_layout *layout, const floe_scored_row *scored, size_t column,
                      floe_bytes key, floe_buffer *json) {
  const floe_cell *cell = &scored->row->cells[column];
  bool is_blank = floe_cell_is_blank(cell);
  // A separator at the end of each line makes such a column.
  if (is_blank && !scored->row->names.items[column].size) {
    return;
  }
  write_key(key, json);
  if (is_blank && floe_layout_number_type(layout, scored->binding, column)) {
    floe_buffer_append_text(json, "null");
  } else if (!floe_write_fed_number(layout, scored, column, json)) {
    floe_cell_write_json(cell, json);
  }
}

static floe_status format(const floe_row_writer *writer, const floe_scored_row *scored,
                          floe_buffer *json) {
  const floe_layout *layout = writer->layout;
  const floe_placement *placement = scored->placement;
  floe_buffer_append_char(json, '{');
  for (size_t i = 0; i < layout->own.count; i++) {
    if (placement->sources[i] != FLOE_NO_PLACE) {
      write_own(layout, scored, placement->sources[i], floe_bytes_of(layout->own.items[i].key),
                json);
    }
  }
  for (size_t i = 0; i < placement->extras.count; i++) {
    size_t column = placement->extras.items[i];
    floe_bytes name = scored->row->names.items[column];
    if (floe_map_find(&layout->keys, name)) {
      return floe_fail_extra_column(scored, column);
    }
    write_own(layout, scored, column, name, json);
  }
  for (size_t i = 0; i < layout->output_count; i++) {
    write_key(floe_bytes_of(layout->outputs[i].key), json);
    floe_cell_write_json(&scored->outputs[i], json);
  }
  floe_buffer_append_text(json, "}\n");
  return floe_buffer_status(json);
}

floe_status floe_json_lines_writer_open(floe_arena *arena, const floe_layout *layout,
                                        floe_sink *sink, floe_row_writer **writer) {
  FLOE_TRY(FLOE_NEW(arena, *writer, 1));
  **writer = (floe_row_writer){format, floe_deliver_text, 1, layout, sink};
  return FLOE_OK;
}
