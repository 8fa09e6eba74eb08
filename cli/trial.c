#include "trial.h"

#include <stdlib.h>

#include "terminal.h"

static void release_all(floe_tensor **tensors, size_t count) {
  for (size_t i = 0; i < count; i++) {
    floe_tensor_release(tensors[i]);
    tensors[i] = NULL;
  }
}

floe_status run_trial(cli_trial *trial) {
  release_all(trial->outputs, trial->output_count);
  return floe_model_run(trial->model, trial->inputs, trial->outputs);
}

static floe_status feed(cli_trial *trial, const char *const *feeds, cli_unfed unfed) {
  if (unfed == UNFED_STAYS_NULL) {
    return floe_model_read_feeds(trial->model, feeds, trial->inputs);
  }
  return floe_model_feed(trial->model, feeds, unfed == UNFED_IS_MADE_UP, trial->inputs);
}

int with_trial(const cli_arguments *arguments, cli_unfed unfed,
               int (*use)(cli_trial *trial, const cli_arguments *arguments)) {
  cli_trial trial = {0};
  start_progress(arguments, "loading");
  floe_status status =
      end_progress(floe_model_load(arguments->operands[0], &arguments->options, &trial.model));
  if (status) {
    return conclude(status);
  }
  trial.input_count = floe_model_inputs(trial.model).count;
  trial.output_count = floe_model_outputs(trial.model).count;
  trial.inputs = calloc(trial.input_count + trial.output_count + 1, sizeof *trial.inputs);
  int result = trial.inputs ? EXIT_DONE : fail("out of memory");
  if (trial.inputs) {
    trial.outputs = trial.inputs + trial.input_count;
    status = feed(&trial, arguments->feeds.items, unfed);
    result = status ? conclude(status) : use(&trial, arguments);
    release_all(trial.inputs, trial.input_count + trial.output_count);
  }
  free(trial.inputs);
  floe_model_destroy(trial.model);
  return result;
}
