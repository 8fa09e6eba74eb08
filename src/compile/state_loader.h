// Loads a model's state as TensorFlow does: by running its restore op and then its initializers.
// They are copied from the source graph, inlined, and cut down to the variables and tables that the
// compilation's graph names, so nothing else of the checkpoint is read.

#pragma once

#include "rewrite/compilation.h"

floe_state_loader floe_run_loading_ops;

// After nodes of the source graph were copied: turns the copies of those that TensorFlow's loader
// feeds an asset's path into constants.
FLOE_MUST_USE floe_status floe_state_bind_assets(const floe_compilation *compilation,
                                                 const floe_copies *copies);
