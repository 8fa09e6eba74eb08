// Copies of functions, with the attributes of a generic one filled in.

#pragma once

#include "ir/module.h"

// Adds to the module, under a fresh name, a copy of `function` that is not generic: placeholders
// have their values from `attrs` or their defaults, lists are single arguments and results, and all
// results of known ops have their places. Attributes that the function does not define are ignored.
FLOE_MUST_USE floe_status floe_function_instantiate(floe_module *module, floe_function *function,
                                                    floe_attrs attrs, floe_function **instance);
