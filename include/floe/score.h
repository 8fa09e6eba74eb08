// Running a model over rows: those of files, or of columns in memory.

#ifndef FLOE_SCORE_H
#define FLOE_SCORE_H

#include <stdio.h>

#include "floe/model.h"

#ifdef __cplusplus
extern "C" {
#endif

// All zeros means the defaults, and so does NULL in place of the whole. Each member but the last
// three is the command's flag of the same name. A list ends with NULL.
typedef struct floe_score_options {
  // "csv", "tsv", "jsonl", "json", "tfrecord", "npy", "npz" or "images". By default, a file's
  // ending tells, or else its first bytes.
  const char *format;
  // Each is "KEY=A,B,C": the columns that are gathered into an input. "KEY=" may be left out where
  // the model needs one input. "A..C" is a range of columns, and "A*" a pattern.
  const char *const *columns;
  const char *const *keep; // The rows' own columns that are written. By default all.
  const char *encoding;    // Of text without a byte order mark. By default UTF-8.
  const char *separator;   // Of a CSV's cells: one character, or "tab". By default it is found.
  const char *decimal;     // "." or ",". By default it is found.
  const char *pixels;      // "LOW,HIGH": what black and white become in a float input.
  int batch_size;          // By default it follows from the work that a row takes.
  bool skip_bad_rows;
  bool force;

  FILE *stream;              // Gets JSON lines, where there is no output path.
  const floe_cancel *cancel; // Beside the model's.
  floe_progress *progress;   // Its `read` and `checkpoint_total` count the bytes of the data.
} floe_score_options;

// One value for each row: a slice of `values` along the first axis.
typedef struct floe_column {
  const char *name;
  floe_tensor *values;
  const bool *is_empty; // NULL, or for each row whether it has no value.
} floe_column;

typedef struct floe_columns {
  const floe_column *items;
  size_t count;
} floe_columns;

typedef struct floe_score_report {
  uint64_t rows; // That were scored.
  uint64_t skipped_rows;
  int batch_size;
  // Lines for the user, and then NULL: why the first few rows were skipped, which inputs took their
  // defaults, and the like.
  const char *const *notes;
  // With neither an output path nor a stream: the rows' own columns, and then the outputs.
  floe_columns columns;
} floe_score_report;

// Scores the rows of `data`, a list that ends with NULL of files, folders of images, and "-" for
// standard input. `output` ends in .csv, .tsv, .jsonl or .npz, and appears whole or not at all; or
// it is NULL. `report` may be NULL; the caller frees a report with floe_score_report_free.
FLOE_API FLOE_MUST_USE floe_status floe_score(floe_model *model, const char *const *data,
                                              const char *output, const floe_score_options *options,
                                              floe_score_report **report);

// The same, for rows that are in memory. The columns are borrowed.
FLOE_API FLOE_MUST_USE floe_status floe_score_columns(floe_model *model, floe_columns columns,
                                                      const char *output,
                                                      const floe_score_options *options,
                                                      floe_score_report **report);

// Accepts NULL.
FLOE_API void floe_score_report_free(floe_score_report *report);

#ifdef __cplusplus
}
#endif

#endif
