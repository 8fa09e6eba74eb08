// Checking a frozen model against its source before it is written.

#pragma once

#include "api/unit.h"

// Runs every signature of `frozen`, with its state loaded anew as a loader would, beside the model
// at `path`, which no pass has touched. Fails if they differ.
FLOE_MUST_USE floe_status floe_verify_frozen(floe_unit *frozen, const char *path,
                                             const floe_options *options);
