// The loops under every matrix product and convolution.
//
// The right operand of a product is cut into panels: bands of columns, a few vectors wide, whose
// rows lie one after another in memory. The microkernel multiplies some rows of the left operand by
// one panel. It keeps a small tile of the result in registers, so that each value that it loads
// serves several multiplications.
//
// What depends on the element type and on the instruction set is gathered in a floe_gemm_kernels.
// All code above that (see driver.h) is written once for all of them.

#pragma once

#include "kernels/gemm/epilogue.h"
#include "kernels/machine.h"
#include "tensor/dtype.h"

// The most columns that any panel has.
#define FLOE_WIDEST_PANEL 64

// The most floats that a product adds up in one running sum. A deeper product is summed in
// stretches of this length, which are then added up, so that late terms are not lost in a large
// total.
#define FLOE_LONGEST_SUM 512

// What turns the integer sums of an 8-bit product into real numbers (see narrow.h).
typedef struct floe_dequantization {
  const float *column_scales;
  const int32_t *column_sums;
  const floe_format *formats; // Of `a`: one for all rows, or one for each.
  bool is_by_row;
} floe_dequantization;

// c = epilogue(a * b), for one panel `b`. Offsets, lengths and strides count elements.
//
// A row of `a` need not lie in one place. It is made of `segments` runs of `length` elements, and a
// table says where each run starts. A matrix has one segment. A convolution has one for each tap of
// its filter, and so reads its image where it lies.
typedef struct floe_panel_product {
  int64_t rows;
  int64_t columns; // From 1 to the width of a panel.
  int64_t segments;
  int64_t length;
  const void *const *a; // A run starts `a_offset` elements after a[segment * rows + row].
  int64_t a_offset;
  const void *b; // Each row can be read up to a whole number of vectors.
  int64_t b_stride;
  void *c;
  int64_t c_stride;
  bool adds_to_c; // `c` holds the sums of earlier stretches, which stand in for the residual.
  floe_epilogue epilogue;
  // The `b` of the product that follows, to be fetched from memory meanwhile; or NULL.
  const void *next;
  int64_t next_stride;
  floe_dequantization dequantization; // Only for 8 bits.
} floe_panel_product;

typedef void floe_panel_loop(const floe_panel_product *product);

// Copies a matrix, perhaps misaligned, and fills each row of the target up to a whole number of
// vectors with zeros. `rows` and `columns` are those of the target.
typedef void floe_panel_copy(void *target, int64_t target_stride, const void *source,
                             int64_t source_stride, int64_t rows, int64_t columns);

// The loops for one element type on one instruction set, and the sizes that they work in.
typedef struct floe_gemm_kernels {
  int64_t operand_size; // Bytes of an element of `a` or `b`.
  int64_t result_size;  // Bytes of an element of `c`, or 0 if the epilogue's format says.
  int64_t lanes;        // The columns in a vector: a power of two.
  int64_t panel_width;  // The columns in a full panel: a power of two.
  floe_panel_loop *multiply;
  floe_panel_copy *fill;
  floe_panel_copy *fill_transposed; // The source has the target's columns as its rows.
  // Narrow kernels have words as their elements, take only packed weights, and need the whole depth
  // in one stretch.
  floe_precision precision;
  // Of 8 bits: each even row's products are first added to the next row's in 16 bits. That is exact
  // only if the sum of those two weights fits 8 bits too.
  bool adds_pairs;
} floe_gemm_kernels;

FLOE_DECLARE_TUNED(const floe_gemm_kernels, floe_float32_kernels);
FLOE_DECLARE_TUNED(const floe_gemm_kernels, floe_float64_kernels);
FLOE_DECLARE_TUNED(const floe_gemm_kernels, floe_int32_kernels);
FLOE_DECLARE_TUNED(const floe_gemm_kernels, floe_int64_kernels);
// For float32 products of very few columns. They take only an unpacked, transposed `b`.
FLOE_DECLARE_TUNED(const floe_gemm_kernels, floe_thin_kernels);

// NULL if the type has no microkernel. Only that of float32 applies an epilogue.
static inline const floe_gemm_kernels *floe_gemm_kernels_for(floe_isa isa, floe_dtype dtype) {
  switch (dtype) {
  case FLOE_FLOAT32:
    return FLOE_PICK_TUNED(isa, floe_float32_kernels);
  case FLOE_FLOAT64:
    return FLOE_PICK_TUNED(isa, floe_float64_kernels);
  case FLOE_INT32:
    return FLOE_PICK_TUNED(isa, floe_int32_kernels);
  case FLOE_INT64:
    return FLOE_PICK_TUNED(isa, floe_int64_kernels);
  default:
    return NULL;
  }
}

typedef const floe_gemm_kernels *floe_narrow_kernel_finder(floe_isa isa, floe_precision precision);
FLOE_DECLARE_TUNED(floe_narrow_kernel_finder, floe_find_narrow_kernels);

// NULL for float32, and where the processor has no instruction that gains by the precision.
static inline const floe_gemm_kernels *floe_narrow_kernels_for(floe_isa isa,
                                                               floe_precision precision) {
  return FLOE_PICK_TUNED(isa, floe_find_narrow_kernels)(isa, precision);
}

// Two of the float32 kernels, for the file that holds the third.
FLOE_DECLARE_TUNED(floe_panel_copy, floe_panel_fill);
FLOE_DECLARE_TUNED(floe_panel_copy, floe_panel_fill_transposed);

// c[i] = a . b[i], for `count` rows of `b`, all of floats. Such a product needs no panels.
typedef void floe_dot_loop(float *c, const void *a, const void *b, int64_t b_stride, int64_t count,
                           int64_t depth);
FLOE_DECLARE_TUNED(floe_dot_loop, floe_dot_rows);

// `count` columns, rounded up to whole vectors.
static inline int64_t floe_whole_vectors(const floe_gemm_kernels *kernels, int64_t count) {
  return (count + kernels->lanes - 1) & -kernels->lanes;
}

// Skips `count` elements of an operand, which may be misaligned.
static inline const void *floe_skip_operands(const floe_gemm_kernels *kernels, const void *elements,
                                             int64_t count) {
  return (const char *)elements + count * kernels->operand_size;
}

// Skips `count` floats that may be misaligned.
static inline const void *floe_skip_floats(const void *floats, int64_t count) {
  return (const char *)floats + count * (int64_t)sizeof(float);
}
