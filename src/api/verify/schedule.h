// Which inputs two models are compared on.

#pragma once

#include "api/verify/comparison.h"

// Takes a comparison of two models from its beginning to its end, which is its first difference if
// it has one. `given` has a tensor or NULL for each input of the first model. The rest are made up.
FLOE_MUST_USE floe_status floe_comparison_carry_out(floe_comparison *comparison,
                                                    floe_tensor *const *given);
