// The inverted residual block, of which MobileNetV2 and EfficientNet are made. It has three stages:
//
//   expand      a convolution that makes a narrow image wide, by giving it many channels
//   depthwise   a convolution of each channel by itself
//   project     a 1x1 convolution back to few channels, to which a residual may be added
//
// Before the projection there may be a squeeze-and-excite gate: each channel is multiplied by a
// factor, which a small network computes from the means of all channels.
//
// Run one after another, the stages would spend their time moving the wide images to and from
// memory. Here those exist only a few rows at a time, in the cache of the thread that made them.

#pragma once

#include "kernels/conv/conv.h"

enum {
  FLOE_STAGE_EXPAND,    // Of one group.
  FLOE_STAGE_DEPTHWISE, // With as many output channels as input channels.
  FLOE_STAGE_PROJECT,   // Of one group, with no stride or padding. Only it may have a residual.
  FLOE_STAGE_COUNT
};

typedef struct floe_packed_inverted_residual floe_packed_inverted_residual;

// Accepts NULL.
void floe_packed_inverted_residual_free(floe_packed_inverted_residual *packed);

// Turns the means of an image's channels into their gates. Several threads may call it at once.
typedef floe_status floe_exciter(const void *argument, const floe_machine *machine, float *values);

// The output is not empty, and overlaps neither the input nor a filter.
typedef struct floe_inverted_residual {
  int first_stage; // One of the first two.
  // Their own `input`, `output` and `packed` are not read.
  floe_conv stages[FLOE_STAGE_COUNT];
  const void *input; // In the format of the first stage's input.
  void *output;
  const floe_packed_inverted_residual *packed; // If set, stands for the filters.
  floe_exciter *excite;                        // May be NULL.
  const void *exciter;
} floe_inverted_residual;

FLOE_MUST_USE floe_status floe_inverted_residual_run(const floe_machine *machine,
                                                     const floe_inverted_residual *block);

// Packs the filters in the way that is fastest for these sizes and threads. The result also serves
// any others, and the caller frees it.
FLOE_MUST_USE floe_status floe_inverted_residual_pack(const floe_machine *machine,
                                                      const floe_inverted_residual *block,
                                                      floe_packed_inverted_residual **packed);

// The rest is for this folder.

// Some of the wide channels, with filters for them alone.
typedef struct floe_channel_slice {
  int64_t first;
  int64_t count;
  floe_packed *filters[FLOE_STAGE_COUNT];
} floe_channel_slice;

struct floe_packed_inverted_residual {
  int64_t slice_count;
  floe_channel_slice slices[];
};

// The block of a slice's channels. The results of all slices add up to the block's, before its
// activation.
floe_inverted_residual floe_inverted_residual_slice(const floe_inverted_residual *block,
                                                    const floe_channel_slice *slice);

// Whether each thread had best take whole images.
bool floe_inverted_residual_splits_batch(const floe_inverted_residual *block, int threads);

// Whether each thread can have enough rows of an image for itself.
bool floe_inverted_residual_splits_rows(const floe_inverted_residual *block, int threads);

// Multiplies each of `rows` dense rows by `gates`, in place.
typedef void floe_gate_loop(float *values, const float *gates, int64_t rows, int64_t channels);
FLOE_DECLARE_TUNED(floe_gate_loop, floe_gate_rows);
