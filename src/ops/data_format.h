// Where a batch of images has its channels, as an op's `data_format` says: after the batch axis in
// NCHW and NCDHW, and last in NHWC and NDHWC.

#pragma once

#include "ops/call.h"

// An op without the attribute passes NULL, and has its channels last.
static inline bool floe_is_channels_first(const char *data_format) {
  return data_format && strncmp(data_format, "NC", 2) == 0;
}

static inline int floe_channel_axis(bool is_channels_first, int rank) {
  return is_channels_first ? 1 : rank - 1;
}

// That of operand 0.
static inline int floe_call_channel_axis(const floe_call *call, const char *data_format) {
  return floe_channel_axis(floe_is_channels_first(data_format), floe_call_shape(call, 0)->rank);
}
