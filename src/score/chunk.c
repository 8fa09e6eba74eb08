// Scoring one chunk of records.

#include <stdlib.h>

#include "api/feeds.h"
#include "score/job.h"
#include "tensor/deferred.h"

typedef struct {
  const floe_job *job;
  floe_arena *arena;
  floe_buffer *buffers;
  floe_tally *tally;
  floe_batch *next; // The row that was read last.
  floe_batch *batch;
  FLOE_VECTOR(floe_scored_row) rows; // Of the batch, without their outputs.
  floe_binding *binding;             // Of the last row, as `placement` is.
  floe_placement *placement;
} scorer;

static bool is_fault_of_data(floe_status status) {
  floe_code code = floe_status_code(status);
  return code != FLOE_NO_MEMORY && code != FLOE_CANCELLED && code != FLOE_TIMED_OUT;
}

static bool has_advice(floe_status status) {
  char *cause = floe_status_reword(status, &(floe_option_name){0});
  bool is_shorter = cause && strlen(cause) < strlen(floe_status_message(status));
  free(cause);
  return is_shorter;
}

// Takes over the error of one row. Succeeds if that row is to be skipped.
static floe_status reject(const scorer *self, const floe_record *record, floe_status error) {
  if (!is_fault_of_data(error)) {
    return error;
  }
  error = floe_record_annotate(error, record);
  if (self->job->options.skip_bad_rows) {
    floe_tally_skip(self->tally, error);
    return FLOE_OK;
  }
  return has_advice(error) ? error
                           : floe_advise(error, "pass {skip_bad_rows} to go on without such rows");
}

// Makes `cell` the first row's part of the output. The next row's follows it.
static floe_status find_first_part(const floe_output_column *column, floe_tensor *output,
                                   size_t fed_rows, floe_shape *shape, floe_cell *cell) {
  FLOE_TRY(floe_tensor_load(output));
  *shape = output->shape;
  if (column->is_by_row && shape->rank > 0 && shape->dims[0] == (int64_t)fed_rows) {
    floe_shape_remove(shape, 0);
  } else if (fed_rows > 1) {
    return floe_advise(
        floe_fail(FLOE_INVALID,
                  "output '%s' has the shape %s for %zu rows, so it cannot be "
                  "divided among them",
                  column->spec->key, floe_shape_show(shape).text, fed_rows),
        "leave it out with {outputs}; or run each row alone, with a {batch_size} of 1");
  }
  *cell = floe_cell_of_elements(output->dtype, shape, output->data);
  return FLOE_OK;
}

static floe_status format_rows(const scorer *self, size_t first, size_t count,
                               floe_tensor *const *outputs, floe_arena *arena) {
  const floe_job *job = self->job;
  size_t output_count = job->layout.output_count;
  size_t fed_rows = FLOE_MAX(count, (size_t)job->inputs.fixed_batch);
  floe_cell *cells;
  floe_shape *shapes;
  FLOE_TRY(FLOE_NEW(arena, cells, output_count));
  FLOE_TRY(FLOE_NEW(arena, shapes, output_count));
  for (size_t i = 0; i < output_count; i++) {
    FLOE_TRY(find_first_part(&job->layout.outputs[i], outputs[i], fed_rows, &shapes[i], &cells[i]));
  }
  for (size_t row = first; row < first + count; row++) {
    floe_scored_row scored = self->rows.items[row];
    scored.outputs = cells;
    floe_status status = job->writer->format(job->writer, &scored, self->buffers);
    if (status) {
      return floe_record_annotate(status, scored.row->record);
    }
    for (size_t i = 0; i < output_count; i++) {
      cells[i].bytes = (floe_bytes){cells[i].bytes.data + cells[i].bytes.size, cells[i].bytes.size};
    }
  }
  self->tally->rows += count;
  return FLOE_OK;
}

