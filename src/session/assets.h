// Reads a model's assets ahead of time, so that a callable that is compiled later needs no file.

#pragma once

#include "session/unit.h"

// Copies the assets that the model lists, and those that its main graph names by a constant path,
// into the unit. One that cannot be read is an error only once something needs it.
FLOE_MUST_USE floe_status floe_unit_keep_assets(floe_unit *unit);
