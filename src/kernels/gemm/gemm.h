// General matrix multiplication (GEMM), which is where most networks spend their time.
//
// Multiplying is fastest when the right operand is "packed": rearranged into the order in which the
// microkernel reads it (see panel.h). Constant weights are packed once, by floe_gemm_pack. Any
// other right operand is packed piece by piece during the product, or read in place if that is
// cheaper.

#pragma once

#include "kernels/gemm/epilogue.h"
#include "kernels/machine.h"
#include "tensor/tensor.h"

// Weights in the order that a kernel reads them, for the instruction set that packed them. They
// never change, so any number of threads may use them at once.
typedef struct floe_packed floe_packed;

// Accepts NULL. Takes a void pointer so that floe_arena_own can call it.
void floe_packed_free(void *packed);

// c[rows, columns] = epilogue(a[rows, depth] * b[depth, columns]). Any size may be 0. A stride is
// the distance in elements between rows as they are stored. `c` overlaps neither `a` nor `b`.
typedef struct floe_gemm {
  int64_t rows;
  int64_t columns;
  int64_t depth;
  const void *a;
  int64_t a_stride;
  bool transpose_a; // It is stored as [depth, rows].
  const void *b;    // Floats may be misaligned.
  int64_t b_stride;
  bool transpose_b;          // It is stored as [columns, depth].
  const floe_packed *packed; // If set, stands for the three fields above.
  void *c;
  int64_t c_stride;
  floe_epilogue epilogue;
  // The rest, and narrow formats in the epilogue, are only for floe_gemm_run on dense matrices.
  floe_format a_format;
  // The format to multiply in, which takes packed weights. For 8 bits, it has the range that `a` is
  // quantized with, unless `a` has 8 bits already.
  floe_format operands;
} floe_gemm;

// One product of real numbers. Fails only for lack of scratch memory. Packed and unpacked
// weights may round differently.
FLOE_MUST_USE floe_status floe_gemm_run(const floe_machine *machine, const floe_gemm *gemm);

// Where one product of a batch lies, in elements from the pointers of its floe_gemm.
typedef struct floe_gemm_offsets {
  int64_t a;
  int64_t b; // Ignored if `b` is packed.
  int64_t c; // Also that of the residual.
} floe_gemm_offsets;

// `count` products of the same sizes, whose results do not overlap. `dtype` is one of
// FLOE_NUMBER_TYPES. Only float32 may have an epilogue or packed weights.
FLOE_MUST_USE floe_status floe_gemm_run_batch(const floe_machine *machine, floe_dtype dtype,
                                              const floe_gemm *gemm,
                                              const floe_gemm_offsets *offsets, int64_t count);

// Packs the float32 tensor `b`, of gemm->depth * gemm->columns elements, for products with the same
// `depth`, `columns`, `transpose_b` and precision of `operands`; no other field is read. A deferred
// tensor is streamed, not loaded. The caller frees the result.
FLOE_MUST_USE floe_status floe_gemm_pack(const floe_machine *machine, const floe_gemm *gemm,
                                         const floe_tensor *b, floe_packed **packed);
