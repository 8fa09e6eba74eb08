// The columns of the result: the rows' own, and then the model's outputs.

#pragma once

#include "base/map.h"
#include "score/binding.h"

typedef struct floe_own_column {
  floe_bytes name;
  floe_bytes folded_name;
  const char *key; // Its name, with a number after it if an earlier column has that name too.
  bool is_from_csv;
  floe_dtype dtype; // As an array.
} floe_own_column;

typedef struct floe_output_column {
  const floe_tensor_spec *spec;
  const char *key; // Likewise.
  bool is_by_row;  // Its first axis is the batch.
  int64_t width;   // The elements of one row, or FLOE_UNKNOWN.
} floe_output_column;

typedef struct floe_layout {
  const floe_row_inputs *inputs;
  const char *const *kept; // The option `keep`.
  FLOE_VECTOR(floe_own_column) own;
  floe_output_column *outputs;
  size_t output_count;
  floe_map keys;
} floe_layout;

// Where the cells of rows with one binding go.
typedef struct floe_placement {
  size_t *sources;    // For each own column of the layout, the row's, or FLOE_NO_PLACE.
  floe_places extras; // The row's columns that should be kept, and that the layout lacks.
  bool is_unchanged;  // The layout's own columns are the row's, in their order.
} floe_placement;

// Adds those of the row's columns that are kept, and that the layout does not have yet. The row may
// lack its cells.
FLOE_MUST_USE floe_status floe_layout_add_columns(floe_layout *layout, const floe_row *row,
                                                  const floe_binding *binding, floe_arena *arena);

// Comes after the last of the above.
FLOE_MUST_USE floe_status floe_layout_add_outputs(floe_layout *layout, floe_tensor_specs outputs,
                                                  floe_arena *arena, floe_names *notes);

FLOE_MUST_USE floe_status floe_layout_place(const floe_layout *layout, const floe_row *row,
                                            const floe_binding *binding, floe_arena *arena,
                                            floe_placement *placement);

// The type of the numbers that a row's column feeds, or FLOE_NO_TYPE.
floe_dtype floe_layout_number_type(const floe_layout *layout, const floe_binding *binding,
                                   size_t column);
