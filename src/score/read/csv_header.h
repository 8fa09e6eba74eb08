// What the start of a CSV tells: its separator, its header and its decimal mark.

#pragma once

#include "score/read/tables.h"

typedef struct floe_csv_header {
  floe_csv_dialect dialect;
  floe_decimal_mark mark;
  floe_column_names names;
  floe_bytes text;        // Of the header's record.
  size_t size;            // Of all that comes before the first row.
  int64_t lines;          // Likewise.
  int64_t title_lines;    // Those above the header that are not blank.
  size_t first_row_width; // It differs from the header's only by empty cells at the end.
} floe_csv_header;

// `sample` is the start of the file, with a NUL after it. The header is the line that names most of
// the model's inputs. It lives in the request's `arena`.
FLOE_MUST_USE floe_status floe_csv_find_header(const floe_open_request *request, floe_bytes sample,
                                               bool is_all, bool is_tsv, floe_csv_header *header);
