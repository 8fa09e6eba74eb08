// Calibration: running a model on sample inputs, to see which values reach each layer.
//
// An 8-bit layer divides the range of its input into 255 steps. If that range is known in advance,
// the layer before it can write bytes at once. Calibration also finds the layers that 8 bits would
// harm. It leaves what it learns on their nodes, as rewrite/calibration_notes.h describes.

#pragma once

#include "rewrite/compilation.h"

// The arrays of a .npz file. Each holds the samples of one input, stacked along its first axis.
typedef struct floe_samples {
  floe_names keys;
  floe_tensor **arrays;
} floe_samples;

// The result belongs to `arena`.
FLOE_MUST_USE floe_status floe_samples_read(floe_arena *arena, const char *path,
                                            const floe_samples **samples);

// Runs each signature that the compilation's samples have the inputs for, if it has any samples.
// The graph must be simplified and not yet fused. With `must_fit`, it is an error if none has.
FLOE_MUST_USE floe_status floe_calibrate(floe_compilation *compilation, bool must_fit);
