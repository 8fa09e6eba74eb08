// Which columns feed which inputs. Rows with the same columns share one binding.

#pragma once

#include "score/inputs.h"

typedef FLOE_VECTOR(size_t) floe_places;

typedef struct floe_binding {
  floe_column_names names; // The row's, borrowed.
  floe_bytes *folded_names;
  floe_places *columns;  // For each input, those that feed it.
  size_t *fed_inputs;    // For each column, an input that it feeds, or FLOE_NO_PLACE.
  size_t unnamed_input;  // What the row's unnamed cell feeds, or FLOE_NO_PLACE.
  bool builds_examples;  // The features are fed, in place of the input that takes tf.Examples.
  size_t matched_inputs; // How many have columns. It is set even after a failure.
  floe_cell_kind unnamed_kind;
  bool is_example;
} floe_binding;

// Of the row, only the names and the kind of the unnamed cell count. Fails if a required input has
// no column, or if two could be meant. The binding lives in `arena`.
FLOE_MUST_USE floe_status floe_bind(const floe_row_inputs *inputs, const floe_row *row,
                                    floe_arena *arena, floe_binding *binding);

// Whether `binding` is what floe_bind would give for the row.
bool floe_binding_fits(const floe_binding *binding, const floe_row *row);

// Replaces ranges and patterns by the names that they found, so that they give the same columns in
// the same order for rows whose columns come in another.
FLOE_MUST_USE floe_status floe_binding_settle_patterns(const floe_binding *binding,
                                                       floe_arena *arena, floe_row_inputs *inputs);

// The column that is called `name`, or else is called so but for case and spaces; or FLOE_NO_PLACE.
FLOE_MUST_USE floe_status floe_binding_find(const floe_binding *binding, floe_bytes name,
                                            size_t *column);
