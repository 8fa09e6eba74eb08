// A model's state, loaded as TensorFlow loads it: by running its restore op and then its
// initializers, here cut down to what the compilation's graph names.

#pragma once

#include "passes/pass.h"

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

// After nodes of the source graph were copied, with each link a copy or NULL: turns the copies of
// those that the loader feeds an asset's path into constants.
FLOE_MUST_USE floe_status floe_state_bind_assets(const floe_compilation *compilation);
