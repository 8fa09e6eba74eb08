// A module to the file or folder that a user named, whole or not at all.

#pragma once

#include "convert/load.h"
#include "platform/output.h"

typedef enum floe_model_form {
  FLOE_OUTPUT_BINARY, // A GraphDef: .pb or .graphdef.
  FLOE_OUTPUT_TEXT,   // A GraphDef: .pbtxt.
  FLOE_OUTPUT_MLIR,
  FLOE_OUTPUT_SAVED_MODEL,
} floe_model_form;

// Adds files, a new checkpoint say, to a SavedModel's folder before it is put in place.
typedef floe_status floe_add_files(floe_output *output, void *argument);

// Judges the whole output at the path `draft`. If it fails, the output is not put in place.
typedef floe_status floe_check_draft(const char *draft, void *argument);

typedef struct floe_save_options {
  bool force;
  bool topological;          // As in floe_export_options.
  floe_threads *threads;     // May be NULL.
  const floe_cancel *cancel; // May be NULL.
  floe_meter *meter;         // May be NULL.
  // Where the module came from, or NULL. None of that is ever overwritten. A caller that used
  // another checkpoint or assets folder than the model's own passes a copy that says so.
  const floe_model_files *source;
  bool assets_are_chosen; // Whether the user named the source's assets folder.
  // What of the source goes along into a SavedModel's folder. Any other form of output would leave
  // a checkpoint or assets behind, and is refused unless `graph_only`, with which nothing goes.
  bool with_checkpoint;
  bool with_assets;
  bool with_extra_assets; // The folder assets.extra.
  bool graph_only;
  floe_add_files *add_files; // May be NULL.
  void *add_files_argument;
  floe_check_draft *check; // May be NULL.
  void *check_argument;
} floe_save_options;

// The form that a name asks for. Refuses the endings of other formats. Touches no file.
FLOE_MUST_USE floe_status floe_output_form(const char *path, floe_model_form *form);

// Whether replacing `path` might destroy an asset. All in a model's own folder of them counts. One
// that the user chose may hold anything, and there only a file that the model names does.
bool floe_may_hold_asset(const floe_model_files *source, bool assets_are_chosen, const char *path);

// Refuses what floe_module_save would refuse whatever the module, and writes nothing.
FLOE_MUST_USE floe_status floe_save_check(const char *path, const floe_save_options *options);

// `size`, which may be NULL, gets the bytes of the model file, without those that go along. A
// SavedModel of a module that came without tags is tagged "serve".
FLOE_MUST_USE floe_status floe_module_save(floe_module *module, const char *path,
                                           const floe_save_options *options, size_t *size);
