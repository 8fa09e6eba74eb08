// Checking a frozen model against its source before it is put in place.

#pragma once

#include "session/unit.h"

typedef struct floe_verifier {
  floe_unit *frozen;
  const char *source; // The path that it was opened from.
  const floe_options *options;
  uint64_t seed; // Set by floe_verifier_prepare.
  // With narrow weights, the largest difference of any output. It stays as it is if none was
  // measured.
  double largest_error;
} floe_verifier;

// For after the unit is selected and before its state is loaded: sees to it that the source's
// initializers will draw the same random numbers.
FLOE_MUST_USE floe_status floe_verifier_prepare(floe_verifier *self);

// Takes a floe_verifier. Loads each signature from the draft as any user would, runs it beside the
// source, which no pass has simplified, and fails if the two differ.
FLOE_MUST_USE floe_check_draft floe_verify_draft;
