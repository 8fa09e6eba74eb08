// A scale and a shift for each channel of a product, and the rules on when folding them is safe.
//
// A fold may change rounding only as much as the order of a float32 sum does. So it keeps an
// epsilon apart from the shift before it, never moves a large shift past another step, and leaves
// alone weights that it would overflow, flush to zero, or turn from exact numbers into rounded
// ones.

#pragma once

#include "base/arena.h"
#include "rewrite/algebra/scaled_weights.h"

// The largest shift that may be scaled or merged. Rounding it costs about 1e-5, however small the
// result. The batch norms of trained networks shift by 60 at most.
#define FLOE_MAX_MOVED_SHIFT 256

// A shift is an epsilon beside one that is this many times as large.
#define FLOE_EPSILON_RATIO 256

// x * scale[channel] + shift[channel]
typedef struct floe_affine {
  int64_t count;
  double *scale;
  double *shift;
  bool is_batch_norm; // It stands for one such op, whose results are rounded in any case.
  int steps;          // How many were appended.
  bool rounds;        // One of those, other than a batch norm, would round exact numbers.
} floe_affine;

// Makes the identity.
FLOE_MUST_USE floe_status floe_affine_create(floe_arena *arena, int64_t count, floe_affine *affine);

bool floe_affine_scales(const floe_affine *affine);
bool floe_affine_shifts(const floe_affine *affine);

// Makes `whole` also do `step`, after all else. False, with `whole` as it was, if that is not safe.
bool floe_affine_append(floe_affine *whole, const floe_affine *step);

// Whether the float32 `weights` may take the place of all that was appended to `whole`. This reads
// them. Given `put_off`, it reads only weights that are small or seem unusual, and for the others
// sets the checks that scaling them must make.
bool floe_affine_suits_weights(const floe_affine *whole, const floe_tensor *weights,
                               floe_scaling_checks *put_off);
