// The block of which mobile networks are made: a convolution that expands the channels, a depthwise
// one, perhaps a gate on each channel, and a pointwise one that projects them. The wide images in
// between exist only a few rows at a time, in the cache of the thread that made them.

#pragma once

#include "kernels/conv.h"

enum {
  FLOE_BLOCK_EXPAND,    // Of one group.
  FLOE_BLOCK_DEPTHWISE, // With as many output channels as input channels.
  FLOE_BLOCK_PROJECT,   // Of one group, with no stride or padding. Only it may have a residual.
  FLOE_BLOCK_STAGES
};

typedef struct floe_packed_block floe_packed_block;

// Accepts NULL.
void floe_packed_block_free(floe_packed_block *packed);

// Turns the means of an image's channels into their gates. Several threads may call it at once.
typedef floe_status floe_exciter(const void *argument, const floe_machine *machine, float *values);

// The output is not empty, and overlaps neither the input nor a filter.
typedef struct floe_block {
  int first_stage; // One of the first two.
  // Their own `input`, `output` and `packed` are not read.
  floe_conv stages[FLOE_BLOCK_STAGES];
  const float *input;
  float *output;
  const floe_packed_block *packed; // If set, stands for the filters.
  floe_exciter *excite;            // May be NULL.
  const void *exciter;
} floe_block;

FLOE_MUST_USE floe_status floe_block_run(const floe_machine *machine, const floe_block *block);

// Packs the filters in the way that is fastest for these sizes and threads. The result also serves
// any others, and the caller frees it.
FLOE_MUST_USE floe_status floe_block_pack(const floe_machine *machine, const floe_block *block,
                                          floe_packed_block **packed);

// The rest is for this folder.

// Some of the wide channels, with filters for them alone.
typedef struct floe_block_slice {
  int64_t first;
  int64_t count;
  floe_packed *filters[FLOE_BLOCK_STAGES];
} floe_block_slice;

struct floe_packed_block {
  int64_t slice_count;
  floe_block_slice slices[];
};

// The block of a slice's channels. The results of all slices add up to the block's, before its
// activation.
floe_block floe_block_narrow(const floe_block *block, const floe_block_slice *slice);

// Whether each thread had best take whole images.
bool floe_block_splits_batch(const floe_block *block, int threads);

// Whether each thread can have enough rows of an image for itself.
bool floe_block_splits_rows(const floe_block *block, int threads);

// Multiplies each of `rows` dense rows by `gates`, in place.
typedef void floe_gate_loop(float *values, const float *gates, int64_t rows, int64_t channels);
FLOE_DECLARE_TUNED(floe_gate_loop, floe_gate_rows);
