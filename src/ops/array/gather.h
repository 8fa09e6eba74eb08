// The ops whose names end in Nd, such as GatherNd, address a tensor by tuples: (i, j) selects the
// slice x[i, j]. This turns each tuple into one number, the place of that slice among all of them.

#pragma once

#include "ops/call.h"

// The attributes of ops that gather or scatter.
extern const floe_attr_field floe_index_fields[];

// Turns `count` tuples of `depth` indices into the numbers of the slices of `shape` that they
// select, in scratch memory. A tuple out of range is an error, or gives -1 where the op's
// attributes, which are floe_index_fields or none, say to ignore it.
FLOE_MUST_USE floe_status floe_flatten_tuples(const floe_call *call, const int64_t *tuples,
                                              int64_t count, int depth, const floe_shape *shape,
                                              int64_t **slices);
