// Opening each kind of table.

#pragma once

#include "formats/stream.h"
#include "score/inputs.h"

typedef struct floe_open_request {
  const floe_score_options *options;
  const floe_row_inputs *inputs; // They tell a CSV's header from a title.
  floe_stream_options reading;
  floe_arena *arena;  // For the table, which rows refer to even after it has ended.
  floe_arena *opened; // For what only cutting needs.
  floe_names *notes;  // In `arena`.
} floe_open_request;

// Opens a file, a folder or "-" as the kind of table that it is.
FLOE_MUST_USE floe_status floe_open_table(const floe_open_request *request, const char *path,
                                          floe_row_table **table);

// The columns are borrowed.
FLOE_MUST_USE floe_status floe_open_columns(floe_columns columns, floe_arena *arena,
                                            floe_row_table **table);

// The rest is for floe_open_table, which names the table and puts that name before errors.

typedef struct floe_text_file {
  floe_stream *stream; // UTF-8, after any byte order mark.
  bool needs_mark;     // It had a byte order mark, or another encoding.
} floe_text_file;

FLOE_MUST_USE floe_status floe_open_csv(const floe_open_request *request, floe_text_file file,
                                        bool is_tsv, floe_row_table **table);
FLOE_MUST_USE floe_status floe_open_json(const floe_open_request *request, floe_stream *text,
                                         bool is_lines, floe_row_table **table);
FLOE_MUST_USE floe_status floe_open_records(const floe_open_request *request, floe_stream *file,
                                            floe_row_table **table);
FLOE_MUST_USE floe_status floe_open_npy(const floe_open_request *request, floe_stream *file,
                                        floe_row_table **table);
FLOE_MUST_USE floe_status floe_open_npz(const floe_open_request *request, const char *path,
                                        floe_row_table **table);

// `path` is a folder, or one image.
FLOE_MUST_USE floe_status floe_open_images(const floe_open_request *request, const char *path,
                                           floe_row_table **table);
bool floe_is_image_name(const char *path);

// Fails unless the text of a row is UTF-8.
FLOE_MUST_USE floe_status floe_row_check_encoding(floe_bytes text);

// Peeks at more than `text`, in which a row has not ended.
FLOE_MUST_USE floe_status floe_row_peek_further(floe_stream *stream, floe_bytes *text);

// "\n", "\r\n" and "\r" count as one each.
int64_t floe_count_line_ends(floe_bytes text);
