// How the work is shared: with a large enough batch, each thread takes whole images. Otherwise an
// image is cut into parts, one for each thread. A part is a range of rows or, if the image has too
// few of those, a slice of the wide channels.
//
// A thread takes its part through all stages in bands of a few rows. A squeeze-and-excite gate
// needs the means of the whole image, so then there are two rounds: the first computes and keeps
// the wide rows, and the second gates and projects them.

#include "kernels/conv/inverted_residual.h"

#include "kernels/gemm/panel.h"
#include "kernels/math/reduce.h"

// A band's wide rows fill about this much of the cache, unless it then has too few pixels to be
// worth reading the weights for.
#define BAND_BYTES (128 << 10)
#define BAND_PIXELS 168
// A thread's memory starts at a multiple of this, and so in the same place from block to block.
// Writing to what another core has cached is slow.
#define ROOM ((int64_t)4 << 20)
// Of that, for the kernels themselves.
#define KERNEL_BYTES (1 << 20)

typedef struct {
  _Alignas(64) floe_inverted_residual block; // Of its channels.
  int64_t first_channel;
  int64_t begin; // Rows of the output.
  int64_t end;
  int64_t band;
  floe_arena memory;
  floe_machine machine;
  float *expanded;
  int64_t held_begin; // The rows that are there.
  int64_t held_end;
  float *wide;
  float *sums; // Of each channel, and then of one band's.
  const float *gates;
  floe_status status;
} part;

static int64_t row_size(const floe_conv *conv) {
  return conv->width.output * conv->output_channels;
}

// Narrows a convolution to `count` rows from `first` on. Returns the first row that these read.
static int64_t select_rows(floe_conv *conv, int64_t first, int64_t count) {
  floe_conv_axis *height = &conv->height;
  int64_t top = first * height->stride - height->padding;
  int64_t bottom = top + (count - 1) * height->stride + (height->filter - 1) * height->dilation + 1;
  int64_t begin = FLOE_MIN(FLOE_MAX(top, 0), height->input);
  conv->batch = 1;
  height->input = FLOE_MAX(FLOE_MIN(bottom, height->input) - begin, 0);
  height->padding = FLOE_MAX(begin - top, 0);
  height->output = count;
  return begin;
}

static floe_status convolve(part *self, const floe_conv *conv) {
  floe_arena mark = *self->machine.scratch;
  floe_status status = floe_conv_run(&self->machine, conv);
  floe_arena_rewind(self->machine.scratch, &mark);
  return status;
}

// Makes these rows the first of `expanded`. Bands overlap, and what the last has made is kept.
static floe_status expand(part *self, int64_t begin, int64_t end) {
  floe_conv conv = self->block.stages[FLOE_STAGE_EXPAND];
  int64_t size = row_size(&conv);
  int64_t kept = FLOE_MAX(FLOE_MIN(self->held_end, end) - begin, 0);
  if (kept) {
    memmove(self->expanded, self->expanded + (begin - self->held_begin) * size,
            kept * size * sizeof(float));
  }
  self->held_begin = begin;
  self->held_end = end;
  int64_t top = select_rows(&conv, begin + kept, end - begin - kept);
  conv.input =
      floe_conv_input_at(&conv, self->block.input, top * conv.width.input * conv.input_channels);
  conv.output = self->expanded + kept * size;
  return convolve(self, &conv);
}

static floe_status filter(part *self, int64_t first, int64_t count, float *wide) {
  floe_conv conv = self->block.stages[FLOE_STAGE_DEPTHWISE];
  int64_t begin = select_rows(&conv, first, count);
  if (self->block.first_stage == FLOE_STAGE_EXPAND) {
    FLOE_TRY(expand(self, begin, begin + conv.height.input));
    conv.input = self->expanded;
  } else {
    conv.input = floe_conv_input_at(&conv, self->block.input,
                                    begin * conv.width.input * conv.input_channels);
  }
  conv.output = wide;
  return convolve(self, &conv);
}

static floe_status project(part *self, int64_t first, int64_t count, const float *wide) {
  floe_conv conv = self->block.stages[FLOE_STAGE_PROJECT];
  select_rows(&conv, first, count);
  conv.input = wide;
  conv.output = floe_conv_output_at(&conv, self->block.output, first * row_size(&conv));
  conv.epilogue = floe_epilogue_at(&conv.epilogue, 0, first * row_size(&conv));
  return convolve(self, &conv);
}

