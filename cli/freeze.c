// Freezes a model, and says what came of it.

#include "command.h"
#include "format.h"
#include "terminal.h"

static void print_summary(const floe_report *report, bool was_verified) {
  print_specs(stderr, "input", report->inputs);
  print_specs(stderr, "output", report->outputs);
  if (report->signature_count > 1) {
    fprintf(stderr, "kept    %zu signatures\n", report->signature_count);
  }
  fprintf(stderr, "nodes   %zu -> %zu\nsize    %s -> %s\n", report->nodes_before,
          report->nodes_after, show_size(report->bytes_before).text,
          show_size(report->bytes_after).text);
  if (report->largest_error >= 0) {
    fprintf(stderr, "error   outputs differ from the source's by up to %.3g\n",
            report->largest_error);
  }
  fputs(was_verified ? "verified against the source\n" : "", stderr);
}

int run_freeze(const cli_arguments *arguments) {
  if (!arguments->output) {
    return fail_usage("freeze", "-o is missing: say what to write");
  }
  if (arguments->feeds.count && !arguments->options.verify && !arguments->options.weights) {
    return fail_usage("freeze", "--feed is for --verify; --set turns an input into a constant");
  }
  floe_report *report;
  start_progress(arguments, "freezing");
  floe_status status = end_progress(
      floe_freeze(arguments->operands[0], arguments->output, &arguments->options, &report));
  if (status) {
    return conclude(status);
  }
  if (!arguments->quiet) {
    print_summary(report, arguments->options.verify);
  }
  if (arguments->json) {
    puts(report->json);
  }
  floe_report_free(report);
  return EXIT_DONE;
}
