// Where a CSV's records end, and what their cells are.

#pragma once

#include "score/row.h"

typedef struct floe_csv_extent {
  size_t size;          // Without the line end.
  size_t line_end_size; // 0 at the end of the file.
  int64_t lines;
  const char *flaw; // As a record's.
} floe_csv_extent;

// Measures the first record of `text`, which has a NUL after it. False if that takes more text,
// which it never does with `is_all`. A record with a flaw ends with its line.
bool floe_csv_measure(floe_bytes text, char separator, bool is_all, floe_csv_extent *extent);

// Whether the record has nothing but separators and spaces.
bool floe_csv_is_blank(floe_bytes record, char separator);

typedef FLOE_VECTOR(floe_cell) floe_cells;

// Appends the record's cells, whose text lies in the record or in `arena`. Spaces around a cell are
// dropped, unless they are inside its quotes.
FLOE_MUST_USE floe_status floe_csv_split(floe_bytes record, char separator, floe_arena *arena,
                                         floe_cells *cells);