static floe_status add_up(part *self, const float *wide, int64_t rows) {
  const floe_conv *conv = &self->block.stages[FLOE_STAGE_DEPTHWISE];
  int64_t channels = conv->output_channels;
  floe_reducer adder;
  floe_reducer_for(self->machine.isa, FLOE_REDUCE_SUM, FLOE_FLOAT32, &adder);
  floe_arena mark = *self->machine.scratch;
  float *band_sums = self->sums + channels;
  FLOE_TRY(
      floe_reduce(&self->machine, &adder, band_sums, wide, 1, rows * conv->width.output, channels));
  floe_arena_rewind(self->machine.scratch, &mark);
  adder.combine(self->sums, self->sums, band_sums, channels);
  return FLOE_OK;
}

static floe_status run_bands(part *self) {
  const floe_conv *depthwise = &self->block.stages[FLOE_STAGE_DEPTHWISE];
  bool has_gate = self->block.excite;
  for (int64_t first = self->begin; first < self->end; first += self->band) {
    int64_t count = FLOE_MIN(self->band, self->end - first);
    float *wide = self->wide + (has_gate ? (first - self->begin) * row_size(depthwise) : 0);
    if (self->gates) {
      FLOE_PICK_TUNED(self->machine.isa, floe_gate_rows)
      (wide, self->gates, count * depthwise->width.output, depthwise->output_channels);
    } else {
      FLOE_TRY(filter(self, first, count, wide));
    }
    if (has_gate && !self->gates) {
      FLOE_TRY(add_up(self, wide, count));
    } else {
      FLOE_TRY(project(self, first, count, wide));
    }
  }
  return FLOE_OK;
}

static void run_parts(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  for (part *self = (part *)argument + begin; self < (part *)argument + end; self++) {
    self->status = run_bands(self);
  }
}

// The first failure. The others are dropped.
static floe_status join(floe_status so_far, floe_status next) {
  floe_status_free(so_far ? next : FLOE_OK);
  return so_far ? so_far : next;
}

static floe_status run_round(const floe_machine *machine, part *parts, int64_t count) {
  floe_parallel(machine->threads, count, 1, run_parts, parts);
  floe_status status = FLOE_OK;
  for (int64_t i = 0; i < count; i++) {
    status = join(status, parts[i].status);
  }
  return status;
}

static floe_status open_gates(const floe_machine *machine, const floe_inverted_residual *block,
                              part *parts, int64_t count) {
  const floe_conv *conv = &block->stages[FLOE_STAGE_DEPTHWISE];
  float share = 1 / (float)(conv->height.output * conv->width.output);
  float *values;
  FLOE_TRY(FLOE_NEW(machine->scratch, values, conv->output_channels));
  for (part *each = parts; each < parts + count; each++) {
    float *own = values + each->first_channel;
    for (int64_t i = 0; i < each->block.stages[FLOE_STAGE_DEPTHWISE].output_channels; i++) {
      own[i] += each->sums[i] * share;
    }
    each->gates = own;
  }
  return block->excite(block->exciter, machine, values);
}

// The floats of a part's arrays.
typedef struct {
  int64_t expanded;
  int64_t wide;
  int64_t output;
} needs;

static int64_t choose_band(const floe_inverted_residual *block, int64_t rows) {
  const floe_conv *conv = &block->stages[FLOE_STAGE_DEPTHWISE];
  int64_t bytes = conv->height.stride * FLOE_MAX(conv->width.input, 1) * conv->output_channels * 4;
  int64_t most = FLOE_MAX(BAND_BYTES / bytes, floe_divide_up(BAND_PIXELS, conv->width.output));
  return floe_divide_up(rows, FLOE_MAX(rows / most, 1));
}

