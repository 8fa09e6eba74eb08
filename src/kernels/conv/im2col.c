#include "kernels/conv/im2col.h"

#include "kernels/conv/depthwise_gradient.h"
#include "kernels/gemm/plain.h"

// Patches are made a few at a time, so that they stay in the cache; but enough of them to make it
// worth reading the filter.
#define CHUNK_BYTES (512 << 10)
#define LEAST_CHUNK 256
// The elements that make it worth waking a thread.
#define GRAIN 16384

// A patch is stored as [groups, taps, channels of a group].
typedef struct {
  const floe_im2col_conv *conv;
  int64_t size;     // Of an element.
  int64_t channels; // Of a group.
  int64_t depth;    // The elements of one group of a patch.
  int64_t chunk;    // Patches at a time.
  char *matrix;
  floe_gemm_offsets *offsets; // One for each group.
  int64_t first;              // The output pixel of the first patch in the matrix.
  char *image;
  floe_accumulator *add; // Set for the transpose.
} patches;

static floe_status open_patches(const floe_machine *machine, const floe_im2col_conv *conv,
                                patches *all) {
  *all =
      (patches){conv, (int64_t)floe_dtype_size(conv->dtype), conv->window.channels / conv->groups};
  all->depth = floe_window_taps(&conv->window) * all->channels;
  int64_t bytes = all->depth * conv->groups * all->size;
  all->chunk =
      FLOE_MIN(FLOE_MAX(CHUNK_BYTES / bytes, LEAST_CHUNK), floe_window_outputs(&conv->window));
  FLOE_TRY(FLOE_RESERVE(machine->scratch, all->matrix, (size_t)(all->chunk * bytes)));
  return FLOE_RESERVE(machine->scratch, all->offsets, (size_t)conv->groups);
}

// Copies the image's elements into the patches or, in the transpose, adds theirs to the image.
static void exchange_patches(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const patches *all = argument;
  const floe_window *window = &all->conv->window;
  int64_t groups = all->conv->groups;
  if (!all->add) {
    int64_t bytes = groups * all->depth * all->size;
    memset(all->matrix + begin * bytes, 0, (size_t)((end - begin) * bytes));
  }
  for (int64_t i = begin; i < end; i++) {
    for (floe_rows rows = floe_rows_of(window, all->first + i); floe_rows_next(&rows);) {
      int64_t run = rows.step == 1 && groups == 1 ? rows.count : 1;
      for (int64_t tap = 0; tap < rows.count; tap += run) {
        char *pixel = all->image + (rows.pixel + tap * rows.step) * window->channels * all->size;
        char *patch =
            all->matrix + (i * groups * all->depth + (rows.tap + tap) * all->channels) * all->size;
        for (int64_t group = 0; group < groups; group++) {
          char *in_image = pixel + group * all->channels * all->size;
          char *in_patch = patch + group * all->depth * all->size;
          if (all->add) {
            all->add(in_image, in_patch, run * all->channels);
          } else {
            memcpy(in_patch, in_image, (size_t)(run * all->channels * all->size));
          }
        }
      }
    }
  }
}

// Threads cannot add to the image at once where windows overlap.
static void exchange(const floe_machine *machine, patches *all, int64_t count) {
  bool collides = false;
  for (int i = 0; all->add && i < FLOE_WINDOW_AXES; i++) {
    const floe_conv_axis *axis = &all->conv->window.axes[i];
    collides |= (axis->filter - 1) * axis->dilation >= axis->stride;
  }
  floe_parallel(collides ? NULL : machine->threads, count,
                1 + GRAIN / (all->depth * all->conv->groups), exchange_patches, all);
}

floe_status floe_im2col_run(const floe_machine *machine, const floe_im2col_conv *conv,
                            const void *input, void *output) {
  patches all;
  FLOE_TRY(open_patches(machine, conv, &all));
  all.image = (char *)input;
  floe_gemm gemm = {
      .columns = conv->output_channels / conv->groups,
      .depth = all.depth,
      .a = all.matrix,
      .a_stride = all.depth * conv->groups,
      .b = conv->filter,
      .b_stride = conv->output_channels,
      .c_stride = conv->output_channels,
  };
  for (int64_t i = 0; i < conv->groups; i++) {
    all.offsets[i] = (floe_gemm_offsets){i * all.depth, i * gemm.columns, i * gemm.columns};
  }
  int64_t pixels = floe_window_outputs(&conv->window);
  floe_arena mark = *machine->scratch;
  for (; all.first < pixels; all.first += all.chunk) {
    gemm.rows = FLOE_MIN(all.chunk, pixels - all.first);
    gemm.c = (char *)output + all.first * gemm.c_stride * all.size;
    exchange(machine, &all, gemm.rows);
    FLOE_TRY(floe_gemm_run_batch(machine, conv->dtype, &gemm, all.offsets, conv->groups));
    floe_arena_rewind(machine->scratch, &mark);
  }
  return FLOE_OK;
}

