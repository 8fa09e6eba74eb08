// A loaded module with all that compiling it needs: what freezing, running and `opt` each start
// from.

#pragma once

#include "compile/interface.h"
#include "convert/save.h"
#include "floe/unit.h"

struct floe_unit {
  floe_runtime *runtime; // Retained.
  floe_module *module;
  // Others own the module, and share it. What loads this unit's state is then only in the
  // compilation's state source, which has no signatures.
  bool borrows_module;
  floe_model_files files; // With the checkpoint and the assets that the options name.
  floe_environment environment;
  floe_context context;
  floe_compilation compilation;
};

// How work that ends by itself, such as freezing, reads a model's files.
static inline floe_file_mode floe_passing_file_mode(const floe_options *options) {
  return options->map ? FLOE_FILE_MAP : FLOE_FILE_STREAM;
}

// The type that the option `weights` names, which may be NULL. FLOE_NO_TYPE is for none.
FLOE_MUST_USE floe_status floe_weights_type_named(const char *name, floe_dtype *dtype);

// Loads the model, and runs no pass. The caller destroys the unit.
FLOE_MUST_USE floe_status floe_unit_read(const floe_model_origin *origin,
                                         const floe_options *options, floe_target target,
                                         floe_file_mode mode, floe_unit **unit);

// The same, from a path and for work that ends by itself.
FLOE_MUST_USE floe_status floe_unit_open(const char *path, const floe_options *options,
                                         floe_target target, floe_unit **unit);

// A unit for a plan, with an empty module and no files.
FLOE_MUST_USE floe_status floe_unit_create_empty(const floe_options *options, floe_unit **unit);

// A unit in which to select and compile a part of `source`, on which no pass may have run. It
// leaves the source's module as it is, and shares its files, variables and tables. The source must
// outlive it, and only one of the units of a source may be worked on at a time.
FLOE_MUST_USE floe_status floe_unit_derive(floe_unit *source, floe_target target, floe_unit **unit);

// Cuts the module down to the inputs and outputs that the options ask for.
FLOE_MUST_USE floe_status floe_unit_select(floe_unit *unit, const floe_options *options,
                                           floe_interface *interface);

// How to write the unit's module, with nothing of the source going along.
floe_save_options floe_unit_saving(const floe_unit *unit, const floe_options *options);

// Frees what only passes need, once no more will run.
void floe_unit_trim(floe_unit *unit);

// Whether `path` is the model file, or lies in its checkpoint or its assets.
bool floe_unit_reads(const floe_unit *unit, const char *path);

// floe_unit_destroy, in the form that floe_arena_own takes.
void floe_unit_disown(void *unit);
