// A graph in the text form, run both as floe_model_load plans it and op by op as it stands.

#pragma once

#include "floe/floe.h"
#include "support/graph_text.h"
#include "support/text_form.h"

#define TRIAL_TENSORS 8
#define TENSORS(...) ((floe_tensor *[]){__VA_ARGS__})

typedef struct trial {
  floe_arena *arena; // Owns all that these functions make.
  floe_model *model;
  floe_module *module;
  const char *const *inputs;
  const char *const *outputs;
} trial;

// The names must be in alphabetical order, which is that of a model's tensors.
trial open_trial(floe_arena *arena, const char *text, const char *const *inputs,
                 const char *const *outputs, int threads);

// The same, where the planned model has this precision.
trial open_narrow_trial(floe_arena *arena, const char *text, const char *const *inputs,
                        const char *const *outputs, int threads, const char *precision);

// Asserts that both ways succeed, and that floats differ by at most `tolerance`. Gives output 0.
const floe_tensor *assert_same_results(const trial *self, floe_tensor *const *inputs,
                                       float tolerance);

// The error of the planned model.
FLOE_MUST_USE floe_status run_trial(const trial *self, floe_tensor *const *inputs);

// How often the planned model runs an op.
int count_calls(const trial *self, floe_tensor *const *inputs, const char *op);

// Seeded floats in [-1, 1), or bools.
floe_tensor *random_tensor(floe_arena *arena, floe_dtype dtype, const floe_shape *shape);
floe_tensor *int_tensor(floe_arena *arena, int32_t value);

// The attributes of a Const that holds seeded floats.
const char *random_matrix_text(floe_arena *arena, int rows, int columns);

// Calls `test` with FLOE_ISA set to each instruction set that the processor has.
void on_each_isa(void (*test)(void));

// Two masked LSTM layers of 5 cells, as Keras writes them, that read "x" [steps, batch, 3] forwards
// and backwards for "count" rounds. "mask" is [steps, batch, 1], "state" [batch, 5], and the
// results are "last" and "sequence".
const char *bidirectional_text(floe_arena *arena);
