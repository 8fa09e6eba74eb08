// Runs several calls as one, by stacking their inputs along the first axis.

#pragma once

#include "calls/call.h"

// The rows that a decoded call would add to a batch, or 0 if it can only run alone.
int64_t batch_rows_of(const call *request);

// Runs decoded calls of one servable, in as few batches as their shapes allow, and completes each.
void batch_run_all(call_list *calls);
