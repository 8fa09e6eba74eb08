// Finding a model's file, and telling what it holds. What is no model is refused with the way out.

#pragma once

#include "convert/load.h"

// The file that `path` stands for: itself, or the model in a SavedModel's folder.
FLOE_MUST_USE floe_status floe_locate_model(floe_arena *arena, const char *path, const char **file);

// Errors do not name the file.
FLOE_MUST_USE floe_status floe_recognize_model(const char *file, floe_bytes contents,
                                               floe_model_kind *kind, bool *is_text);

// Whether the file is meant to be part of a checkpoint, sound or not.
bool floe_is_checkpoint_file(const char *file, floe_bytes contents);
