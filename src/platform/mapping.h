// The contents of an input file, and the three ways of getting at them.

#pragma once

#include <sys/stat.h>

#include "base/source.h"
#include "floe/options.h"
#include "platform/threads.h"

typedef enum floe_file_mode {
  // Read into memory at once. Nothing that happens to the file afterwards matters.
  FLOE_FILE_COPY,
  // Read piece by piece, when asked for. Only floe_mapping_stream_range gets at the contents.
  FLOE_FILE_STREAM,
  // Mapped, which costs neither time nor memory. If the file is cut short meanwhile, touching the
  // lost part raises SIGBUS, so this is used only where the user asks for it.
  FLOE_FILE_MAP,
} floe_file_mode;

typedef struct floe_file_options {
  floe_file_mode mode;
  floe_threads *threads;     // They share the work of a copy. May be NULL.
  const floe_cancel *cancel; // May be NULL.
} floe_file_options;

// A floe_object.
typedef struct floe_mapping {
  floe_object object;
  floe_bytes bytes; // A streamed file has a size, and NULL for its data.
  floe_file_mode mode;
  int descriptor;        // Of a streamed file.
  struct stat facts;     // Of the file, when it was opened.
  atomic_size_t kept[2]; // The windows that streaming has left mapped, counted from 1.
  char path[];           // Empty where there is no file.
} floe_mapping;

// Opens a regular file. The caller releases the result.
FLOE_MUST_USE floe_status floe_mapping_open_as(const char *path, const floe_file_options *options,
                                               floe_mapping **mapping);

// The same, as a copy.
FLOE_MUST_USE floe_status floe_mapping_open(const char *path, floe_mapping **mapping);

// The options for a file that is parsed where it lies, and so cannot be streamed.
static inline floe_file_options floe_file_options_in_place(floe_file_options options) {
  options.mode = options.mode == FLOE_FILE_STREAM ? FLOE_FILE_COPY : options.mode;
  return options;
}

// Takes over `data`, which came from malloc, so that it can stand wherever a file can. Frees it on
// failure.
FLOE_MUST_USE floe_status floe_mapping_adopt(void *data, size_t size, floe_mapping **mapping);

// Fails if the file was written to since it was opened, so that what was read of it may be a mix of
// old and new. A copy never fails.
FLOE_MUST_USE floe_status floe_mapping_check(const floe_mapping *mapping);

// Hands `size` bytes from `offset` on to the sink, as a source must. A mapped file lets go of the
// pages behind them, so that streaming gigabytes takes next to no memory.
FLOE_MUST_USE floe_status floe_mapping_stream_range(floe_mapping *mapping, size_t offset,
                                                    size_t size, floe_sink *sink);

// The same, for a part of mapping->bytes.
static inline FLOE_MUST_USE floe_status floe_mapping_stream(floe_mapping *mapping, floe_bytes part,
                                                            floe_sink *sink) {
  size_t offset = part.size ? (size_t)(part.data - mapping->bytes.data) : 0;
  return floe_mapping_stream_range(mapping, offset, part.size, sink);
}

// A source for `size` bytes from `offset` on. It retains the mapping, and the caller releases it.
FLOE_MUST_USE floe_status floe_mapping_source(floe_mapping *mapping, size_t offset, size_t size,
                                              floe_source **source);
