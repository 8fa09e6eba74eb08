// Bytes that are read once, from first to last: a file, a pipe, or what another stream inflates or
// transcodes to. A stream holds only what was peeked at and not yet skipped.

#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/cancel.h"
#include "base/progress.h"

// The first member of each kind of stream. It serves one thread at a time.
typedef struct floe_stream {
  // Puts up to `room` bytes at `target`. A `*size` of 0 is the end.
  floe_status (*read)(struct floe_stream *stream, char *target, size_t room, size_t *size);
  floe_buffer held;
  size_t skipped; // Of the held bytes.
  bool has_ended;
} floe_stream;

typedef struct floe_stream_options {
  const floe_cancel *cancel; // May be NULL.
  floe_meter *meter;         // Counts the bytes read as done. May be NULL.
} floe_stream_options;

// Every stream belongs to the arena that it was opened in. One that reads from `inner` borrows it.

// For a new kind of stream, once its `read` is set.
FLOE_MUST_USE floe_status floe_stream_adopt(floe_arena *arena, floe_stream *stream);

// A NULL `path` is standard input. `options` may be NULL.
FLOE_MUST_USE floe_status floe_stream_open(floe_arena *arena, const char *path,
                                           const floe_stream_options *options,
                                           floe_stream **stream);

// Of data in gzip's or zlib's form. Several such pieces may follow each other.
FLOE_MUST_USE floe_status floe_stream_inflate(floe_arena *arena, floe_stream *inner,
                                              floe_stream **stream);

// The UTF-8 of text in `encoding`, which is a name that iconv knows.
FLOE_MUST_USE floe_status floe_stream_transcode(floe_arena *arena, floe_stream *inner,
                                                const char *encoding, floe_stream **stream);

// The next bytes: at least `wanted`, unless the stream ends before that. A NUL follows them. They
// are valid until the next peek.
FLOE_MUST_USE floe_status floe_stream_peek(floe_stream *stream, size_t wanted, floe_bytes *bytes);

// Moves past bytes that the last peek gave.
static inline void floe_stream_skip(floe_stream *stream, size_t count) {
  stream->skipped += count;
}

static inline bool floe_starts_as_gzip(floe_bytes start) {
  return floe_bytes_starts_with(start, "\x1f\x8b\x08");
}
