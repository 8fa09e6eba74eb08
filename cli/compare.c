// Says how far a model's outputs differ from another's, or from saved ones.

#include <inttypes.h>
#include <stdlib.h>

#include "terminal.h"
#include "trial.h"

// Gives whether all outputs agree.
static bool print_differences(const floe_difference *differences, size_t count) {
  bool agrees = true;
  for (size_t i = 0; i < count; i++) {
    floe_print_text(stdout, differences[i].key);
    printf("  largest difference %.3g", differences[i].largest);
    if (differences[i].mismatches) {
      printf("; %" PRId64 " of %" PRId64 " values are past the tolerance",
             differences[i].mismatches, differences[i].count);
    }
    if (differences[i].node[0]) {
      fputs("; the two part at node '", stdout);
      floe_print_text(stdout, differences[i].node);
      putchar('\'');
    }
    putchar('\n');
    agrees &= !differences[i].mismatches;
  }
  fflush(stdout);
  return agrees;
}

static floe_status compare_with_second(cli_trial *trial, const cli_arguments *arguments,
                                       floe_difference *differences) {
  floe_model *second = NULL;
  floe_status status =
      floe_model_load_like(arguments->operands[1], &arguments->options, trial->model, &second);
  if (!status) {
    status =
        floe_model_compare(trial->model, second, trial->inputs, arguments->tolerance, differences);
  }
  if (!status) {
    status = floe_session_check_files(floe_model_session(second));
  }
  floe_model_destroy(second);
  return status;
}

static floe_status compare_with_file(cli_trial *trial, const cli_arguments *arguments,
                                     floe_difference *differences) {
  floe_status status = floe_model_read_expected(trial->model, arguments->expect, trial->outputs);
  if (status) {
    return status;
  }
  return floe_model_expect(trial->model, trial->inputs, trial->outputs, arguments->tolerance,
                           differences);
}

static int compare(cli_trial *trial, const cli_arguments *arguments) {
  floe_difference *differences = calloc(trial->output_count + 1, sizeof *differences);
  if (!differences) {
    return fail("out of memory");
  }
  start_progress(arguments, "comparing");
  floe_status status = arguments->expect ? compare_with_file(trial, arguments, differences)
                                         : compare_with_second(trial, arguments, differences);
  if (!status) {
    status = floe_session_check_files(floe_model_session(trial->model));
  }
  int result = conclude(end_progress(status));
  if (result == EXIT_DONE && !print_differences(differences, trial->output_count)) {
    result = arguments->expect ? fail("the outputs differ from those in '%s'", arguments->expect)
                               : fail("the models differ");
  }
  free(differences);
  return result;
}

int run_compare(const cli_arguments *arguments) {
  return with_trial(arguments, arguments->expect ? UNFED_IS_ERROR : UNFED_STAYS_NULL, compare);
}
