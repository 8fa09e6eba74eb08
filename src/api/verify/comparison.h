// A model held against another, or against known outputs, over any number of runs.

#pragma once

#include "base/arena.h"
#include "floe/compare.h"
#include "tensor/tensor.h"

// How often inputs are run again after their first run.
#define FLOE_REPEATED_RUNS 2

// One of the two models. Its inputs and outputs may have other keys here than its own.
typedef struct floe_contender {
  floe_model *model;
  const char *title; // For errors: "the source".
  floe_tensor_specs inputs;
  floe_tensor_specs outputs;
} floe_contender;

floe_contender floe_contender_of(floe_model *model, const char *title);

// The caller sets the first members, and calls floe_comparison_begin.
typedef struct floe_comparison {
  floe_contender first;
  floe_contender second;        // Without a model where there are known outputs.
  floe_tensor *const *expected; // Those, for each output of the first; or NULL.
  double tolerance;
  floe_difference *differences; // For each output of the first.

  floe_tensor_spec *inputs; // The first's, with the dimensions that either model fixes.
  size_t *input_sources;    // For each input of the second, its place among the first's.
  size_t *output_partners;  // For each output of the first, its place among the second's.
  bool *has_had_values;     // For each output, whether it was not empty in some run.
  bool is_random;
  int runs;
  bool differs;
  bool has_made_up_inputs;
} floe_comparison;

// Pairs the inputs and the outputs. The comparison then lives as long as `arena`.
FLOE_MUST_USE floe_status floe_comparison_begin(floe_comparison *self, floe_arena *arena);

// Runs both sides once, and adds to the differences. If the first model refuses the inputs, nothing
// is compared and the caller owns its error in `refusal`, which is FLOE_OK otherwise.
FLOE_MUST_USE floe_status floe_comparison_run(floe_comparison *self, floe_tensor *const *inputs,
                                              floe_status *refusal);

// Fails if the two sides agree only because there was nothing to compare.
FLOE_MUST_USE floe_status floe_comparison_end(const floe_comparison *self);
