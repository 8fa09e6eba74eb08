// A loaded module with all that compiling it needs: what freezing, running and `opt` each start
// from.

#pragma once

#include "convert/save.h"
#include "floe/unit.h"
#include "passes/interface.h"

struct floe_unit {
  floe_module *module;
  floe_model_files files; // With the checkpoint and the assets that the options name.
  floe_environment environment;
  floe_context context;
  floe_compilation compilation;
};

// Loads the model, and runs no pass. The caller destroys the unit.
FLOE_MUST_USE floe_status floe_unit_open(const char *path, const floe_options *options,
                                         floe_target target, floe_unit **unit);

// Cuts the module down to the inputs and outputs that the options ask for.
FLOE_MUST_USE floe_status floe_unit_select(floe_unit *unit, const floe_options *options,
                                           floe_interface *interface);

// How to write the unit's module, with nothing of the source going along.
floe_save_options floe_unit_saving(const floe_unit *unit, const floe_options *options);

// Frees what only passes need, once no more will run.
void floe_unit_trim(floe_unit *unit);

// Whether `path` is the model file, or lies in its checkpoint or its assets.
bool floe_unit_reads(const floe_unit *unit, const char *path);
