// Writes an open file as fast as the page cache takes it: in whole, aligned chunks, however the
// bytes arrive.

#pragma once

#include "base/cancel.h"
#include "base/progress.h"
#include "base/rope.h"
#include "platform/threads.h"

// Starts with `sink` set to floe_writer_write, and nothing held.
typedef struct floe_writer {
  floe_sink sink;
  int descriptor;
  const char *path;          // For messages.
  const floe_cancel *cancel; // May be NULL.
  char *chunk;               // Room for FLOE_CHUNK bytes.
  size_t offset;             // Where in the file the held bytes go.
  size_t held;
  floe_meter *meter; // May be NULL.
} floe_writer;

FLOE_MUST_USE floe_status floe_writer_write(floe_sink *sink, const void *data, size_t size);

static inline size_t floe_writer_position(const floe_writer *writer) {
  return writer->offset + writer->held;
}

// Writes what is held, and goes on at `offset`.
FLOE_MUST_USE floe_status floe_writer_seek(floe_writer *writer, size_t offset);

// Writes what is held.
FLOE_MUST_USE floe_status floe_writer_flush(floe_writer *writer);

// Writes the rope as all of the file. Threads, which may be NULL, stream several splices at once.
// The writer's `chunk` is not used.
FLOE_MUST_USE floe_status floe_writer_write_rope(const floe_writer *writer, const floe_rope *rope,
                                                 floe_threads *threads);
