// A loaded model with tensors for its inputs, and room for its outputs.

#pragma once

#include "command.h"

typedef struct cli_trial {
  floe_model *model;
  floe_tensor **inputs;
  floe_tensor **outputs;
  size_t input_count;
  size_t output_count;
} cli_trial;

// Loads the first model of the arguments, feeds it, and hands it to `use`. Gives an exit status.
int with_trial(const cli_arguments *arguments, bool makes_up_inputs,
               int (*use)(cli_trial *trial, const cli_arguments *arguments));

// Releases the outputs of the last run, if any, and runs again.
floe_status run_trial(cli_trial *trial);
