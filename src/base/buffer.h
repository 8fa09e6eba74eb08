// The public floe_buffer, and the status that tells whether it ran out of memory.

#pragma once

#include "base/bytes.h"
#include "base/status.h"
#include "floe/buffer.h"

static inline floe_status floe_buffer_status(const floe_buffer *buffer) {
  return buffer->failed ? floe_no_memory() : FLOE_OK;
}
