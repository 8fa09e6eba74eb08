// The public functions: a job's start and its end.

#include "floe/score.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "score/job.h"
#include "score/write/destination.h"

// Each of a thousand files may bring a note.
#define MOST_NOTES 10

typedef struct {
  floe_score_report report;
  floe_arena arena;
} owned_report;

void floe_score_report_free(floe_score_report *report) {
  if (report) {
    floe_arena_free(&((owned_report *)report)->arena);
    free(report);
  }
}

// A missing file should not come to light only after all others have been scored.
static floe_status check_data(const char *path, const char *output, floe_meter *meter) {
  bool is_piped = floe_text_equal(path, "-");
  struct stat facts = {0};
  if (stat(is_piped ? "/dev/stdin" : path, &facts) != 0 && !is_piped) {
    return floe_fail_errno("cannot open '%s'", path);
  }
  FLOE_REQUIRE(!output || !floe_path_same(is_piped ? "/dev/stdin" : path, output),
               "'%s' is one of the inputs, which are never overwritten", output);
  floe_meter_add(meter, 0, S_ISREG(facts.st_mode) ? (uint64_t)facts.st_size : 0);
  return FLOE_OK;
}

static floe_status add_note(floe_arena *arena, floe_names *notes, const char *prefix,
                            const char *text) {
  FLOE_SCOPED_BUFFER(note);
  const char *copy;
  floe_buffer_append_text(&note, prefix);
  floe_buffer_append_printable(&note, floe_bytes_of(text));
  FLOE_TRY(floe_buffer_status(&note));
  FLOE_TRY(floe_arena_text(arena, floe_buffer_bytes(&note), &copy));
  return FLOE_PUSH(arena, notes, copy);
}

static floe_status fill_report(const floe_job *job, owned_report *result) {
  floe_arena *arena = &result->arena;
  floe_names notes = {0};
  for (size_t i = 0; i < FLOE_MIN(job->notes.count, MOST_NOTES); i++) {
    FLOE_TRY(add_note(arena, &notes, "", job->notes.items[i]));
  }
  for (size_t i = 0; i < FLOE_EXPLAINED_ROWS && job->tally.errors[i]; i++) {
    char *cause = floe_status_reword(job->tally.errors[i], &(floe_option_name){0});
    floe_status status = cause ? add_note(arena, &notes, "skipped ", cause) : floe_no_memory();
    free(cause);
    FLOE_TRY(status);
  }
  FLOE_TRY(FLOE_PUSH(arena, &notes, NULL));
  result->report = (floe_score_report){job->tally.rows, job->tally.skipped_rows,
                                       (int)job->batch_size, notes.items};
  return FLOE_OK;
}

// `columns` is NULL for files.
static floe_status open_data(floe_job *job, const char *const *data, const floe_columns *columns,
                             const char *output) {
  floe_meter *meter = job->options.progress ? &job->options.progress->reading : NULL;
  job->reader.request = (floe_open_request){
      &job->options, &job->inputs, {job->options.cancel, meter}, &job->arena, NULL, &job->notes};
  FLOE_REQUIRE(!output || !floe_model_reads(job->model, NULL, output),
               "'%s' is one of the inputs, which are never overwritten", output);
  if (columns) {
    return floe_open_columns(*columns, &job->arena, &job->reader.table);
  }
  FLOE_REQUIRE(data && *data, "there is no data to score");
  job->reader.paths = data;
  for (; *data; data++) {
    FLOE_TRY(check_data(*data, output, meter));
  }
  return FLOE_OK;
}

static floe_status do_job(floe_job *job, const char *output, owned_report *result) {
  floe_destination *destination;
  FLOE_TRY(floe_destination_open(&job->arena, output, &job->options, &destination));
  FLOE_TRY(floe_pixel_range_parse(job->options.pixels, &job->pixels));
  FLOE_TRY(
      floe_row_inputs_describe(job->model, job->options.columns, true, &job->arena, &job->inputs));
  FLOE_TRY(floe_job_prepare(job));
  FLOE_TRY(
      floe_destination_begin(destination, &job->layout, job->reader.first_table, &job->writer));
  FLOE_TRY(floe_job_run(job));
  if (job->tally.skipped_rows && !job->tally.rows) {
    floe_status first = job->tally.errors[0];
    job->tally.errors[0] = FLOE_OK;
    return floe_annotate(first, "every row is bad");
  }
  FLOE_TRY(floe_session_check_files(floe_model_session(job->model)));
  FLOE_TRY(fill_report(job, result));
  return floe_destination_commit(destination, &result->arena, &result->report.columns);
}

static floe_status score(floe_model *model, const char *const *data, const floe_columns *columns,
                         const char *output, const floe_score_options *options,
                         floe_score_report **report) {
  owned_report *result = calloc(1, sizeof *result);
  if (!result) {
    return floe_no_memory();
  }
  floe_job job = {.model = model, .options = options ? *options : (floe_score_options){0}};
  floe_status status = open_data(&job, data, columns, output);
  if (!status) {
    status = do_job(&job, output, result);
  }
  floe_record_reader_close(&job.reader);
  floe_tally_clear(&job.tally);
  floe_arena_free(&job.arena);
  if (status || !report) {
    floe_score_report_free(&result->report);
  } else {
    *report = &result->report;
  }
  return status;
}

floe_status floe_score(floe_model *model, const char *const *data, const char *output,
                       const floe_score_options *options, floe_score_report **report) {
  return score(model, data, NULL, output, options, report);
}

floe_status floe_score_columns(floe_model *model, floe_columns columns, const char *output,
                               const floe_score_options *options, floe_score_report **report) {
  return score(model, NULL, &columns, output, options, report);
}
