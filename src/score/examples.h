// Between rows and serialized tf.Example records.

#pragma once

#include "score/batch.h"

// The record that holds the given values of the features among `inputs`. It lives in `arena`.
FLOE_MUST_USE floe_status floe_example_build(const floe_row_inputs *inputs,
                                             const floe_input_values *values, floe_arena *arena,
                                             floe_bytes *example);

// Gives the row a column for each feature of `record`, sorted by name. A record that is no
// tf.Example gives none.
FLOE_MUST_USE floe_status floe_example_split(floe_bytes record, floe_arena *arena, floe_row *row);
