// Input files, mapped into memory.

#pragma once

#include "base/source.h"

// A floe_object.
typedef struct floe_mapping {
  floe_object object;
  floe_bytes bytes;
  bool is_file;          // Else the bytes are on the heap.
  atomic_size_t kept[2]; // The windows that streaming has left mapped, counted from 1.
} floe_mapping;

// Maps a regular file. The caller releases the result.
FLOE_MUST_USE floe_status floe_mapping_open(const char *path, floe_mapping **mapping);

// Takes over `data`, which came from malloc, so that it can stand wherever a file can. Frees it on
// failure.
FLOE_MUST_USE floe_status floe_mapping_adopt(void *data, size_t size, floe_mapping **mapping);

// Hands `part` of the mapping to the sink as a source must, and lets go of the pages behind it, so
// that streaming gigabytes takes next to no memory. They come back by themselves if read again.
FLOE_MUST_USE floe_status floe_mapping_stream(floe_mapping *mapping, floe_bytes part,
                                              floe_sink *sink);

// A source for `part` of the mapping, which it retains. The caller releases the result.
FLOE_MUST_USE floe_status floe_mapping_source(floe_mapping *mapping, floe_bytes part,
                                              floe_source **source);
