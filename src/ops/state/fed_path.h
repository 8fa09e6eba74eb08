// The one way in which an op may reach a file that is not the model's own.
//
// A caller who sets `allows_file_ops` for a run lends it the paths that it feeds. A path that the
// graph holds or computes by itself gives no access, and neither does anything while a model is
// loaded or folded, since nothing is fed then.

#pragma once

#include "ops/call.h"

// Lends the scalar strings among `inputs`, which may hold NULLs, to what runs in `environment`.
FLOE_MUST_USE floe_status floe_lend_fed_paths(floe_arena *arena, floe_tensor *const *inputs,
                                              size_t count, floe_environment *environment);

// The path in scratch memory, if the caller fed it, and else NULL. A checkpoint's prefix may also
// be a fed one with the endings that TensorFlow's savers add for temporary files and shards.
FLOE_MUST_USE floe_status floe_find_fed_path(const floe_call *call, floe_bytes named,
                                             bool is_checkpoint, const char **path);

// The same, but it is an error if the caller did not feed it.
FLOE_MUST_USE floe_status floe_require_fed_path(const floe_call *call, floe_bytes named,
                                                bool is_checkpoint, const char **path);
