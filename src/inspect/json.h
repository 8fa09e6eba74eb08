// An inspection as JSON.

#pragma once

#include "base/arena.h"
#include "floe/inspect.h"

// Sets the inspection's `json`, which `arena` then owns.
FLOE_MUST_USE floe_status floe_inspection_write_json(floe_inspection *inspection,
                                                     floe_arena *arena);
