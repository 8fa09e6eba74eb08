// Running a large batch in parts, each of which one thread takes through the whole plan. A part's
// tensors stay in that core's cache from op to op, no thread waits for another between ops, and
// the memory that a run takes hardly grows with the batch.

#pragma once

#include "runtime/plan.h"

// What a plan's runs need to know about its batch.
typedef struct floe_batch_facts {
  const bool *has_rows; // For each feed; or NULL if rows may depend on each other.
  size_t feed_count;
  size_t fetch_count;
  int64_t weight_count;     // The elements of all constants, which each part reads anew.
  atomic_int parts_in_turn; // How many have run one at a time.
} floe_batch_facts;

// For a request whose graph has inferred shapes. What `batch` points to is in the module's arena.
FLOE_MUST_USE floe_status floe_batch_analyze(const floe_plan_request *request,
                                             floe_batch_facts *batch);

// As floe_plan_run, and in parts where that is possible and faster.
FLOE_MUST_USE floe_status floe_batch_run(floe_batch_facts *batch, const floe_plan *plan,
                                         floe_context *context, floe_tensor *const *feeds,
                                         floe_tensor **fetches);