static bool has_filter_per_channel(const floe_im2col_conv *conv) {
  return conv->dtype == FLOE_FLOAT32 && conv->groups > 1 && conv->groups == conv->window.channels &&
         conv->groups == conv->output_channels;
}

typedef struct {
  floe_depthwise_gradient gradient;
  floe_depthwise_gradient_adder *add;
} depthwise_job;

static void transpose_images(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const depthwise_job *job = argument;
  int64_t pixels = floe_window_outputs(job->gradient.window) / job->gradient.window->batch;
  job->add(&job->gradient, begin * pixels, end * pixels);
}

floe_status floe_im2col_run_transposed(const floe_machine *machine, const floe_im2col_conv *conv,
                                       const void *output, void *input) {
  patches all;
  FLOE_TRY(open_patches(machine, conv, &all));
  memset(input, 0, (size_t)(floe_window_inputs(&conv->window) * conv->window.channels * all.size));
  if (has_filter_per_channel(conv)) {
    depthwise_job job = {{&conv->window, output, conv->filter, input},
                         FLOE_PICK_TUNED(machine->isa, floe_add_depthwise_gradient)};
    floe_parallel(machine->threads, conv->window.batch, 1, transpose_images, &job);
    return FLOE_OK;
  }
  all.image = input;
  all.add = floe_accumulator_of(conv->dtype);
  floe_gemm gemm = {
      .columns = all.depth,
      .depth = conv->output_channels / conv->groups,
      .a_stride = conv->output_channels,
      .b = conv->filter,
      .b_stride = conv->output_channels,
      .transpose_b = true,
      .c = all.matrix,
      .c_stride = all.depth * conv->groups,
  };
  for (int64_t i = 0; i < conv->groups; i++) {
    all.offsets[i] = (floe_gemm_offsets){i * gemm.depth, i * gemm.depth, i * all.depth};
  }
  int64_t pixels = floe_window_outputs(&conv->window);
  floe_arena mark = *machine->scratch;
  for (; all.first < pixels; all.first += all.chunk) {
    gemm.rows = FLOE_MIN(all.chunk, pixels - all.first);
    gemm.a = (const char *)output + all.first * gemm.a_stride * all.size;
    FLOE_TRY(floe_gemm_run_batch(machine, conv->dtype, &gemm, all.offsets, conv->groups));
    exchange(machine, &all, gemm.rows);
    floe_arena_rewind(machine->scratch, &mark);
  }
  return FLOE_OK;
}

floe_status floe_im2col_filter_gradient(const floe_machine *machine, const floe_im2col_conv *conv,
                                        const void *input, const void *output, void *filter) {
  patches all;
  FLOE_TRY(open_patches(machine, conv, &all));
  all.image = (char *)input;
  int64_t count = all.depth * conv->output_channels;
  char *share; // What one chunk of patches adds.
  FLOE_TRY(FLOE_RESERVE(machine->scratch, share, (size_t)(count * all.size)));
  floe_gemm gemm = {
      .rows = all.depth,
      .columns = conv->output_channels / conv->groups,
      .a = all.matrix,
      .a_stride = all.depth * conv->groups,
      .transpose_a = true,
      .b_stride = conv->output_channels,
      .c = share,
      .c_stride = conv->output_channels,
  };
  for (int64_t i = 0; i < conv->groups; i++) {
    all.offsets[i] = (floe_gemm_offsets){i * all.depth, i * gemm.columns, i * gemm.columns};
  }
  memset(filter, 0, (size_t)(count * all.size));
  int64_t pixels = floe_window_outputs(&conv->window);
  floe_arena mark = *machine->scratch;
  for (; all.first < pixels; all.first += all.chunk) {
    gemm.depth = FLOE_MIN(all.chunk, pixels - all.first);
    gemm.b = (const char *)output + all.first * gemm.b_stride * all.size;
    if (has_filter_per_channel(conv)) {
      floe_depthwise_gradient gradient = {&conv->window, output, input, (float *)share, true};
      memset(share, 0, (size_t)(count * all.size));
      FLOE_PICK_TUNED(machine->isa, floe_add_depthwise_gradient)
      (&gradient, all.first, all.first + gemm.depth);
    } else {
      exchange(machine, &all, gemm.depth);
      FLOE_TRY(floe_gemm_run_batch(machine, conv->dtype, &gemm, all.offsets, conv->groups));
    }
    floe_accumulator_of(conv->dtype)(filter, share, count);
    floe_arena_rewind(machine->scratch, &mark);
  }
  return FLOE_OK;
}
