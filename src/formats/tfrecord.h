// Reading TFRecord files. Each record is its length, a CRC of that, its bytes, and a CRC of those.

#pragma once

#include "formats/stream.h"

// The bytes that floe_starts_as_tfrecord looks at.
#define FLOE_TFRECORD_HEADER 12

// Whether `start` opens with a length and the right CRC.
bool floe_starts_as_tfrecord(floe_bytes start);

// The stream of records in `file`, which may be compressed as GZIP or ZLIB. It belongs to `arena`.
FLOE_MUST_USE floe_status floe_tfrecord_open(floe_arena *arena, floe_stream *file,
                                             floe_stream **records);

// The next record, which is checked, and valid until the next call. Its data is NULL at the end.
FLOE_MUST_USE floe_status floe_tfrecord_next(floe_stream *records, floe_bytes *record);
