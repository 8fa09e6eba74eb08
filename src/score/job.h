// One call of floe_score.
//
//   tables ──cut──▶ chunk of records ──split, bind──▶ batch ──run──▶ outputs ──format──▶ deliver
//          in turn                     └──────────── on any thread ────────────────┘     in order
//
// `prepare.c` looks at the first rows and settles all that must be the same for every chunk.
// `pipeline.c` then passes chunks among the threads, and `chunk.c` scores one.

#pragma once

#include "score/batch.h"
#include "score/read/reader.h"
#include "score/write/writers.h"

// The bytes of records at which a chunk ends, and of tensors at which a batch does.
#define FLOE_CHUNK_OF_RECORDS ((size_t)1 << 20)
#define FLOE_BATCH_BYTES ((size_t)4 << 20)
// How many bad rows a report explains.
#define FLOE_EXPLAINED_ROWS 5

// Rows that were scored and skipped, with the errors of the first few of those.
typedef struct floe_tally {
  uint64_t rows;
  uint64_t skipped_rows;
  floe_status errors[FLOE_EXPLAINED_ROWS];
} floe_tally;

// Takes over `error`.
void floe_tally_skip(floe_tally *tally, floe_status error);

// Adds `part` to `tally`, and leaves it empty.
void floe_tally_merge(floe_tally *tally, floe_tally *part);

void floe_tally_clear(floe_tally *tally);

// While the pipeline runs, only the reader touches `arena` and `notes`.
typedef struct floe_job {
  floe_arena arena;
  floe_model *model;
  floe_score_options options;
  floe_pixel_range pixels;
  floe_row_inputs inputs;
  floe_record_reader reader;
  floe_names notes;

  // Set by floe_job_prepare.
  floe_layout layout;
  bool has_state;     // A run changes the model, so none is ever repeated.
  bool is_serial;     // The order of runs matters, or there is too little work to share.
  bool fills_batches; // The model or the user chose the batch size.
  size_t batch_size;
  size_t chunk_rows;

  floe_row_writer *writer;
  floe_tally tally;
} floe_job;

FLOE_MUST_USE floe_status floe_job_prepare(floe_job *job);

// Scores and writes all rows.
FLOE_MUST_USE floe_status floe_job_run(floe_job *job);

// Scores the records, and formats them into the writer's number of buffers.
// `scratch` is for this call alone.
FLOE_MUST_USE floe_status floe_job_score_chunk(const floe_job *job, floe_records records,
                                               floe_arena *scratch, floe_buffer *buffers,
                                               floe_tally *tally);
