// Runs two models, and says how far their outputs differ.

#include <inttypes.h>
#include <stdlib.h>

#include "terminal.h"
#include "trial.h"

static int print_differences(const floe_difference *differences, size_t count) {
  bool agrees = true;
  for (size_t i = 0; i < count; i++) {
    floe_print_text(stdout, differences[i].key);
    printf("  largest difference %.3g", differences[i].largest);
    if (differences[i].mismatches) {
      printf("; %" PRId64 " of %" PRId64 " values are past the tolerance",
             differences[i].mismatches, differences[i].count);
    }
    putchar('\n');
    agrees &= !differences[i].mismatches;
  }
  fflush(stdout);
  return agrees ? EXIT_DONE : fail("the models differ");
}

static int compare_with_second(cli_trial *trial, const cli_arguments *arguments) {
  floe_model *second = NULL;
  floe_difference *differences = calloc(trial->output_count + 1, sizeof *differences);
  if (!differences) {
    return fail("out of memory");
  }
  start_progress(arguments, "comparing");
  floe_status status =
      floe_model_load_like(arguments->operands[1], &arguments->options, trial->model, &second);
  if (!status) {
    status =
        floe_model_compare(trial->model, second, trial->inputs, arguments->tolerance, differences);
  }
  status = end_progress(status);
  int result = status ? conclude(status) : print_differences(differences, trial->output_count);
  floe_model_destroy(second);
  free(differences);
  return result;
}

int run_compare(const cli_arguments *arguments) {
  return with_trial(arguments, true, compare_with_second);
}