static needs measure(const floe_inverted_residual *block, int64_t rows, int64_t band,
                     bool has_own_output) {
  const floe_conv *conv = &block->stages[FLOE_STAGE_DEPTHWISE];
  const floe_conv_axis *height = &conv->height;
  int64_t reach = (band - 1) * height->stride + (height->filter - 1) * height->dilation + 1;
  int64_t expanded = block->first_stage == FLOE_STAGE_EXPAND ? FLOE_MIN(reach, height->input) : 0;
  return (needs){floe_shape_count(FLOE_SHAPE(expanded, conv->width.input, conv->output_channels)),
                 floe_dim_multiply(block->excite ? rows : band, row_size(conv)),
                 has_own_output ? rows * row_size(&block->stages[FLOE_STAGE_PROJECT]) : 0};
}

static floe_status reserve_room(floe_arena *scratch, needs floats, floe_arena *memory) {
  int64_t count = floe_dim_add(floe_dim_add(floats.expanded, floats.wide), floats.output);
  int64_t rooms = count / (ROOM / 4) + 1 + (count % (ROOM / 4) > (ROOM - KERNEL_BYTES) / 4);
  char *room = floe_arena_reserve(scratch, rooms, ROOM);
  if (!room) {
    return floe_no_memory();
  }
  *memory = floe_arena_over(room, rooms * ROOM);
  return FLOE_OK;
}

static void free_memory(void *arena) {
  floe_arena_free(arena);
}

// The part has its block and its rows, and no output if it is to have its own. One that is alone
// gets the whole machine.
static floe_status open_part(const floe_machine *machine, bool is_alone, part *self) {
  int64_t rows = self->end - self->begin;
  bool shares_bands = is_alone && floe_threads_count(machine->threads) > 1;
  self->band = shares_bands ? rows : choose_band(&self->block, rows);
  bool has_own_output = !self->block.output;
  needs floats = measure(&self->block, rows, self->band, has_own_output);
  self->machine = is_alone ? *machine : (floe_machine){machine->isa, NULL, &self->memory};
  if (!is_alone) {
    FLOE_TRY(reserve_room(machine->scratch, floats, &self->memory));
    FLOE_TRY(floe_arena_own(machine->scratch, &self->memory, free_memory));
  }
  floe_arena *memory = self->machine.scratch;
  if (has_own_output) {
    float *output;
    FLOE_TRY(FLOE_RESERVE(memory, output, floats.output));
    self->block.output = output;
  }
  FLOE_TRY(FLOE_RESERVE(memory, self->expanded, floats.expanded));
  FLOE_TRY(FLOE_RESERVE(memory, self->wide, floats.wide));
  int64_t channels = self->block.stages[FLOE_STAGE_DEPTHWISE].output_channels;
  return FLOE_NEW(memory, self->sums, self->block.excite ? 2 * channels : 0);
}

// Adds the float32 results of the later slices to those of the first, and stores the sums.
static void add_slices(const floe_machine *machine, const floe_inverted_residual *block,
                       const part *parts, int64_t count) {
  const floe_conv *conv = &block->stages[FLOE_STAGE_PROJECT];
  int64_t size = conv->height.output * row_size(conv);
  float *sums = parts[0].block.output;
  for (int64_t i = 1; i < count; i++) {
    floe_epilogue epilogue = i + 1 < count ? (floe_epilogue){0} : conv->epilogue;
    epilogue.scale = epilogue.bias = NULL;
    epilogue.residual = parts[i].block.output;
    FLOE_PICK_TUNED(machine->isa, floe_apply_epilogue)(sums, sums, size, &epilogue);
  }
  if (sums != block->output) {
    floe_convert_format(machine, conv->epilogue.output_format, block->output, (floe_format){0},
                        sums, size);
  }
}

// Lets the depthwise stage of a narrow block round as roughly as the projection does and, where it
// can, store its results in the format that the projection multiplies in.
static void pass_narrow_rows(floe_isa isa, floe_inverted_residual *block) {
  floe_conv *depthwise = &block->stages[FLOE_STAGE_DEPTHWISE];
  floe_conv *project = &block->stages[FLOE_STAGE_PROJECT];
  if (!floe_narrow_kernels_for(isa, project->operands.precision)) {
    return;
  }
  depthwise->operands = project->operands;
  if (!block->excite && !floe_format_is_dynamic(project->operands) &&
      depthwise->epilogue.activation <= FLOE_ACTIVATION_CLAMP) {
    depthwise->epilogue.output_format = project->input_format = project->operands;
  }
}

