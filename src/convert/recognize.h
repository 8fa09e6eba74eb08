// Finding a model's file, and telling what it holds. What is no model is refused with the way out.

#pragma once

#include "convert/load.h"

// The file that `path` stands for: itself, or the model in a SavedModel's folder.
FLOE_MUST_USE floe_status floe_locate_model(floe_arena *arena, const char *path, const char **file);

// Errors do not name the file.
FLOE_MUST_USE floe_status floe_recognize_model(const char *file, floe_bytes contents,
                                               floe_model_kind *kind, bool *is_text);

// What a file is called whose name ends as those of another framework do, else NULL.
const char *floe_foreign_format(floe_bytes name);

// Whether a file's name has the ending, in either case.
bool floe_has_ending(floe_bytes name, const char *ending);
