// Cuts a product into pieces that suit the caches and the threads, and hands them to the
// microkernel. Matrix products and convolutions differ only in where the rows of `a` lie.

#pragma once

#include "kernels/gemm/packed.h"

typedef struct floe_gemm_job floe_gemm_job;

// Says where `count` rows from `first` on lie: table[segment * count + row]. Segments that lie
// nowhere as they are needed may be put together in `patches`, which has room for all.
typedef void floe_row_locator(const floe_gemm_job *product, int64_t batch, int64_t first,
                              int64_t count, const float **table, float *patches);

struct floe_gemm_job {
  int64_t batches;
  const floe_gemm_offsets *offsets; // One per batch.
  int64_t rows;
  int64_t segments; // At least 1.
  int64_t length;
  floe_row_locator *locate;
  const void *context; // For the locator.
  bool needs_patches;
  floe_panels layout; // Group `g` reads each segment from g * length on.
  const void *b;
  int64_t b_stride;
  bool transpose_b;
  const floe_packed *packed;
  float *c;
  int64_t c_stride;
  const floe_epilogue *epilogue;
};

// There is at least one batch, row and column.
FLOE_MUST_USE floe_status floe_gemm_job_run(const floe_machine *machine,
                                            const floe_gemm_job *product);

// How many threads are worth using for this many multiplications, of any size.
int floe_useful_threads(const floe_machine *machine, double multiplications);

// Work is a grid of cells, each a block of rows by a panel, that threads take in row-major order.
// This gives the number of blocks, of at most `most` rows, that shares the grid out evenly. Threads
// get rows of their own, which stay in their caches from op to op, if each gets at least `fewest`.
int64_t floe_count_blocks(const floe_panels *layout, int64_t rows, int64_t fewest, int64_t most,
                          int64_t threads);
