// What a model takes from each row.

#pragma once

#include "floe/score.h"
#include "score/row.h"

#define FLOE_NO_PLACE SIZE_MAX

typedef enum floe_row_input_kind {
  FLOE_INPUT_DENSE,
  FLOE_INPUT_SPARSE, // The model's KEY.values, KEY.indices and KEY.dense_shape.
  FLOE_INPUT_RAGGED, // The model's KEY.0 and KEY.1.
  // Of the tf.Example, or the tf.SequenceExample, that is built for the model.
  FLOE_INPUT_FEATURE,
  FLOE_INPUT_FEATURE_LIST,
} floe_row_input_kind;

typedef struct floe_row_input {
  floe_row_input_kind kind;
  floe_bytes name;
  floe_dtype dtype;
  floe_shape shape;    // Of one row.
  int64_t whole_count; // The elements of a whole batch, or FLOE_UNKNOWN.
  bool has_batch_axis;
  bool is_optional;
  size_t places[3];           // Among the model's inputs, in the order above.
  floe_column_names gathered; // The columns, ranges and patterns that the user chose for it.
} floe_row_input;

typedef struct floe_row_inputs {
  floe_row_input *items;
  size_t count;
  size_t capacity;
  size_t examples;      // The input that takes tf.Example records, or FLOE_NO_PLACE.
  bool parses_examples; // Some op of the model does.
  bool is_batched;      // The model's required inputs have a batch axis.
  int64_t fixed_batch;  // The size of that axis, or 0 if it is open.
} floe_row_inputs;

static inline bool floe_row_input_is_feature(const floe_row_input *input) {
  return input->kind == FLOE_INPUT_FEATURE || input->kind == FLOE_INPUT_FEATURE_LIST;
}

// `columns` is that option. Without `is_batched`, a row fills the whole of each input.
FLOE_MUST_USE floe_status floe_row_inputs_describe(const floe_model *model,
                                                   const char *const *columns, bool is_batched,
                                                   floe_arena *arena, floe_row_inputs *inputs);

// Whether `key` names a part of a sparse or a ragged tensor that is among `specs`.
bool floe_key_is_part(floe_tensor_specs specs, const char *key);

// The input that takes what has no name: the only one that the model requires. Or FLOE_NO_PLACE.
size_t floe_row_inputs_sole(const floe_row_inputs *inputs);
