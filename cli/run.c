// Runs a model once, and prints or writes its outputs.

#include <stdlib.h>

#include "format.h"
#include "terminal.h"
#include "trial.h"

static int write_outputs(const cli_trial *trial, const cli_arguments *arguments) {
  const char **keys = calloc(trial->output_count + 1, sizeof *keys);
  if (!keys) {
    return fail("out of memory");
  }
  for (size_t i = 0; i < trial->output_count; i++) {
    keys[i] = floe_model_outputs(trial->model).items[i].key;
  }
  floe_status status = floe_tensors_write_npz(arguments->output, keys, trial->outputs,
                                              trial->output_count, arguments->options.force);
  free(keys);
  return conclude(status);
}

static int print_outputs(const cli_trial *trial) {
  for (size_t i = 0; i < trial->output_count; i++) {
    char *summary;
    floe_status status = floe_tensor_summarize(trial->outputs[i], &summary);
    if (status) {
      return conclude(status);
    }
    print_styled(stdout, STYLE_BOLD, floe_model_outputs(trial->model).items[i].key);
    printf("  %s\n", summary);
    free(summary);
  }
  return EXIT_DONE;
}

static int run_once(cli_trial *trial, const cli_arguments *arguments) {
  if (arguments->output &&
      floe_model_reads(trial->model, arguments->feeds.items, arguments->output)) {
    return fail("'%s' is one of the inputs, which are never overwritten", arguments->output);
  }
  start_progress(arguments, "running");
  floe_status status = end_progress(run_trial(trial));
  if (!status) {
    status = floe_session_check_files(floe_model_session(trial->model));
  }
  if (status) {
    return conclude(status);
  }
  return arguments->output ? write_outputs(trial, arguments) : print_outputs(trial);
}

int run_run(const cli_arguments *arguments) {
  const char *output = arguments->output;
  if (output && !has_ending(output, ".npz")) {
    return fail_usage(
        "run", "outputs are written as NumPy's .npz, so the name must end in that, unlike '%s'",
        output);
  }
  floe_status status = output ? floe_file_check(output, arguments->options.force) : FLOE_OK;
  return status ? conclude(status) : with_trial(arguments, UNFED_IS_ERROR, run_once);
}
