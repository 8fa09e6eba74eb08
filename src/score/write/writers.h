// Writing scored rows, in each form.
//
// Any thread formats rows into buffers. One thread at a time then delivers those, in their order.

#pragma once

#include "platform/output.h"
#include "score/write/layout.h"

typedef struct floe_scored_row {
  const floe_row *row;
  const floe_binding *binding;
  const floe_placement *placement;
  const floe_cell *outputs;
} floe_scored_row;

// The first member of each kind of writer. It belongs to the arena that it was opened in.
typedef struct floe_row_writer {
  // Appends to `buffer_count` buffers.
  floe_status (*format)(const struct floe_row_writer *writer, const floe_scored_row *scored,
                        floe_buffer *buffers);
  floe_status (*deliver)(struct floe_row_writer *writer, const floe_buffer *buffers);
  size_t buffer_count;
  const floe_layout *layout;
  floe_sink *sink; // Of text.
} floe_row_writer;

FLOE_MUST_USE floe_status floe_json_lines_writer_open(floe_arena *arena, const floe_layout *layout,
                                                      floe_sink *sink, floe_row_writer **writer);

// Writes the header.
FLOE_MUST_USE floe_status floe_csv_writer_open(floe_arena *arena, const floe_layout *layout,
                                               floe_csv_dialect dialect, floe_sink *sink,
                                               floe_row_writer **writer);

// Collects an array for each column: in nameless files in `folder`, or with NULL in memory.
FLOE_MUST_USE floe_status floe_array_writer_open(floe_arena *arena, const floe_layout *layout,
                                                 const char *folder, floe_row_writer **writer);

// These end an array writer: one with a folder, and one without. The columns belong to `arena`.
FLOE_MUST_USE floe_status floe_array_writer_save(floe_row_writer *writer, floe_output *output);
FLOE_MUST_USE floe_status floe_array_writer_take(floe_row_writer *writer, floe_arena *arena,
                                                 floe_columns *columns);

// For the writers.

// The `deliver` of text.
FLOE_MUST_USE floe_status floe_deliver_text(floe_row_writer *writer, const floe_buffer *buffers);

// As JSON, on one line.
void floe_cell_write_json(const floe_cell *cell, floe_buffer *json);

// Appends the number in a row's column as JSON, if it is text that feeds a numeric input.
bool floe_write_fed_number(const floe_layout *layout, const floe_scored_row *scored, size_t column,
                           floe_buffer *json);

// For a row that has a column which the layout lacks.
FLOE_FAILURE floe_status floe_fail_extra_column(const floe_scored_row *scored, size_t column);
