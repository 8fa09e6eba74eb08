// How the right operand of a product is cut into panels, and how those lie in memory once packed.
//
//   columns:   0 ........ 63 | 64 ....... 127 | 128 .. 139
//              panel 0       | panel 1        | panel 2, padded with zeros to 16 columns
//
// Each panel holds all its rows, one after another, and the next panel follows it.

#pragma once

#include "kernels/gemm/gemm.h"
#include "kernels/gemm/panel.h"

// A matrix of `depth` rows and groups * columns columns. The columns of each group are cut into
// panels, which follow each other in memory. A group's last panel is as narrow as whole vectors
// allow.
typedef struct floe_panels {
  const floe_gemm_kernels *kernels;
  int64_t depth;
  int64_t groups;
  int64_t columns;
} floe_panels;

struct floe_packed {
  floe_panels layout;
  floe_isa isa; // That of the layout's kernels.
  // A 3x3 filter may have a transformed copy (see winograd.h), which it owns.
  floe_packed *winograd; // Or NULL.
  int winograd_size;     // The side of that copy's output tiles.
  bool is_finite;        // Set only for a depthwise filter: no tap is infinite or NaN.
  // Of narrow weights (see narrow.h), whose `data` are words.
  float *column_scales;
  int32_t *column_sums;
  _Alignas(64) float data[];
};

// Where a panel lies. Its stride and its offset count elements.
typedef struct floe_panel {
  int64_t group;
  int64_t column; // Its first, counted over all groups.
  int64_t columns;
  int64_t stride; // Between its rows, when packed.
  int64_t offset; // Of its first row, when packed.
} floe_panel;

static inline int64_t floe_panels_per_group(const floe_panels *layout) {
  int64_t width = layout->kernels->panel_width;
  return (layout->columns + width - 1) >> __builtin_ctzll(width);
}

static inline floe_panel floe_panel_at(const floe_panels *layout, int64_t index) {
  int64_t width = layout->kernels->panel_width;
  int64_t group = layout->groups > 1 ? index / floe_panels_per_group(layout) : 0;
  int64_t first = (index - group * floe_panels_per_group(layout)) * width;
  int64_t columns = FLOE_MIN(layout->columns - first, width);
  int64_t before = group * floe_whole_vectors(layout->kernels, layout->columns) + first;
  return (floe_panel){group, group * layout->columns + first, columns,
                      floe_whole_vectors(layout->kernels, columns), before * layout->depth};
}

// A matrix-vector product (GEMV): columns [first, first + count) of a * packed, for weights of one
// group. The range is of whole panels, and `sums` has room for whole vectors.
typedef void floe_gemv_loop(float *sums, const float *a, const floe_packed *packed, int64_t first,
                            int64_t count);
FLOE_DECLARE_TUNED(floe_gemv_loop, floe_gemv);

// With uninitialized weights. The caller frees the result.
FLOE_MUST_USE floe_status floe_packed_new(floe_isa isa, const floe_panels *layout,
                                          floe_packed **packed);

// Streams the float32 `weights` into panels. Only a matrix of one group may be transposed. The
// caller frees the result.
FLOE_MUST_USE floe_status floe_pack(const floe_machine *machine, const floe_panels *layout,
                                    const floe_tensor *weights, bool is_transposed,
                                    floe_packed **packed);