// Where the model refuses a batch, each half is run by itself, until the bad row is found.
static floe_status run_rows(const scorer *self, size_t first, size_t count) {
  FLOE_SCOPED_ARENA(arena);
  const floe_job *job = self->job;
  size_t input_count = floe_model_inputs(job->model).count;
  size_t output_count = job->layout.output_count;
  floe_tensor **inputs;
  floe_tensor **outputs;
  FLOE_TRY(floe_tensors_reserve(&arena, input_count, &inputs));
  FLOE_TRY(floe_tensors_reserve(&arena, output_count, &outputs));
  FLOE_TRY(floe_batch_make_tensors(self->batch, first, count, inputs));
  floe_status status =
      floe_callable_run(floe_model_callable(job->model), &(floe_run_options){job->options.cancel},
                        inputs, input_count, outputs, output_count);
  if (!status) {
    return format_rows(self, first, count, outputs, &arena);
  }
  const floe_record *record = self->rows.items[first].row->record;
  if (count == 1 || !is_fault_of_data(status)) {
    return reject(self, record, status);
  }
  if (job->has_state) {
    return floe_record_annotate(floe_annotate(status, "the %zu rows from here on", count), record);
  }
  floe_status_free(status);
  FLOE_TRY(run_rows(self, first, count / 2));
  return run_rows(self, first + count / 2, count - count / 2);
}

static floe_status run_batch(scorer *self) {
  if (self->rows.count) {
    FLOE_TRY(run_rows(self, 0, self->rows.count));
  }
  floe_batch_clear(self->batch);
  self->rows.count = 0;
  return FLOE_OK;
}

static floe_status bind(scorer *self, const floe_row *row) {
  floe_binding *binding;
  floe_placement *placement;
  FLOE_TRY(FLOE_NEW(self->arena, binding, 1));
  FLOE_TRY(FLOE_NEW(self->arena, placement, 1));
  FLOE_TRY(floe_bind(&self->job->inputs, row, self->arena, binding));
  FLOE_TRY(floe_layout_place(&self->job->layout, row, binding, self->arena, placement));
  self->binding = binding;
  self->placement = placement;
  return FLOE_OK;
}

static floe_status read_row(scorer *self, const floe_record *record, floe_row *row) {
  FLOE_TRY(floe_record_split(record, self->arena, row));
  if (!self->binding || !floe_binding_fits(self->binding, row)) {
    FLOE_TRY(bind(self, row));
  }
  return floe_batch_read_row(self->next, row, self->binding, self->job->pixels, self->arena);
}

static bool is_full(const scorer *self) {
  return self->rows.count == self->job->batch_size ||
         (!self->job->fills_batches && floe_batch_size(self->batch) >= FLOE_BATCH_BYTES);
}

static floe_status add_record(scorer *self, const floe_record *record) {
  floe_row *row;
  FLOE_TRY(FLOE_NEW(self->arena, row, 1));
  floe_status status = read_row(self, record, row);
  if (status) {
    return reject(self, record, status);
  }
  if (!floe_batch_accepts(self->batch, self->next)) {
    FLOE_TRY(run_batch(self));
  }
  FLOE_TRY(floe_batch_append(self->batch, self->next));
  FLOE_TRY(
      FLOE_PUSH(self->arena, &self->rows, (floe_scored_row){row, self->binding, self->placement}));
  return is_full(self) ? run_batch(self) : FLOE_OK;
}

floe_status floe_job_score_chunk(const floe_job *job, floe_records records, floe_arena *scratch,
                                 floe_buffer *buffers, floe_tally *tally) {
  scorer self = {job, scratch, buffers, tally};
  FLOE_TRY(floe_batch_create(scratch, &job->inputs, &self.next));
  FLOE_TRY(floe_batch_create(scratch, &job->inputs, &self.batch));
  for (size_t i = 0; i < records.count; i++) {
    FLOE_TRY(add_record(&self, &records.items[i]));
  }
  return run_batch(&self);
}
