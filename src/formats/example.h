// tf.Example records, as people type them.

#pragma once

#include <jansson.h>

#include "base/arena.h"

// The serialized Example of an object such as {"age": 22, "tags": ["a", "b"]}, in `arena`. A
// feature holds floats if any of its numbers has a fraction or an exponent.
FLOE_MUST_USE floe_status floe_example_encode(const json_t *features, floe_arena *arena,
                                              floe_bytes *example);
