// The tensors that go into a model.

#pragma once

#include "base/arena.h"
#include "floe/tensor.h"

// Whether `path` is a file that one of the feeds names.
bool floe_feeds_read(const char *const *feeds, const char *path);

// Room for `count` tensors, all NULL, which are released with the arena.
FLOE_MUST_USE floe_status floe_tensors_reserve(floe_arena *arena, size_t count,
                                               floe_tensor ***tensors);
