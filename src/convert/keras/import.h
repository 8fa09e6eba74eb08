// Turns a Keras model's files into a module of standard ops, with one signature. No code that a
// file holds is ever run.

#pragma once

#include "ir/module.h"
#include "platform/mapping.h"

// Whether the contents look like a .h5 file, a .keras file or an architecture in JSON.
bool floe_is_keras_file(floe_bytes name, floe_bytes contents);

// `weights` is a file to take the weights from in place of the model's own, or NULL. The module's
// constants are views of the files, which they retain. May leave a module on failure.
FLOE_MUST_USE floe_status floe_keras_import(floe_mapping *model, floe_mapping *weights,
                                            floe_module **module);
