// Depthwise convolutions, in which each output channel reads only one input channel. There is no
// sum over channels, and so no matrix product. Instead, a vector holds neighbouring channels of a
// pixel.

#pragma once

#include "kernels/conv/conv.h"

// Whether the kernel takes the conv's formats. It computes in float32, but can store narrow
// results.
static inline bool floe_depthwise_takes_formats(const floe_conv *conv) {
  const floe_epilogue *epilogue = &conv->epilogue;
  bool only_clamps = !epilogue->residual && epilogue->activation <= FLOE_ACTIVATION_CLAMP;
  return !conv->input_format.precision && !epilogue->residual_format.precision &&
         (only_clamps || !epilogue->output_format.precision);
}

// For a conv with no empty dimension, whose filter lies at `filter` as it was given.
FLOE_MUST_USE floe_status floe_depthwise_run(const floe_machine *machine, const floe_conv *conv,
                                             const void *filter);

// Computes rows [begin, end) of the output, counted over the whole batch. There are as many output
// channels as input channels, and the filter is not packed.
typedef void floe_depthwise_loop(const floe_conv *conv, floe_isa isa, int64_t begin, int64_t end);

FLOE_DECLARE_TUNED(floe_depthwise_loop, floe_depthwise_rows);
