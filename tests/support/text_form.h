// Modules from and to floe's text form.

#pragma once

#include "support/module.h"

// The module goes with `arena`.
FLOE_MUST_USE floe_status try_parse_mlir(floe_arena *arena, floe_bytes text, floe_module **module);

// Parses and verifies, which must succeed.
floe_module *parse_mlir(floe_arena *arena, const char *text);

const char *print_mlir(floe_arena *arena, floe_module *module);
