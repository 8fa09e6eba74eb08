// Where scored rows go: a file that appears whole or not at all, a stream, or memory.

#pragma once

#include "score/write/writers.h"

typedef struct floe_destination floe_destination;

// Refuses at once a `path` that cannot be written. With NULL, the options' stream is written, or
// else arrays are kept in memory. The destination belongs to `arena`.
FLOE_MUST_USE floe_status floe_destination_open(floe_arena *arena, const char *path,
                                                const floe_score_options *options,
                                                floe_destination **destination);

// `first` is the table whose dialect a CSV follows.
FLOE_MUST_USE floe_status floe_destination_begin(floe_destination *destination,
                                                 const floe_layout *layout,
                                                 const floe_row_table *first,
                                                 floe_row_writer **writer);

// Puts a file in place, or gives the arrays in `arena`.
FLOE_MUST_USE floe_status floe_destination_commit(floe_destination *destination, floe_arena *arena,
                                                  floe_columns *columns);