// The block's pointers are those of one image.
static floe_status run_image(const floe_machine *machine, const floe_inverted_residual *block) {
  const floe_conv *last = &block->stages[FLOE_STAGE_PROJECT];
  floe_channel_slice whole = {0, last->input_channels};
  const floe_channel_slice *slices = block->packed ? block->packed->slices : &whole;
  int64_t slice_count = block->packed ? block->packed->slice_count : 1;
  int threads = floe_threads_count(machine->threads);
  int64_t cuts =
      slice_count == 1 && floe_inverted_residual_splits_rows(block, threads) ? threads : 1;
  int64_t count = slice_count * cuts;
  part *parts;
  FLOE_TRY(FLOE_RESERVE(machine->scratch, parts, count));
  for (int64_t i = 0; i < count; i++) {
    parts[i] = (part){floe_inverted_residual_slice(block, &slices[i / cuts]),
                      slices[i / cuts].first, last->height.output * (i % cuts) / cuts,
                      last->height.output * (i % cuts + 1) / cuts};
    bool is_narrow = last->epilogue.output_format.precision != FLOE_PRECISION_FLOAT32;
    if (parts[i].first_channel || (slice_count > 1 && is_narrow)) {
      parts[i].block.output = NULL;
    }
    pass_narrow_rows(machine->isa, &parts[i].block);
    FLOE_TRY(open_part(machine, count == 1 || threads == 1, &parts[i]));
  }
  FLOE_TRY(run_round(machine, parts, count));
  if (block->excite) {
    FLOE_TRY(open_gates(machine, block, parts, count));
    FLOE_TRY(run_round(machine, parts, count));
  }
  add_slices(machine, block, parts, slice_count);
  return FLOE_OK;
}

static floe_status run_images(const floe_machine *machine, const floe_inverted_residual *block,
                              int64_t begin, int64_t end) {
  const floe_conv *first = &block->stages[block->first_stage];
  const floe_conv *last = &block->stages[FLOE_STAGE_PROJECT];
  floe_arena mark = *machine->scratch;
  for (int64_t i = begin; i < end; i++) {
    floe_inverted_residual image = *block;
    int64_t offset = i * last->height.output * row_size(last);
    image.input = floe_conv_input_at(
        first, block->input, i * first->height.input * first->width.input * first->input_channels);
    image.output = floe_conv_output_at(last, block->output, offset);
    image.stages[FLOE_STAGE_PROJECT].epilogue = floe_epilogue_at(&last->epilogue, 0, offset);
    FLOE_TRY(run_image(machine, &image));
    floe_arena_rewind(machine->scratch, &mark);
  }
  return FLOE_OK;
}

typedef struct {
  _Alignas(64) floe_arena memory;
  floe_status status;
} worker_state;

typedef struct {
  const floe_inverted_residual *block;
  floe_isa isa;
  worker_state *workers;
} batch;

static void take_images(void *argument, int64_t begin, int64_t end, int worker) {
  const batch *self = argument;
  worker_state *own = &self->workers[worker];
  floe_machine machine = {self->isa, NULL, &own->memory};
  own->status = join(own->status, run_images(&machine, self->block, begin, end));
}

floe_status floe_inverted_residual_run(const floe_machine *machine,
                                       const floe_inverted_residual *block) {
  const floe_conv *last = &block->stages[FLOE_STAGE_PROJECT];
  int threads = floe_threads_count(machine->threads);
  if (threads == 1 || !floe_inverted_residual_splits_batch(block, threads)) {
    return run_images(machine, block, 0, last->batch);
  }
  batch self = {block, machine->isa};
  int64_t rows = last->height.output;
  needs floats = measure(block, rows, choose_band(block, rows), false);
  FLOE_TRY(FLOE_RESERVE(machine->scratch, self.workers, threads));
  for (int i = 0; i < threads; i++) {
    self.workers[i].status = FLOE_OK;
    FLOE_TRY(reserve_room(machine->scratch, floats, &self.workers[i].memory));
  }
  floe_parallel(machine->threads, last->batch, 1, take_images, &self);
  floe_status status = FLOE_OK;
  for (int i = 0; i < threads; i++) {
    floe_arena_free(&self.workers[i].memory);
    status = join(status, self.workers[i].status);
  }
  return status;
}
