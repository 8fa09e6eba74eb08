// Three multiply-adds for the price of two, on processors whose adders are separate from their
// multipliers and would otherwise idle. It rests on an identity of Winograd's (1968):
//
//   a0 b0 + a1 b1  =  (a0 + b1) (a1 + b0) - a0 a1 - b0 b1  =  (a0 - b1) (b0 - a1) + a0 a1 + b0 b1
//
// The last two terms belong to a row of `a` and to a column of `b` alone, so they are summed once
// for all results. The microkernel takes the depth six at a time: a pair in the first form, a plain
// step, a pair in the second form, a plain step. That loads adders and multipliers alike, and the
// two forms keep a mean in `a` from piling up in the sums.
//
// Adding `a` to `b` is accurate only if they are of like size. So each row and each column is
// scaled to about 1 by a power of two, which is exact, and the error of a result is then a few
// roundings of |row| |column|. That is also what a plain product gives, unless a result is far
// smaller than this by construction. Such products stay plain: those with sparse or spiky weights,
// and those with rows whose large elements meet only small weights, or are not finite.

#pragma once

#include "kernels/packed.h"

#define FLOE_PAIRING_STEP 6

// What goes with packed weights whose columns have been scaled.
typedef struct floe_pairing {
  bool is_usable;
  float *column_scales; // Each undoes the scaling of a column.
  float *column_terms;
  float *signs;      // For each k, the factor of x[k] x[k + 1] in the term of a row or column x.
  float *importance; // For each k, about the mean square of that row of weights.
  float storage[];
} floe_pairing;

// Whether this processor gains by it, for weights whose depth comes in segments of `length`.
bool floe_pairing_pays(const floe_panels *layout, int64_t length);

// Scales the weights, which have one group and are not yet shared, and gives them a pairing.
FLOE_MUST_USE floe_status floe_pair(const floe_machine *machine, floe_packed *packed,
                                    int64_t length);

// Rows of `a`, as in a floe_panel_product, and room for their scaled copies.
typedef struct floe_paired_rows {
  int64_t rows;
  int64_t segments;
  int64_t length;
  const float **a;
  float *copies;
  int64_t stride; // Between copies: at least a vector more than the depth.
  float *scales;  // Each undoes the scaling of a row.
  float *terms;
} floe_paired_rows;

typedef struct floe_pairing_loops {
  // Scales a panel and fills in its part of the pairing. False if its weights do not suit.
  bool (*weights)(floe_packed *packed, const floe_panel *panel);
  // Copies the rows and points `a` at the copies; or leaves `a` alone and returns false.
  bool (*rows)(const floe_pairing *pairing, const floe_paired_rows *rows);
} floe_pairing_loops;

FLOE_DECLARE_TUNED(const floe_pairing_loops, floe_prepare_pairs);
