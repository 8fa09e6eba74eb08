// The driver cuts a product into pieces that suit the caches and the threads, and hands them to the
// microkernel. It serves every element type, and convolutions as well as matrices: those differ
// only in where the rows of `a` lie, which a callback says.
//
//   block     some rows of `a`, few enough to stay in the L2 cache
//   panel     some columns of `b` (see panel.h)
//   cell      one block times one panel. Threads take cells in row-major order.
//   stretch   a part of the depth. A cell is computed a stretch at a time, each added to the last.

#pragma once

#include "kernels/gemm/packed.h"

typedef struct floe_gemm_job floe_gemm_job;

// Fills the table of a floe_panel_product (see panel.h) for `count` rows of `a`, from `first` on. A
// segment that exists nowhere in memory, such as one that is partly padding, may be put together in
// `patches`. That has room for all segments of all the rows, if the job asks for it.
typedef void floe_row_locator(const floe_gemm_job *job, int64_t batch, int64_t first, int64_t count,
                              const void **table, void *patches);

// c = epilogue(a * b), for each of `batches` sets of operands. The element types are those of the
// layout's kernels.
struct floe_gemm_job {
  int64_t batches;
  const floe_gemm_offsets *offsets; // One per batch.
  int64_t rows;
  int64_t segments; // Of a row of `a`. At least 1.
  int64_t length;   // Of a segment.
  floe_row_locator *locate;
  const void *context; // For the locator.
  bool needs_patches;
  floe_panels layout; // Of `b`. Group `g` reads each segment from element g * length on.
  const void *b;      // This and the next five are as in floe_gemm.
  int64_t b_stride;
  bool transpose_b;
  const floe_packed *packed;
  void *c;
  int64_t c_stride;
  const floe_epilogue *epilogue;
  const floe_dequantization *dequantization; // Only for narrow kernels.
};

// There is at least one batch, row and column.
FLOE_MUST_USE floe_status floe_gemm_job_run(const floe_machine *machine, const floe_gemm_job *job);

// How many threads are worth using for this many multiplications, of any size.
int floe_useful_threads(const floe_machine *machine, double multiplications);

// The number of blocks, of at most `most` rows, with which the cells share out evenly among
// `threads`. Threads get rows of their own if each then has at least `fewest`, since those rows
// stay in a thread's cache from one op to the next. Otherwise they share the rows, and split the
// panels.
int64_t floe_count_blocks(const floe_panels *layout, int64_t rows, int64_t fewest, int64_t most,
                          int64_t threads);
