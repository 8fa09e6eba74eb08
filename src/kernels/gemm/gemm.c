// Chooses how to compute a product. Most go to the driver. A product of floats with one column, or
// with very few rows, has too little to gain from panels, and is done as dot products or as a GEMV.

#include "kernels/gemm/gemm.h"

#include <assert.h>

#include "base/memory.h"
#include "kernels/gemm/driver.h"
#include "kernels/gemm/narrow.h"
#include "kernels/gemm/plain.h"

// Up to this many rows, dot products beat transposing `b`.
#define DOT_ROWS 3
#define DOT_BLOCK 64
// The fewest multiplications that are worth handing to another thread.
#define DOT_GRAIN 32768
// Columns of a product of one row that are finished together.
#define ROW_BLOCK 512
// With fewer rows or columns than this, a type other than float32 is multiplied by plain loops.
#define LEAST_TILED 16

typedef struct {
  const floe_gemm *gemm;
  const floe_gemm_offsets *offsets;
  floe_isa isa;
  const floe_gemm_kernels *kernels;
  // Where `a` is copied to if it is transposed.
  char *upright;
  int64_t upright_stride;
  const float *column; // A packed `b` of one column, made dense.
} batch;

static void locate_rows(const floe_gemm_job *job, int64_t index, int64_t first, int64_t count,
                        const void **table, void *patches) {
  (void)patches;
  const floe_gemm *gemm = job->context;
  const floe_gemm_kernels *kernels = job->layout.kernels;
  const char *row =
      floe_skip_operands(kernels, gemm->a, job->offsets[index].a + first * gemm->a_stride);
  int64_t step = gemm->a_stride * kernels->operand_size;
  for (int64_t i = 0; i < count; i++) {
    table[i] = row + i * step;
  }
}

// An item is a vector's worth of rows of one product.
static void turn_upright(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const batch *self = argument;
  const floe_gemm *gemm = self->gemm;
  const floe_gemm_kernels *kernels = self->kernels;
  int64_t bands = floe_divide_up(gemm->rows, kernels->lanes);
  for (int64_t item = begin; item < end; item++) {
    int64_t index = item / bands;
    int64_t row = item % bands * kernels->lanes;
    int64_t offset = (index * gemm->rows + row) * self->upright_stride;
    kernels->fill_transposed(self->upright + offset * kernels->operand_size, self->upright_stride,
                             floe_skip_operands(kernels, gemm->a, self->offsets[index].a + row),
                             gemm->a_stride, FLOE_MIN(gemm->rows - row, kernels->lanes),
                             gemm->depth);
  }
}

// The microkernel needs the rows of `a` to be dense. This copies a transposed `a` so that they are,
// and changes `gemm` and `offsets` to match.
static floe_status transpose_a(const floe_machine *machine, const floe_gemm_kernels *kernels,
                               floe_gemm *gemm, const floe_gemm_offsets **offsets, int64_t count) {
  batch self = {gemm, *offsets, machine->isa, kernels};
  self.upright_stride = floe_whole_vectors(kernels, gemm->depth);
  int64_t size = gemm->rows * self.upright_stride;
  floe_gemm_offsets *moved;
  FLOE_TRY(FLOE_RESERVE(machine->scratch, self.upright,
                        floe_dim_multiply(count, size * kernels->operand_size)));
  FLOE_TRY(FLOE_RESERVE(machine->scratch, moved, count));
  for (int64_t i = 0; i < count; i++) {
    moved[i] = (floe_gemm_offsets){i * size, self.offsets[i].b, self.offsets[i].c};
  }
  floe_parallel(machine->threads, count * floe_divide_up(gemm->rows, kernels->lanes),
                1024 / (gemm->depth + 1), turn_upright, &self);
  gemm->a = self.upright;
  gemm->a_stride = self.upright_stride;
  gemm->transpose_a = false;
  *offsets = moved;
  return FLOE_OK;
}

// An item is a block of columns of one product.
static void dot_columns(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const batch *self = argument;
  const floe_gemm *gemm = self->gemm;
  int64_t blocks = floe_divide_up(gemm->columns, DOT_BLOCK);
  for (int64_t item = begin; item < end; item++) {
    const floe_gemm_offsets *at = &self->offsets[item / blocks];
    int64_t column = item % blocks * DOT_BLOCK;
    int64_t count = FLOE_MIN(gemm->columns - column, DOT_BLOCK);
    for (int64_t row = 0; row < gemm->rows; row++) {
      float sums[DOT_BLOCK];
      FLOE_PICK_TUNED(self->isa, floe_dot_rows)
      (sums, floe_skip_floats(gemm->a, at->a + row * gemm->a_stride),
       floe_skip_floats(gemm->b, at->b + column * gemm->b_stride), gemm->b_stride, count,
       gemm->depth);
      int64_t offset = at->c + row * gemm->c_stride + column;
      floe_epilogue epilogue = floe_epilogue_at(&gemm->epilogue, column, offset);
      FLOE_PICK_TUNED(self->isa, floe_apply_epilogue)
      ((float *)gemm->c + offset, sums, count, &epilogue);
    }
  }
}

