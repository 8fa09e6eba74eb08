#include "fed_model.h"

#include <stdlib.h>

#include "terminal.h"

static void release_all(floe_tensor **tensors, size_t count) {
  for (size_t i = 0; i < count; i++) {
    floe_tensor_release(tensors[i]);
    tensors[i] = NULL;
  }
}

floe_status run_fed_model(cli_fed_model *fed) {
  release_all(fed->outputs, fed->output_count);
  return floe_model_run(fed->model, fed->inputs, fed->outputs);
}

static floe_status feed(cli_fed_model *fed, const cli_arguments *arguments, cli_unfed unfed) {
  const char *const *feeds = arguments->feeds.items;
  if (unfed == UNFED_STAYS_NULL) {
    return floe_model_read_feeds(fed->model, feeds, fed->inputs);
  }
  floe_feed_options options = {unfed == UNFED_IS_MADE_UP, arguments->scoring.pixels};
  return floe_model_feed_with(fed->model, feeds, &options, fed->inputs);
}

int with_fed_model(const cli_arguments *arguments, cli_unfed unfed,
                   int (*use)(cli_fed_model *fed, const cli_arguments *arguments)) {
  return with_model_loaded_as(arguments, &arguments->options, unfed, use);
}

int with_model_loaded_as(const cli_arguments *arguments, const floe_options *options,
                         cli_unfed unfed,
                         int (*use)(cli_fed_model *fed, const cli_arguments *arguments)) {
  cli_fed_model fed = {0};
  start_progress(arguments, "loading");
  floe_status status = end_progress(floe_model_load(arguments->operands[0], options, &fed.model));
  if (status) {
    return conclude(status);
  }
  fed.input_count = floe_model_inputs(fed.model).count;
  fed.output_count = floe_model_outputs(fed.model).count;
  fed.inputs = calloc(fed.input_count + fed.output_count + 1, sizeof *fed.inputs);
  int result = fed.inputs ? EXIT_DONE : fail("out of memory");
  if (fed.inputs) {
    fed.outputs = fed.inputs + fed.input_count;
    status = feed(&fed, arguments, unfed);
    result = status ? conclude(status) : use(&fed, arguments);
    release_all(fed.inputs, fed.input_count + fed.output_count);
  }
  free(fed.inputs);
  floe_model_destroy(fed.model);
  return result;
}
