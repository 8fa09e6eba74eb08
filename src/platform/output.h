// A file or a folder that appears whole or not at all.
//
// Files are written without a name where the file system can, so that not even a killed process
// leaves anything. They get their names in a hidden folder beside the output, and one rename moves
// the result into place. Nothing is synced.

#pragma once

#include "base/cancel.h"
#include "platform/path.h"
#include "platform/writer.h"

typedef struct floe_output floe_output;

typedef struct floe_output_options {
  bool is_folder;
  bool force;                // Replaces a file, a SavedModel or an empty folder.
  floe_threads *threads;     // May be NULL.
  const floe_cancel *cancel; // May be NULL. Polled between chunks.
  floe_meter *meter;         // May be NULL.
} floe_output_options;

// Refuses at once what committing would refuse, and touches nothing yet. The output belongs to
// `arena`: freeing that discards all that was not committed. Whether `path` is one of the caller's
// inputs is for the caller to ask, with floe_path_lies_under.
FLOE_MUST_USE floe_status floe_output_open(floe_arena *arena, const char *path,
                                           const floe_output_options *options,
                                           floe_output **output);

// Below, `name` is a relative path inside a folder output, whose folders are made as needed; or
// NULL for the one file of any other output.

FLOE_MUST_USE floe_status floe_output_write(floe_output *output, const char *name,
                                            const floe_rope *rope);

// Starts a file, to be filled through the writer's `sink` until the next call on the output.
FLOE_MUST_USE floe_status floe_output_stream(floe_output *output, const char *name,
                                             floe_writer **writer);

// A folder that is there even if nothing goes into it.
FLOE_MUST_USE floe_status floe_output_add_folder(floe_output *output, const char *name);

// Copies the file or the tree at `source`; linked files become files, and links to folders inside
// the tree are refused. All of it must meet `rule`, unless that is NULL.
FLOE_MUST_USE floe_status floe_output_copy(floe_output *output, const char *name,
                                           const char *source, const floe_asset_rule *rule);

// Completes all files, and gives the hidden path at which the output can be read until it is
// committed or discarded.
FLOE_MUST_USE floe_status floe_output_finish_draft(floe_output *output, const char **draft);

// Puts the output in place. Of two writers that do not force, only one succeeds.
FLOE_MUST_USE floe_status floe_output_commit(floe_output *output);

// Opens, writes and commits an output of one file.
FLOE_MUST_USE floe_status floe_output_write_file(const char *path,
                                                 const floe_output_options *options,
                                                 const floe_rope *rope);
