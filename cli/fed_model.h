// A loaded model with tensors for its inputs, and room for its outputs.

#pragma once

#include "command.h"

typedef struct cli_fed_model {
  floe_model *model;
  floe_tensor **inputs;
  floe_tensor **outputs;
  size_t input_count;
  size_t output_count;
} cli_fed_model;

// What becomes of an input that is not fed and has no default.
typedef enum cli_unfed {
  UNFED_IS_ERROR,
  UNFED_IS_MADE_UP,
  UNFED_STAYS_NULL
} cli_unfed;

// Loads the first model of the arguments, feeds it, and hands it to `use`. Gives an exit status.
int with_fed_model(const cli_arguments *arguments, cli_unfed unfed,
                   int (*use)(cli_fed_model *fed, const cli_arguments *arguments));

// Releases the outputs of the last run, if any, and runs again.
floe_status run_fed_model(cli_fed_model *fed);

// The same, with other options than the arguments' own.
int with_model_loaded_as(const cli_arguments *arguments, const floe_options *options,
                         cli_unfed unfed,
                         int (*use)(cli_fed_model *fed, const cli_arguments *arguments));
