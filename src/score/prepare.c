// Settles, from the first rows, the columns of the result and the batch size.
//
// The batch size follows from counts and never from timings, so that a file gives the same bits on
// each run and on any number of threads.

#include "api/feeds.h"
#include "api/model.h"
#include "api/verify/access.h"
#include "api/verify/reach.h"
#include "base/listing.h"
#include "floe/profile.h"
#include "score/job.h"

// Past these, a larger batch only leaves the caches.
#define MOST_ROWS 1024
#define MOST_FLOPS 1e9
// Where the work of a row is not known, or the model has to decode an image.
#define CAUTIOUS_ROWS 16
// How many of the first rows may fail before the work of a row stays unknown.
#define MOST_ATTEMPTS 8

static floe_status read_row(const floe_job *job, const floe_row_inputs *inputs,
                            const floe_record *record, floe_arena *arena, floe_batch **batch) {
  floe_row *row;
  floe_binding binding;
  FLOE_TRY(FLOE_NEW(arena, row, 1));
  FLOE_TRY(floe_record_split(record, arena, row));
  FLOE_TRY(floe_bind(inputs, row, arena, &binding));
  FLOE_TRY(floe_batch_create(arena, inputs, batch));
  return floe_batch_read_row(*batch, row, &binding, job->pixels, arena);
}

static floe_status can_read_first_row(const floe_job *job, const floe_row_inputs *inputs,
                                      bool *can_read) {
  FLOE_SCOPED_ARENA(scratch);
  floe_batch *batch;
  floe_status status = read_row(job, inputs, job->reader.preview.items, &scratch, &batch);
  *can_read = !status;
  return floe_status_forgive(status);
}

// An input of shape [4] takes four rows, or one row of four values. Only the data can tell.
static floe_status settle_batch_axis(floe_job *job) {
  bool has_images = !job->reader.first_table->unit;
  if (!job->reader.preview.count || (job->inputs.fixed_batch <= 1 && !has_images)) {
    return FLOE_OK;
  }
  bool can_read;
  FLOE_TRY(can_read_first_row(job, &job->inputs, &can_read));
  if (can_read) {
    return FLOE_OK;
  }
  floe_row_inputs whole;
  FLOE_TRY(floe_row_inputs_describe(job->model, job->options.columns, false, &job->arena, &whole));
  FLOE_TRY(can_read_first_row(job, &whole, &can_read));
  if (can_read) {
    job->inputs = whole;
  }
  return FLOE_OK;
}

// What the first rows have shown.
typedef struct {
  floe_arena *arena;
  floe_binding binding; // Of the last row that could be bound.
  size_t bound_rows;
  bool *is_fed; // For each input.
} survey;

static floe_status add_columns(floe_job *job, const floe_row *row, survey *seen) {
  if (seen->bound_rows && floe_binding_fits(&seen->binding, row)) {
    return FLOE_OK;
  }
  floe_binding binding;
  FLOE_TRY(floe_bind(&job->inputs, row, seen->arena, &binding));
  if (!seen->bound_rows++) {
    FLOE_TRY(floe_binding_settle_patterns(&binding, &job->arena, &job->inputs));
  }
  seen->binding = binding;
  for (size_t i = 0; i < job->inputs.count; i++) {
    bool is_inside_record =
        floe_row_input_is_feature(&job->inputs.items[i]) && !binding.builds_examples;
    seen->is_fed[i] |= binding.columns[i].count || i == binding.unnamed_input || is_inside_record;
  }
  return floe_layout_add_columns(&job->layout, row, &binding, &job->arena);
}

static floe_status add_columns_of(floe_job *job, const floe_record *record, survey *seen) {
  floe_row row;
  FLOE_TRY(floe_record_split(record, seen->arena, &row));
  return add_columns(job, &row, seen);
}

// A column with a misspelt name would go unnoticed otherwise.
static floe_status note_defaults(floe_job *job, const survey *seen) {
  FLOE_SCOPED_LISTING(names);
  for (size_t i = 0; i < job->inputs.count; i++) {
    if (job->inputs.items[i].is_optional && !seen->is_fed[i]) {
      floe_listing_add(&names, "'%.*s'", FLOE_SHOW(job->inputs.items[i].name));
    }
  }
  if (!names.count) {
    return FLOE_OK;
  }
  const char *note;
  FLOE_TRY(floe_arena_printf(&job->arena, &note,
                             "no column feeds %s, so the model's default is used",
                             floe_listing_finish(&names)));
  return FLOE_PUSH(&job->arena, &job->notes, note);
}

// Bad rows are passed over here. They get their errors when they are scored.
static floe_status settle_layout(floe_job *job) {
  FLOE_SCOPED_ARENA(scratch);
  survey seen = {&scratch};
  floe_records first = job->reader.preview;
  FLOE_TRY(FLOE_NEW(&scratch, seen.is_fed, job->inputs.count));
  job->layout = (floe_layout){&job->inputs, job->options.keep};
  for (size_t i = 0; i < first.count; i++) {
    FLOE_TRY(floe_status_forgive(add_columns_of(job, &first.items[i], &seen)));
  }
  const floe_row_table *table = job->reader.first_table;
  floe_row header = {&(floe_record){table}, table->names};
  if (!seen.bound_rows && header.names.count) {
    FLOE_TRY(floe_status_forgive(add_columns(job, &header, &seen)));
  }
  if (seen.bound_rows) {
    FLOE_TRY(note_defaults(job, &seen));
  } else if (first.count) {
    floe_status status = add_columns_of(job, first.items, &seen);
    return status ? floe_record_annotate(status, first.items) : FLOE_OK;
  }
  return floe_layout_add_outputs(&job->layout, floe_model_outputs(job->model), &job->arena,
                                 &job->notes);
}

