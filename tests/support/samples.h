// What the tests of the file formats share: the files that tools/make_checkpoints.py wrote, and
// what is in them.

#pragma once

#include "base/buffer.h"
#include "support/check.h"
#include "tensor/deferred.h"

#define SAMPLE(name) "tests/formats/data/" name

// The bytes of a string literal, NULs included.
#define LITERAL(text) ((floe_bytes){text, sizeof(text) - 1})

// The types that the samples have, in their order.
extern const floe_dtype sample_types[15];

// A tensor that counts 0, 1, 2 … It belongs to the arena, as those below do.
floe_tensor *counting_tensor(floe_arena *arena, floe_dtype dtype, const floe_shape *shape);

// The four strings of the samples.
floe_tensor *sample_words(floe_arena *arena);

// Hands a tensor over to the arena, and returns it.
floe_tensor *keep_tensor(floe_arena *arena, floe_tensor *tensor);

// Loads `actual`, and compares.
void assert_same_tensor(floe_tensor *actual, const floe_tensor *expected);

void assert_same_bytes(floe_bytes actual, floe_bytes expected);

// How many names a folder holds.
size_t count_names(const char *folder);
