// Pruning with another idea of what is observed.

#pragma once

#include "analysis/liveness.h"
#include "passes/pass.h"

// As the pass, but keeps only what the state that `is_observed` picks depends on.
FLOE_MUST_USE floe_status floe_prune_to_state(floe_compilation *compilation,
                                              floe_state_filter *is_observed, const void *argument);
