// The contents of a file to be: bytes in a buffer, with large sources spliced in by reference.

#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/source.h"

typedef struct floe_splice {
  size_t offset; // The source goes before this byte of the buffer.
  floe_source *source;
} floe_splice;

// Starts as {0}. Like its buffer, it keeps a lack of memory for floe_rope_status.
typedef struct floe_rope {
  floe_buffer buffer;
  FLOE_VECTOR(floe_splice) splices;
  size_t spliced_size;
  floe_arena arena;
} floe_rope;

void floe_rope_free(floe_rope *rope);

// Declares an empty rope that is freed when its scope ends.
#define FLOE_SCOPED_ROPE(name) __attribute__((cleanup(floe_rope_free))) floe_rope name = {0}

// Appends a source, and retains it.
void floe_rope_splice(floe_rope *rope, floe_source *source);

static inline size_t floe_rope_size(const floe_rope *rope) {
  return rope->buffer.size + rope->spliced_size;
}

static inline floe_status floe_rope_status(const floe_rope *rope) {
  return floe_buffer_status(&rope->buffer);
}

// All of the rope in one piece, in `arena`.
FLOE_MUST_USE floe_status floe_rope_flatten(const floe_rope *rope, floe_arena *arena,
                                            floe_bytes *bytes);
