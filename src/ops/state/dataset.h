// What tables need of datasets.

#pragma once

#include "ops/call.h"

// Operand `index` is a dataset of pairs of scalars. Stacks the first or the second of each, which
// must be of this type. The caller releases `column`, even after a failure.
FLOE_MUST_USE floe_status floe_dataset_column(floe_call *call, int index, int component,
                                              floe_dtype dtype, floe_tensor **column);
