// Making up an input that a model is likely to accept.

#pragma once

#include "floe/model.h"
#include "tensor/tensor.h"

// What to take for a rank that neither the input nor its consumers state.
typedef enum floe_rank_guess {
  FLOE_GUESS_SCALAR,
  FLOE_GUESS_VECTOR,
  FLOE_GUESS_MATRIX,
  FLOE_GUESS_PARTNER, // The shape of a weight that the input meets, or that a Reshape gives it.
} floe_rank_guess;

typedef struct floe_recipe {
  int64_t sizes[FLOE_MAX_RANK]; // For each axis, where it is open.
  floe_rank_guess rank;
  // Plain floats lie in [0, 1), and plain integers are 0 or 1, which nearly any index may be. Wide
  // floats lie in [-1, 1), and wide integers span a byte or the table that they index. A feature of
  // open length has one plain value, or two wide ones.
  bool is_wide;
  uint64_t seed;
} floe_recipe;

// Plain values, with `batch` for the first axis and `length` for the second. Each further axis is
// `step` longer.
floe_recipe floe_recipe_of(int64_t batch, int64_t length, int64_t step);

// A batch of one, and 32 for other axes.
floe_recipe floe_usual_recipe(void);

// `spec` is one of the model's inputs, perhaps with more of its shape fixed. A sparse or a ragged
// tensor has as many values as rows, so its parts fit each other if they have one recipe.
FLOE_MUST_USE floe_status floe_make_up(const floe_model *model, const floe_tensor_spec *spec,
                                       const floe_recipe *recipe, floe_tensor **tensor);