// An item is a block of rows of a product whose result is one dense column.
static void dot_rows(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const batch *self = argument;
  const floe_gemm *gemm = self->gemm;
  float scales[DOT_BLOCK];
  float biases[DOT_BLOCK];
  for (int i = 0; i < DOT_BLOCK; i++) {
    scales[i] = gemm->epilogue.scale ? *gemm->epilogue.scale : 1;
    biases[i] = gemm->epilogue.bias ? *gemm->epilogue.bias : 0;
  }
  int64_t blocks = floe_divide_up(gemm->rows, DOT_BLOCK);
  for (int64_t item = begin; item < end; item++) {
    const floe_gemm_offsets *at = &self->offsets[item / blocks];
    int64_t row = item % blocks * DOT_BLOCK;
    int64_t count = FLOE_MIN(gemm->rows - row, DOT_BLOCK);
    float sums[DOT_BLOCK];
    FLOE_PICK_TUNED(self->isa, floe_dot_rows)
    (sums, self->column ? self->column : floe_skip_floats(gemm->b, at->b),
     floe_skip_floats(gemm->a, at->a + row * gemm->a_stride), gemm->a_stride, count, gemm->depth);
    floe_epilogue epilogue = floe_epilogue_at(&gemm->epilogue, 0, at->c + row);
    epilogue.scale = scales;
    epilogue.bias = biases;
    FLOE_PICK_TUNED(self->isa, floe_apply_epilogue)
    ((float *)gemm->c + at->c + row, sums, count, &epilogue);
  }
}

static floe_status run_dots(const floe_machine *machine, floe_task *dots, batch *self,
                            int64_t count) {
  const floe_gemm *gemm = self->gemm;
  if (gemm->packed) {
    float *column;
    FLOE_TRY(FLOE_RESERVE(machine->scratch, column, gemm->depth));
    int64_t stride = floe_panel_at(&gemm->packed->layout, 0).stride;
    for (int64_t k = 0; k < gemm->depth; k++) {
      column[k] = gemm->packed->data[k * stride];
    }
    self->column = column;
  }
  int64_t length = dots == dot_rows ? gemm->rows : gemm->columns;
  floe_parallel(machine->threads, count * floe_divide_up(length, DOT_BLOCK),
                DOT_GRAIN / (FLOE_MIN(length, DOT_BLOCK) * gemm->depth), dots, self);
  return FLOE_OK;
}

// An item is a panel.
static void multiply_one_row(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const batch *self = argument;
  const floe_gemm *gemm = self->gemm;
  int64_t width = gemm->packed->layout.kernels->panel_width;
  int64_t last = FLOE_MIN(end * width, gemm->columns);
  for (int64_t column = begin * width; column < last; column += ROW_BLOCK) {
    _Alignas(FLOE_ALIGNMENT) float sums[ROW_BLOCK];
    int64_t count = FLOE_MIN(last - column, ROW_BLOCK);
    int64_t offset = self->offsets->c + column;
    floe_epilogue epilogue = floe_epilogue_at(&gemm->epilogue, column, offset);
    // A recurrent step's residual was made long ago, perhaps on another core.
    for (int64_t i = 0; epilogue.residual && i < count; i += FLOE_ALIGNMENT / sizeof(float)) {
      __builtin_prefetch((const float *)epilogue.residual + i, 0, 2);
    }
    FLOE_PICK_TUNED(self->isa, floe_gemv)
    (sums, floe_skip_floats(gemm->a, self->offsets->a), gemm->packed, column, count);
    FLOE_PICK_TUNED(self->isa, floe_apply_epilogue)
    ((float *)gemm->c + offset, sums, count, &epilogue);
  }
}

static void run_one_row(const floe_machine *machine, batch *self) {
  const floe_gemm *gemm = self->gemm;
  int64_t panels = floe_panels_per_group(&gemm->packed->layout);
  // Waiting for the weights takes about as long as two rows would.
  int threads = floe_useful_threads(machine, 2 * (double)gemm->depth * (double)gemm->columns);
  if (threads > 1) {
    floe_parallel(machine->threads, panels, panels / threads, multiply_one_row, self);
  } else {
    multiply_one_row(self, 0, panels, 0);
  }
}

// The task that does a product as dot products, if that is faster than panels; else NULL.
static floe_task *choose_dots(const floe_gemm *gemm) {
  if (gemm->depth < 16) {
    return NULL;
  }
  if (gemm->columns == 1 && gemm->c_stride == 1 &&
      (gemm->packed || gemm->transpose_b || gemm->b_stride == 1)) {
    return dot_rows;
  }
  return !gemm->packed && gemm->transpose_b && gemm->rows <= DOT_ROWS ? dot_columns : NULL;
}

