// The records of all tables of a job, one table after another. It serves one thread at a time.

#pragma once

#include "score/read/tables.h"

typedef FLOE_VECTOR(floe_record) floe_records;

// Starts with `request`, but for its `opened`, and with either `paths` or `table`.
typedef struct floe_record_reader {
  floe_open_request request;
  const char *const *paths; // Those not opened yet, and then NULL.
  floe_row_table *table;    // NULL between two.
  floe_arena opened;
  const floe_row_table *first_table;
  floe_records preview;
  size_t previewed; // How many of those were given again.
  bool has_ended;   // After the preview.
} floe_record_reader;

void floe_record_reader_close(floe_record_reader *reader);

// Reading stops at `count` records, or at the first multiple of `step` that has `size` bytes.
typedef struct floe_read_limit {
  size_t count;
  size_t size;
  size_t step;
} floe_read_limit;

// Fills `preview` with the first records, which are still to be read afterwards.
FLOE_MUST_USE floe_status floe_record_reader_preview(floe_record_reader *reader,
                                                     floe_read_limit limit);

// Appends the next records, which live as long as `arena`; none at the end. After a failure, those
// before it are there.
FLOE_MUST_USE floe_status floe_record_reader_read(floe_record_reader *reader, floe_read_limit limit,
                                                  floe_arena *arena, floe_records *records);
