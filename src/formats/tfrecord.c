#include "formats/tfrecord.h"

#include "base/limits.h"
#include "formats/checkpoint/crc.h"

#define CRC_SIZE sizeof(uint32_t)

static bool is_followed_by_its_crc(const char *data, size_t size) {
  uint32_t stored;
  memcpy(&stored, data + size, CRC_SIZE);
  return floe_crc_matches(floe_crc_extend(0, data, size), stored);
}

bool floe_starts_as_tfrecord(floe_bytes start) {
  return start.size >= FLOE_TFRECORD_HEADER && is_followed_by_its_crc(start.data, sizeof(uint64_t));
}

// The method is deflate, and the first two bytes are a multiple of 31.
static bool starts_as_zlib(floe_bytes start) {
  const uint8_t *bytes = (const uint8_t *)start.data;
  return start.size >= 2 && (bytes[0] & 0x8f) == 8 && (bytes[0] << 8 | bytes[1]) % 31 == 0;
}

floe_status floe_tfrecord_open(floe_arena *arena, floe_stream *file, floe_stream **records) {
  floe_bytes start;
  FLOE_TRY(floe_stream_peek(file, FLOE_TFRECORD_HEADER, &start));
  // A record's length may spell either magic number, so its CRC is asked first.
  if (!floe_starts_as_tfrecord(start) && (floe_starts_as_gzip(start) || starts_as_zlib(start))) {
    return floe_stream_inflate(arena, file, records);
  }
  *records = file;
  return FLOE_OK;
}

floe_status floe_tfrecord_next(floe_stream *records, floe_bytes *record) {
  floe_bytes bytes;
  *record = (floe_bytes){0};
  FLOE_TRY(floe_stream_peek(records, FLOE_TFRECORD_HEADER, &bytes));
  if (!bytes.size) {
    return FLOE_OK;
  }
  if (!floe_starts_as_tfrecord(bytes)) {
    return floe_fail(FLOE_DAMAGED, "this is no TFRecord, or its length is damaged or truncated");
  }
  uint64_t length;
  memcpy(&length, bytes.data, sizeof length);
  if (length > FLOE_MAX_DECOMPRESSED_BYTES) {
    return floe_fail(FLOE_LIMIT, "the record has %" PRIu64 " bytes, and the limit is %" PRId64,
                     length, FLOE_MAX_DECOMPRESSED_BYTES);
  }
  size_t whole = FLOE_TFRECORD_HEADER + length + CRC_SIZE;
  FLOE_TRY(floe_stream_peek(records, whole, &bytes));
  if (bytes.size < whole) {
    return floe_fail(FLOE_DAMAGED, "the record is truncated");
  }
  if (!is_followed_by_its_crc(bytes.data + FLOE_TFRECORD_HEADER, length)) {
    return floe_fail(FLOE_DAMAGED, "the record fails its checksum");
  }
  floe_stream_skip(records, whole);
  *record = (floe_bytes){bytes.data + FLOE_TFRECORD_HEADER, length};
  return FLOE_OK;
}
