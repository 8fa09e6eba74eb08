// Making up strings that their consumers can decode.

#pragma once

#include "api/verify/demands.h"
#include "api/verify/made_up.h"
#include "kernels/math/philox.h"

// An image is as high and as wide as the recipe's second axis. The string is in `arena`.
FLOE_MUST_USE floe_status floe_make_up_string(const floe_demands *demands,
                                              const floe_recipe *recipe, floe_philox *generator,
                                              floe_arena *arena, floe_bytes *string);
