// The tensors that go into a model.

#pragma once

#include "base/arena.h"
#include "floe/tensor.h"

// `tensor` as the input's type, which the caller releases; or an error that shows what is expected.
// An input that has a default may be NULL, and stays so.
FLOE_MUST_USE floe_status floe_input_admit(const floe_tensor_spec *spec, floe_tensor *tensor,
                                           floe_tensor **admitted);

// Whether `path` is a file that one of the feeds names.
bool floe_feeds_read(const char *const *feeds, const char *path);

// Whether two keys are the same, or name the same tensor as "x" and "x:0" do.
bool floe_keys_match(const char *a, const char *b);

// Room for `count` tensors, all NULL, which are released with the arena.
FLOE_MUST_USE floe_status floe_tensors_reserve(floe_arena *arena, size_t count,
                                               floe_tensor ***tensors);
