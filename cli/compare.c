// Says how far a model's outputs differ from another's, or from saved ones.

#include <inttypes.h>
#include <stdlib.h>

#include "fed_model.h"
#include "terminal.h"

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

static floe_status compare_with_second(cli_fed_model *fed, const cli_arguments *arguments,
                                       floe_difference *differences) {
  floe_model *second = NULL;
  floe_status status =
      floe_model_load_like(arguments->operands[1], &arguments->options, fed->model, &second);
  if (!status) {
    status = floe_model_compare(fed->model, second, fed->inputs, arguments->tolerance, differences);
  }
  if (!status) {
    status = floe_session_check_files(floe_model_session(second));
  }
  floe_model_destroy(second);
  return status;
}

static floe_status compare_with_file(cli_fed_model *fed, const cli_arguments *arguments,
                                     floe_difference *differences) {
  floe_status status = floe_model_read_expected(fed->model, arguments->expect, fed->outputs);
  if (status) {
    return status;
  }
  return floe_model_expect(fed->model, fed->inputs, fed->outputs, arguments->tolerance,
                           differences);
}

static int compare(cli_fed_model *fed, const cli_arguments *arguments) {
  floe_difference *differences = calloc(fed->output_count + 1, sizeof *differences);
  if (!differences) {
    return fail("out of memory");
  }
  start_progress(arguments, "comparing");
  floe_status status = arguments->expect ? compare_with_file(fed, arguments, differences)
                                         : compare_with_second(fed, arguments, differences);
  if (!status) {
    status = floe_session_check_files(floe_model_session(fed->model));
  }
  int result = conclude(end_progress(status));
  if (result == EXIT_DONE && !print_differences(differences, fed->output_count)) {
    result = arguments->expect ? fail("the outputs differ from those in '%s'", arguments->expect)
                               : fail("the models differ");
  }
  free(differences);
  return result;
}

int run_compare(const cli_arguments *arguments) {
  if (arguments->expect) {
    return with_fed_model(arguments, UNFED_IS_ERROR, compare);
  }
  // The first model is the reference, so only the second runs in a lower precision.
  floe_options reference = arguments->options;
  reference.precision = NULL;
  reference.calibrate = NULL;
  return with_model_loaded_as(arguments, &reference, UNFED_STAYS_NULL, compare);
}
