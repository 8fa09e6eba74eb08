// CRC32C, as checkpoints store it.

#pragma once

#include "base/progress.h"
#include "base/source.h"

// The CRC of what gave `crc`, which starts as 0, followed by `data`.
uint32_t floe_crc_extend(uint32_t crc, const void *data, size_t size);

// Files store a CRC rotated and offset, because a plain one is a weak check of data that itself
// holds CRCs.
static inline uint32_t floe_crc_mask(uint32_t crc) {
  return (crc >> 15 | crc << 17) + 0xa282ead8;
}

// Whether `stored` is the stored form of `crc`.
bool floe_crc_matches(uint32_t crc, uint32_t stored);

// A sink that computes the CRC of the bytes that it passes on.
typedef struct floe_crc_sink {
  floe_sink sink;
  floe_sink *next; // May be NULL.
  uint32_t crc;
  floe_meter *meter; // May be NULL.
} floe_crc_sink;

floe_crc_sink floe_crc_sink_to(floe_sink *next);
