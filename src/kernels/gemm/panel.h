// The tuned loops under every product and convolution. Their right operand comes in panels: runs of
// a few vectors' worth of columns, which the microkernel reads one row after another.

#pragma once

#include "kernels/gemm/epilogue.h"
#include "kernels/machine.h"

#define FLOE_WIDEST_PANEL 64

// The most terms that a product adds up in one running sum. A deeper product is summed in stretches
// of this length, which are then added up, so that late terms are not lost in a large total.
#define FLOE_LONGEST_SUM 512

// c = epilogue(a * b) for one panel. A row of `a` is `segments` runs of `length` floats, which may
// lie anywhere: that is how a convolution reads its image in place.
typedef struct floe_panel_product {
  int64_t rows;
  int64_t columns; // From 1 to the width of a panel.
  int64_t segments;
  int64_t length;
  const float *const *a; // A run starts at a[segment * rows + row] + a_offset.
  int64_t a_offset;
  const void *b; // Each row can be read up to a whole number of vectors.
  int64_t b_stride;
  float *c;
  int64_t c_stride;
  floe_epilogue epilogue;
  // The `b` of the product that follows, to be fetched from memory meanwhile; or NULL.
  const void *next;
  int64_t next_stride;
} floe_panel_product;

// Copies a matrix, perhaps misaligned, and fills each row of the target up to a whole number of
// vectors with zeros. `rows` and `columns` are those of the target.
typedef void floe_panel_copy(float *target, int64_t target_stride, const void *source,
                             int64_t source_stride, int64_t rows, int64_t columns);

// c[i] = a . b[i], for `count` rows of `b`.
typedef void floe_dot_loop(float *c, const void *a, const void *b, int64_t b_stride, int64_t count,
                           int64_t depth);

// target = epilogue(source), for one row.
typedef void floe_epilogue_loop(float *target, const float *source, int64_t count,
                                const floe_epilogue *epilogue);

typedef void floe_panel_loop(const floe_panel_product *product);

FLOE_DECLARE_TUNED(floe_panel_loop, floe_panel_multiply);
FLOE_DECLARE_TUNED(floe_panel_copy, floe_panel_fill);
FLOE_DECLARE_TUNED(floe_panel_copy, floe_panel_fill_transposed);
FLOE_DECLARE_TUNED(floe_dot_loop, floe_dot_rows);
FLOE_DECLARE_TUNED(floe_epilogue_loop, floe_apply_epilogue);

static inline int64_t floe_isa_lanes(floe_isa isa) {
  return 4 << isa;
}

// Four vectors where there are 32 registers, else two.
static inline int64_t floe_panel_width(floe_isa isa) {
#ifdef __aarch64__
  return 4 * floe_isa_lanes(isa);
#else
  return (isa == FLOE_ISA_AVX512 ? 4 : 2) * floe_isa_lanes(isa);
#endif
}

// `count` floats, rounded up to whole vectors.
static inline int64_t floe_whole_vectors(floe_isa isa, int64_t count) {
  return (count + floe_isa_lanes(isa) - 1) & -floe_isa_lanes(isa);
}

// Skips `count` floats that may be misaligned.
static inline const void *floe_skip_floats(const void *floats, int64_t count) {
  return (const char *)floats + count * (int64_t)sizeof(float);
}

// The epilogue of the part of an output that starts at `channel`, and `offset` elements in.
static inline floe_epilogue floe_epilogue_at(const floe_epilogue *whole, int64_t channel,
                                             int64_t offset) {
  floe_epilogue part = *whole;
  part.scale = part.scale ? part.scale + channel : NULL;
  part.bias = part.bias ? part.bias + channel : NULL;
  part.residual = part.residual ? part.residual + offset : NULL;
  return part;
}