static bool changes_table(const floe_node *node) {
  return floe_node_has_trait(node, FLOE_OP_WRITES) && floe_node_is_of_family(node, "LookupTable");
}

static floe_status settle_order(floe_job *job) {
  floe_executable *executable;
  bool is_random;
  FLOE_TRY(floe_model_reaches(job->model, changes_table, &job->has_state));
  FLOE_TRY(floe_model_reaches(job->model, floe_node_is_random, &is_random));
  FLOE_TRY(floe_callable_executable(job->model->callable, &executable));
  job->has_state |= executable->written.count > 0;
  floe_object_release(executable);
  job->is_serial = job->has_state || is_random;
  return FLOE_OK;
}

// Runs the model on one row, to see how many such rows make a good piece of work.
static floe_status measure_row(const floe_job *job, const floe_record *record, size_t *rows) {
  FLOE_SCOPED_ARENA(scratch);
  floe_batch *batch;
  floe_tensor **inputs;
  floe_profile *profile;
  FLOE_TRY(read_row(job, &job->inputs, record, &scratch, &batch));
  FLOE_TRY(floe_tensors_reserve(&scratch, floe_model_inputs(job->model).count, &inputs));
  FLOE_TRY(floe_batch_make_tensors(batch, 0, 1, inputs));
  FLOE_TRY(floe_model_profile(job->model, inputs, 1, &profile));
  double flops = 1;
  for (size_t i = 0; i < profile->ops.count; i++) {
    flops += profile->ops.items[i].flops;
  }
  floe_profile_destroy(profile);
  double bytes = 1 + (double)floe_batch_size(batch);
  for (size_t i = 0; i < job->layout.output_count; i++) {
    const floe_output_column *output = &job->layout.outputs[i];
    bytes += (double)FLOE_MAX(output->width, 1) * (double)floe_dtype_size(output->spec->dtype);
  }
  double most = record->table->unit ? MOST_ROWS : CAUTIOUS_ROWS;
  most = FLOE_MIN(most, FLOE_MIN(MOST_FLOPS / flops, FLOE_CHUNK_OF_RECORDS / bytes));
  *rows = (size_t)FLOE_MAX(most, 1);
  return FLOE_OK;
}

static floe_status choose_chunk_rows(const floe_job *job, size_t *rows) {
  floe_records first = job->reader.preview;
  *rows = 0;
  for (size_t i = 0; !job->has_state && !*rows && i < FLOE_MIN(first.count, MOST_ATTEMPTS); i++) {
    FLOE_TRY(floe_status_forgive(measure_row(job, &first.items[i], rows)));
  }
  if (!*rows) {
    *rows = CAUTIOUS_ROWS;
  }
  return FLOE_OK;
}

// What a model with state gives depends on the batch, and so does an output that is not by row. One
// row at a time is the batch that needs no explaining.
static bool needs_rows_alone(const floe_job *job) {
  bool is_by_row = job->inputs.is_batched;
  for (size_t i = 0; i < job->layout.output_count; i++) {
    is_by_row &= job->layout.outputs[i].is_by_row;
  }
  return job->has_state || !is_by_row;
}

static floe_status settle_batch_size(floe_job *job) {
  int64_t fixed = job->inputs.is_batched ? job->inputs.fixed_batch : 1;
  int wanted = job->options.batch_size;
  FLOE_REQUIRE(wanted >= 0, "the batch size cannot be %d", wanted);
  FLOE_REQUIRE(!wanted || !fixed || wanted == fixed,
               "the model's batch size is fixed at %" PRId64 ", and cannot be %d", fixed, wanted);
  size_t rows;
  FLOE_TRY(choose_chunk_rows(job, &rows));
  job->fills_batches = fixed || wanted;
  if (job->fills_batches) {
    job->batch_size = (size_t)FLOE_MAX(fixed, wanted);
  } else {
    job->batch_size = needs_rows_alone(job) ? 1 : rows;
  }
  job->chunk_rows = job->batch_size * FLOE_MAX(rows / job->batch_size, 1);
  job->is_serial |= job->reader.has_ended && job->reader.preview.count <= job->chunk_rows;
  return FLOE_OK;
}

floe_status floe_job_prepare(floe_job *job) {
  FLOE_TRY(floe_record_reader_preview(&job->reader,
                                      (floe_read_limit){MOST_ROWS, FLOE_CHUNK_OF_RECORDS, 1}));
  FLOE_TRY(settle_batch_axis(job));
  FLOE_TRY(settle_layout(job));
  FLOE_TRY(settle_order(job));
  return settle_batch_size(job);
}
