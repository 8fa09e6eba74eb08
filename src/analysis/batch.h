// Whether a graph treats each row of a batch on its own. If so, running it on parts of the batch
// and joining the results gives what running it on the whole would.
//
// A row is a slice along axis 0, such as one image. The answer errs on the side of no: it is yes
// only for graphs made of the ops that batch.c has a rule for. Needs inferred shapes.

#pragma once

#include "ir/graph.h"

// Whether a feed is one that would be cut into parts: numbers, whose first dimension is open.
bool floe_feed_has_rows(const floe_value *feed);

// `*are_independent` tells whether row i of each fetch follows from row i of such feeds and from
// the other feeds alone, given that all such feeds have equally many rows.
FLOE_MUST_USE floe_status floe_find_independent_rows(const floe_graph *graph, floe_values feeds,
                                                     floe_values fetches, floe_arena *scratch,
                                                     bool *are_independent);
