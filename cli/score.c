// Runs a model over files of rows.

#include <string.h>

#include "format.h"
#include "terminal.h"

static void print_report(const floe_score_report *report, const char *output, bool is_quiet) {
  if (is_quiet && !report->skipped_rows) {
    return;
  }
  for (const char *const *note = report->notes; *note; note++) {
    print_styled(stderr, STYLE_YELLOW, "floe: ");
    fprintf(stderr, "%s\n", *note);
  }
  if (!output && !report->skipped_rows) {
    return;
  }
  fprintf(stderr, "scored %s row%s", show_count(report->rows).text, report->rows == 1 ? "" : "s");
  if (output) {
    fputs(" into ", stderr);
    floe_print_text(stderr, output);
  }
  if (report->skipped_rows) {
    fprintf(stderr, ", and skipped %s bad row%s", show_count(report->skipped_rows).text,
            report->skipped_rows == 1 ? "" : "s");
  }
  fputc('\n', stderr);
}

static floe_status score_rows(floe_model *model, const cli_arguments *arguments,
                              const char *output) {
  floe_score_options options = arguments->scoring;
  options.columns = arguments->columns.items;
  options.keep = arguments->kept_columns.items;
  options.force = arguments->options.force;
  options.stream = stdout;
  options.cancel = arguments->options.cancel;
  options.progress = arguments->options.progress;
  // A bar would get between rows that go to the same terminal.
  if (output || !is_terminal(stdout)) {
    start_progress(arguments, "scoring");
  }
  floe_score_report *report = NULL;
  floe_status status =
      end_progress(floe_score(model, arguments->data.items, output, &options, &report));
  if (!status) {
    print_report(report, output, arguments->quiet);
  }
  floe_score_report_free(report);
  return status;
}

int run_score(const cli_arguments *arguments) {
  const char *output = arguments->output;
  if (output && !strcmp(output, "-")) {
    output = NULL;
  }
  floe_model *model = NULL;
  start_progress(arguments, "loading");
  floe_status status =
      end_progress(floe_model_load(arguments->operands[0], &arguments->options, &model));
  // The data gets counts of its own, since a mapped model's weights are read as it runs.
  cli_arguments scoring = *arguments;
  scoring.options.progress = NULL;
  if (!status) {
    status = floe_progress_create(&scoring.options.progress);
  }
  if (!status) {
    status = score_rows(model, &scoring, output);
  }
  floe_progress_destroy(scoring.options.progress);
  floe_model_destroy(model);
  if (status && is_reader_gone(stdout)) {
    floe_status_free(status);
    return EXIT_FAILED;
  }
  return conclude(status);
}
