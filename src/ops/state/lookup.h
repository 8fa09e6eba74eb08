// Lookup tables, for the ops of other families that read one.

#pragma once

#include "ops/state/entries.h"

typedef floe_status floe_table_reader(floe_call *call, const floe_entries *entries);

// Calls `read` on the table that an operand stands for, while nothing can change that. The results'
// strings may point into the entries.
FLOE_MUST_USE floe_status floe_call_read_table(floe_call *call, int operand,
                                               floe_table_reader *read);
