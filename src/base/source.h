// Bytes that are produced on demand, a chunk at a time. This is how weights get from a checkpoint
// into an output, checked and perhaps scaled on the way, without ever being in memory as a whole.

#pragma once

#include "base/bytes.h"
#include "base/object.h"
#include "base/status.h"

// Small enough to stay in the L2 cache from one stage to the next.
#define FLOE_CHUNK ((size_t)256 << 10)

// The first member of a receiver of bytes. They may be misaligned, and last only for the call.
typedef struct floe_sink {
  floe_status (*write)(struct floe_sink *sink, const void *data, size_t size);
} floe_sink;

// The first member of a producer of bytes. Any number of threads may stream one source at once.
typedef struct floe_source {
  floe_object object;
  size_t size;
  // Hands all bytes to the sink in order, FLOE_CHUNK at a time but for the last. Damage may show
  // only at the end, so what the sink made of them counts only if this succeeds.
  floe_status (*stream)(struct floe_source *source, floe_sink *sink);
  // Where the bytes already lie, unchecked and perhaps misaligned; or NULL.
  const void *view;
  // Copies the first bytes, unchecked, for a source that has no view but lies in a file; or NULL.
  floe_status (*peek)(struct floe_source *source, void *target, size_t size);
} floe_source;

// Streams `size` bytes that are in memory, in the chunks that a source promises.
FLOE_MUST_USE floe_status floe_sink_write_chunks(floe_sink *sink, const void *data, size_t size);

// A sink that copies what it gets to `next`, and moves that on. With NULL, it drops the bytes.
typedef struct floe_memory_sink {
  floe_sink sink;
  char *next;
} floe_memory_sink;

floe_memory_sink floe_memory_sink_at(void *target);

// Streams the source into `target`, which has room for it; with NULL, only checks it.
FLOE_MUST_USE floe_status floe_source_read(floe_source *source, void *target);

// A sink that appends what it gets to a buffer.
typedef struct floe_buffer_sink {
  floe_sink sink;
  struct floe_buffer *buffer;
} floe_buffer_sink;

floe_buffer_sink floe_buffer_sink_to(struct floe_buffer *buffer);
