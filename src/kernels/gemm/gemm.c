#include "kernels/gemm/gemm.h"

#include "base/memory.h"
#include "kernels/gemm/driver.h"

// Up to this many rows, dot products beat transposing `b`.
#define DOT_ROWS 3
#define DOT_BLOCK 64
// The fewest multiplications that are worth handing to another thread.
#define DOT_GRAIN 32768
// Columns of a product of one row that are finished together.
#define ROW_BLOCK 512

typedef struct {
  const floe_gemm *gemm;
  const floe_gemm_offsets *offsets;
  floe_isa isa;
  // Where `a` is copied to if it is transposed.
  float *upright;
  int64_t upright_stride;
  const float *column; // A packed `b` of one column, made dense.
} batch;

static void locate_rows(const floe_gemm_job *product, int64_t index, int64_t first, int64_t count,
                        const float **table, float *patches) {
  (void)patches;
  const floe_gemm *gemm = product->context;
  const float *row = gemm->a + product->offsets[index].a + first * gemm->a_stride;
  for (int64_t i = 0, stride = gemm->a_stride; i < count; i++) {
    table[i] = row + i * stride;
  }
}

// An item is a vector's worth of rows of one product.
static void turn_upright(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const batch *self = argument;
  const floe_gemm *gemm = self->gemm;
  int64_t lanes = floe_isa_lanes(self->isa);
  int64_t bands = floe_divide_up(gemm->rows, lanes);
  for (int64_t item = begin; item < end; item++) {
    int64_t row = item % bands * lanes;
    FLOE_PICK_TUNED(self->isa, floe_panel_fill_transposed)
    (self->upright + (item / bands * gemm->rows + row) * self->upright_stride, self->upright_stride,
     gemm->a + self->offsets[item / bands].a + row, gemm->a_stride,
     FLOE_MIN(gemm->rows - row, lanes), gemm->depth);
  }
}

static floe_status run_upright(const floe_machine *machine, const floe_gemm *gemm,
                               const floe_gemm_offsets *offsets, int64_t count);

static floe_status run_transposed(const floe_machine *machine, const floe_gemm *gemm,
                                  const floe_gemm_offsets *offsets, int64_t count) {
  batch self = {gemm, offsets, machine->isa, NULL, floe_whole_vectors(machine->isa, gemm->depth)};
  int64_t size = gemm->rows * self.upright_stride;
  floe_gemm_offsets *moved;
  FLOE_TRY(FLOE_RESERVE(machine->scratch, self.upright, floe_dim_multiply(count, size)));
  FLOE_TRY(FLOE_RESERVE(machine->scratch, moved, count));
  for (int64_t i = 0; i < count; i++) {
    moved[i] = (floe_gemm_offsets){i * size, offsets[i].b, offsets[i].c};
  }
  floe_parallel(machine->threads, count * floe_divide_up(gemm->rows, floe_isa_lanes(machine->isa)),
                1024 / (gemm->depth + 1), turn_upright, &self);
  floe_gemm upright = *gemm;
  upright.a = self.upright;
  upright.a_stride = self.upright_stride;
  return run_upright(machine, &upright, moved, count);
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
      (sums, gemm->a + at->a + row * gemm->a_stride,
       floe_skip_floats(gemm->b, at->b + column * gemm->b_stride), gemm->b_stride, count,
       gemm->depth);
      int64_t offset = at->c + row * gemm->c_stride + column;
      floe_epilogue epilogue = floe_epilogue_at(&gemm->epilogue, column, offset);
      FLOE_PICK_TUNED(self->isa, floe_apply_epilogue)(gemm->c + offset, sums, count, &epilogue);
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
     gemm->a + at->a + row * gemm->a_stride, gemm->a_stride, count, gemm->depth);
    floe_epilogue epilogue = floe_epilogue_at(&gemm->epilogue, 0, at->c + row);
    epilogue.scale = scales;
    epilogue.bias = biases;
    FLOE_PICK_TUNED(self->isa, floe_apply_epilogue)(gemm->c + at->c + row, sums, count, &epilogue);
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
  int64_t width = floe_panel_width(self->isa);
  int64_t last = FLOE_MIN(end * width, gemm->columns);
  for (int64_t column = begin * width; column < last; column += ROW_BLOCK) {
    _Alignas(FLOE_ALIGNMENT) float sums[ROW_BLOCK];
    int64_t count = FLOE_MIN(last - column, ROW_BLOCK);
    int64_t offset = self->offsets->c + column;
    floe_epilogue epilogue = floe_epilogue_at(&gemm->epilogue, column, offset);
    // A recurrent step's residual was made long ago, perhaps on another core.
    for (int64_t i = 0; epilogue.residual && i < count; i += FLOE_ALIGNMENT / sizeof(float)) {
      __builtin_prefetch(epilogue.residual + i, 0, 2);
    }
    FLOE_PICK_TUNED(self->isa, floe_gemv)
    (sums, gemm->a + self->offsets->a, gemm->packed, column, count);
    FLOE_PICK_TUNED(self->isa, floe_apply_epilogue)(gemm->c + offset, sums, count, &epilogue);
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

static floe_status run_upright(const floe_machine *machine, const floe_gemm *gemm,
                               const floe_gemm_offsets *offsets, int64_t count) {
  floe_task *dots = choose_dots(gemm);
  if (dots) {
    return run_dots(machine, dots, &(batch){gemm, offsets, machine->isa}, count);
  }
  if (gemm->packed && gemm->rows == 1 && count == 1) {
    run_one_row(machine, &(batch){gemm, offsets, gemm->packed->layout.isa});
    return FLOE_OK;
  }
  floe_gemm_job product = {
      .batches = count,
      .offsets = offsets,
      .rows = gemm->rows,
      .segments = 1,
      .length = gemm->depth,
      .locate = locate_rows,
      .context = gemm,
      .layout = {gemm->packed ? gemm->packed->layout.isa : machine->isa, gemm->depth, 1,
                 gemm->columns},
      .b = gemm->b,
      .b_stride = gemm->b_stride,
      .transpose_b = gemm->transpose_b,
      .packed = gemm->packed,
      .c = gemm->c,
      .c_stride = gemm->c_stride,
      .epilogue = &gemm->epilogue,
  };
  return floe_gemm_job_run(machine, &product);
}

floe_status floe_gemm_run_batch(const floe_machine *machine, const floe_gemm *gemm,
                                const floe_gemm_offsets *offsets, int64_t count) {
  if (count == 0 || gemm->rows == 0 || gemm->columns == 0) {
    return FLOE_OK;
  }
  return (gemm->transpose_a ? run_transposed : run_upright)(machine, gemm, offsets, count);
}

floe_status floe_gemm_run(const floe_machine *machine, const floe_gemm *gemm) {
  static const floe_gemm_offsets origin = {0};
  return floe_gemm_run_batch(machine, gemm, &origin, 1);
}

floe_status floe_gemm_pack(const floe_machine *machine, const floe_gemm *gemm, const floe_tensor *b,
                           floe_packed **packed) {
  floe_panels layout = {machine->isa, gemm->depth, 1, gemm->columns};
  return floe_pack(machine, &layout, b, gemm->transpose_b, packed);
}
