// What freezing tells its caller.

#pragma once

#include "floe/freeze.h"
#include "ir/module.h"

// Takes the counts from `figures`, and the rest from the module's signatures.
FLOE_MUST_USE floe_status floe_report_create(floe_module *module, const floe_report *figures,
                                             floe_report **report);
