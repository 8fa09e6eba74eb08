// Packs the filters of an inverted residual block, perhaps in slices of the wide channels.
//
// Late in a network, images have too few rows to share among threads. Each thread then takes a
// slice of the channels through all three stages, and the slices' projections are added up. A
// thread needs only its slice of the weights, and no wide image passes between threads.

#include <stdlib.h>

#include "kernels/conv/inverted_residual.h"
#include "kernels/gemm/driver.h"

#define FEWEST_CHANNELS 64
#define FEWEST_ROWS 8
#define FEWEST_PIXELS 192

void floe_packed_inverted_residual_free(floe_packed_inverted_residual *packed) {
  for (int64_t i = 0; packed && i < packed->slice_count * FLOE_STAGE_COUNT; i++) {
    floe_packed_free(packed->slices[i / FLOE_STAGE_COUNT].filters[i % FLOE_STAGE_COUNT]);
  }
  free(packed);
}

bool floe_inverted_residual_splits_batch(const floe_inverted_residual *block, int threads) {
  int64_t batch = block->stages[FLOE_STAGE_PROJECT].batch;
  return batch % threads == 0 || batch >= 6 * (int64_t)threads;
}

bool floe_inverted_residual_splits_rows(const floe_inverted_residual *block, int threads) {
  const floe_conv *project = &block->stages[FLOE_STAGE_PROJECT];
  int64_t rows = project->height.output / threads;
  return rows >= FEWEST_ROWS && rows * project->width.output >= FEWEST_PIXELS;
}

floe_inverted_residual floe_inverted_residual_slice(const floe_inverted_residual *block,
                                                    const floe_channel_slice *slice) {
  floe_inverted_residual narrow = *block;
  floe_conv *stages = narrow.stages;
  for (int i = block->first_stage; i < FLOE_STAGE_COUNT; i++) {
    stages[i].packed = slice->filters[i];
    if (i != FLOE_STAGE_PROJECT) {
      stages[i].output_channels = stages[i + 1].input_channels = slice->count;
      stages[i].epilogue = floe_epilogue_at(&stages[i].epilogue, slice->first, 0);
    }
  }
  stages[FLOE_STAGE_DEPTHWISE].groups = slice->count;
  floe_epilogue *last = &stages[FLOE_STAGE_PROJECT].epilogue;
  if (slice->first) {
    *last = (floe_epilogue){last->scale};
  } else if (slice->count < block->stages[FLOE_STAGE_PROJECT].input_channels) {
    last->activation = FLOE_ACTIVATION_NONE;
    last->output_format = (floe_format){0};
  }
  return narrow;
}

// A slice has some columns of the first two filters, and some rows of the last.
static floe_status pack_filter(const floe_machine *machine, const floe_conv *whole,
                               const floe_conv *narrow, int64_t first, floe_packed **packed) {
  int64_t rows =
      narrow->height.filter * narrow->width.filter * narrow->input_channels / narrow->groups;
  int64_t columns = narrow->output_channels;
  FLOE_SCOPED_TENSOR(filter);
  float *copy;
  FLOE_TRY(FLOE_RESERVE(machine->scratch, copy, rows * columns));
  for (int64_t row = 0; row < rows; row++) {
    memcpy(copy + row * columns,
           floe_skip_floats(whole->filter, first + row * whole->output_channels),
           columns * sizeof *copy);
  }
  FLOE_TRY(floe_tensor_borrow(FLOE_FLOAT32, FLOE_SHAPE(rows, columns), copy, NULL, &filter));
  return floe_conv_pack(machine, narrow, filter, packed);
}

static floe_status pack_slice(const floe_machine *machine, const floe_inverted_residual *block,
                              floe_channel_slice *slice) {
  floe_inverted_residual narrow = floe_inverted_residual_slice(block, slice);
  floe_arena mark = *machine->scratch;
  for (int i = block->first_stage; i < FLOE_STAGE_COUNT; i++) {
    const floe_conv *whole = &block->stages[i];
    int64_t first = slice->first * (i == FLOE_STAGE_PROJECT ? whole->output_channels : 1);
    FLOE_TRY(pack_filter(machine, whole, &narrow.stages[i], first, &slice->filters[i]));
    floe_arena_rewind(machine->scratch, &mark);
  }
  return FLOE_OK;
}

floe_status floe_inverted_residual_pack(const floe_machine *machine,
                                        const floe_inverted_residual *block,
                                        floe_packed_inverted_residual **packed) {
  int threads = floe_threads_count(machine->threads);
  int64_t channels = block->stages[FLOE_STAGE_PROJECT].input_channels;
  bool is_sliced = block->first_stage == FLOE_STAGE_EXPAND &&
                   channels >= (int64_t)threads * FEWEST_CHANNELS &&
                   !floe_inverted_residual_splits_batch(block, threads) &&
                   !floe_inverted_residual_splits_rows(block, threads);
  int64_t count = is_sliced ? threads : 1;
  floe_packed_inverted_residual *made = calloc(1, sizeof *made + count * sizeof *made->slices);
  if (!made) {
    return floe_no_memory();
  }
  made->slice_count = count;
  const floe_gemm_kernels *kernels = floe_gemm_kernels_for(machine->isa, FLOE_FLOAT32);
  floe_status status = FLOE_OK;
  for (int64_t i = 0, first = 0; !status && i < count; i++) {
    int64_t end = FLOE_MIN(floe_whole_vectors(kernels, channels * (i + 1) / count), channels);
    made->slices[i] = (floe_channel_slice){first, end - first};
    status = pack_slice(machine, block, &made->slices[i]);
    first = end;
  }
  if (status) {
    floe_packed_inverted_residual_free(made);
    return status;
  }
  *packed = made;
  return FLOE_OK;
}
