// How a pass gets at the values of a model's variables and tables. They are loaded when first
// needed.

#pragma once

#include "rewrite/compilation.h"

// What Python calls the initializer of all tables.
#define FLOE_TABLES_INITIALIZER "init_all_tables"

// Loads what the compilation's resources still lack, unless that was done.
FLOE_MUST_USE floe_status floe_state_load(floe_compilation *compilation);

// Loads into `resources` what the restore op alone gives.
FLOE_MUST_USE floe_status floe_state_restore(floe_compilation *compilation,
                                             floe_resources *resources);

// The value of the variable that `node` names, which the caller releases; NULL if it has none.
FLOE_MUST_USE floe_status floe_state_value(floe_resources *resources, const floe_node *node,
                                           floe_tensor **value);
