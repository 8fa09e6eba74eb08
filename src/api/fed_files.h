// Files that feed an input as "@FILE", or as "@A,@B" for a batch.

#pragma once

#include "api/image.h"
#include "base/arena.h"

// Appends the paths in `value`, which starts with '@'.
FLOE_MUST_USE floe_status floe_fed_files_list(const char *value, floe_arena *arena,
                                              floe_names *paths);

// Whether `path` is one of the files of `value`.
bool floe_fed_files_include(const char *value, const char *path);

// One row for each file: its bytes for an input of strings, and else its pixels.
FLOE_MUST_USE floe_status floe_fed_files_read(const floe_tensor_spec *spec, floe_names paths,
                                              floe_pixel_range pixels, floe_tensor **tensor);
