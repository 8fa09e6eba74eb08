// Rows, and the tables that they come from.
//
// Reading has two steps, so that threads can share most of it. One thread at a time cuts a table
// into records, which are the bytes of one row each. Any thread then splits a record into cells.

#pragma once

#include "score/cell.h"

typedef FLOE_VECTOR(floe_bytes) floe_column_names;

// How a CSV is written.
typedef struct floe_csv_dialect {
  char separator;
  bool has_decimal_commas;
  bool has_byte_order_mark;
  bool has_separator_line; // "sep=;", for Excel.
  const char *line_end;
} floe_csv_dialect;

typedef struct floe_row_table floe_row_table;

typedef struct floe_record {
  const floe_row_table *table;
  floe_bytes bytes;
  int64_t position; // In the table's unit.
  const char *flaw; // NULL, or what makes it a bad row.
} floe_record;

typedef struct floe_row {
  const floe_record *record;
  floe_column_names names;
  floe_cell *cells; // One for each name.
  // What has no name, and feeds a model's only input: an image, a whole record, a slice of a .npy.
  floe_cell unnamed;
  bool is_example;  // `unnamed` is a tf.Example, and the cells are its features.
  bool is_verbatim; // The record is these cells and no more, in the table's dialect.
} floe_row;

// The first member of each kind of table: a file, a folder, or columns in memory.
struct floe_row_table {
  // Gives the next record, which is valid until the next call. Its data is NULL at the end.
  floe_status (*cut)(floe_row_table *table, floe_record *record);
  // Fills in a row that is all zeros but for its record. What it makes lives in `arena`.
  floe_status (*split)(const floe_row_table *table, floe_arena *arena, floe_row *row);
  const char *unit;        // "line", "record" or "row". NULL where a record is a file's path.
  const char *name;        // For messages. NULL for columns in memory.
  floe_column_names names; // Where all rows have the same columns.
  floe_decimal_mark mark;
  const floe_csv_dialect *dialect; // Of a CSV, else NULL.
  bool is_tsv;
};

// Takes over the error `status`, and puts the file and the line of the record before it.
FLOE_FAILURE floe_status floe_record_annotate(floe_status status, const floe_record *record);

FLOE_MUST_USE floe_status floe_record_split(const floe_record *record, floe_arena *arena,
                                            floe_row *row);
