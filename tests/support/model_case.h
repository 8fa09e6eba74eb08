// The models in tests/models, with their inputs and TensorFlow's outputs for them.

#pragma once

#include <jansson.h>

#include "floe/floe.h"
#include "support/check.h"

#define MODELS "tests/models"

// All of it belongs to the arena that read it.
typedef struct model_case {
  const char *folder;
  const char *model;
  const json_t *spec;
  floe_options options; // They select the case's inputs and outputs, and feed it.
} model_case;

model_case read_model_case(floe_arena *arena, const char *name);

// Copies a folder to `target`, and returns that.
const char *copy_folder(floe_arena *arena, const char *source, const char *target);

bool model_case_has(const model_case *sample, const char *feature);

// The model goes with `arena`.
floe_model *load_model(floe_arena *arena, const char *path, const floe_options *options);

// Runs the model on `feeds`. The outputs go with `arena`.
floe_tensor **run_model(floe_arena *arena, floe_model *model, const char *const *feeds);

// Asserts that one run of the model, whose keys are the case's, gives TensorFlow's outputs.
void assert_gives_expected(floe_arena *arena, floe_model *model, const model_case *sample);

// Asserts the same type and shape, and values within the default tolerance.
void assert_tensors_close(const floe_tensor *actual, const floe_tensor *expected);