static floe_status run_driver(const floe_machine *machine, const floe_gemm_kernels *kernels,
                              const floe_gemm *gemm, const floe_gemm_offsets *offsets,
                              int64_t count, const floe_dequantization *dequantization) {
  floe_gemm_job job = {
      .batches = count,
      .offsets = offsets,
      .rows = gemm->rows,
      .segments = 1,
      .length = gemm->depth,
      .locate = locate_rows,
      .context = gemm,
      .layout = {kernels, gemm->depth, 1, gemm->columns},
      .b = gemm->b,
      .b_stride = gemm->b_stride,
      .transpose_b = gemm->transpose_b,
      .packed = gemm->packed,
      .c = gemm->c,
      .c_stride = gemm->c_stride,
      .epilogue = &gemm->epilogue,
      .dequantization = dequantization,
  };
  return floe_gemm_job_run(machine, &job);
}

floe_status floe_gemm_run_batch(const floe_machine *machine, floe_dtype dtype,
                                const floe_gemm *gemm, const floe_gemm_offsets *offsets,
                                int64_t count) {
  bool is_float32 = dtype == FLOE_FLOAT32;
  assert(is_float32 || !gemm->packed);
  floe_isa isa = gemm->packed ? gemm->packed->isa : machine->isa;
  const floe_gemm_kernels *kernels = floe_gemm_kernels_for(isa, dtype);
  if (!kernels || (!is_float32 && FLOE_MIN(gemm->rows, gemm->columns) < LEAST_TILED)) {
    return floe_gemm_run_plainly(machine, dtype, gemm, offsets, count);
  }
  if (count == 0 || gemm->rows == 0 || gemm->columns == 0) {
    return FLOE_OK;
  }
  floe_gemm upright;
  if (gemm->transpose_a) {
    upright = *gemm;
    FLOE_TRY(transpose_a(machine, kernels, &upright, &offsets, count));
    gemm = &upright;
  }
  floe_task *dots = is_float32 ? choose_dots(gemm) : NULL;
  if (dots) {
    return run_dots(machine, dots, &(batch){gemm, offsets, isa}, count);
  }
  if (gemm->packed && gemm->rows == 1 && count == 1) {
    run_one_row(machine, &(batch){gemm, offsets, isa});
    return FLOE_OK;
  }
  return run_driver(machine, kernels, gemm, offsets, count, NULL);
}

static const floe_gemm_offsets origin = {0};

static floe_status run_narrow(const floe_machine *machine, const floe_gemm *gemm) {
  if (gemm->rows == 0 || gemm->columns == 0) {
    return FLOE_OK;
  }
  floe_conversion conversion = {gemm->rows,     gemm->depth,    gemm->a,
                                gemm->a_stride, gemm->a_format, .to = gemm->operands};
  floe_narrow_input input;
  FLOE_TRY(floe_narrow_input_open(machine, gemm->packed, conversion, &input));
  floe_gemm words = *gemm;
  words.depth = gemm->packed->layout.depth;
  words.a = input.words;
  words.a_stride = input.stride;
  return run_driver(machine, gemm->packed->layout.kernels, &words, &origin, 1,
                    &input.dequantization);
}

static floe_status run_widened(const floe_machine *machine, const floe_gemm *gemm) {
  floe_widening wide = {gemm->a, gemm->rows * gemm->depth,   gemm->a_format,
                        gemm->c, gemm->rows * gemm->columns, gemm->epilogue};
  FLOE_TRY(floe_widening_open(machine, &wide));
  floe_gemm floats = *gemm;
  floats.a = wide.input;
  floats.c = wide.output;
  floats.epilogue = wide.epilogue;
  FLOE_TRY(floe_gemm_run_batch(machine, FLOE_FLOAT32, &floats, &origin, 1));
  floe_widening_close(machine, &wide);
  return FLOE_OK;
}

floe_status floe_gemm_run(const floe_machine *machine, const floe_gemm *gemm) {
  if (gemm->packed && gemm->packed->layout.kernels->precision) {
    return run_narrow(machine, gemm);
  }
  if (floe_needs_widening(gemm->a_format, &gemm->epilogue)) {
    return run_widened(machine, gemm);
  }
  return floe_gemm_run_batch(machine, FLOE_FLOAT32, gemm, &origin, 1);
}

floe_status floe_gemm_pack(const floe_machine *machine, const floe_gemm *gemm, const floe_tensor *b,
                           floe_packed **packed) {
  floe_panels layout = {floe_gemm_kernels_for(machine->isa, FLOE_FLOAT32), gemm->depth, 1,
                        gemm->columns};
  FLOE_TRY(floe_pack(machine, &layout, b, gemm->transpose_b, packed));
  const floe_gemm_kernels *narrow =
      floe_choose_narrow_kernels(machine->isa, gemm->operands.precision, gemm->depth);
  return narrow ? floe_packed_narrow(machine, narrow, 1, packed) : FLOE_OK;
}
