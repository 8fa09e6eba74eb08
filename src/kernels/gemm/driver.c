#include "kernels/gemm/driver.h"

// A block of `a` with this many rows stays in the L2 cache, beside two stretches of a panel.
#define BLOCK_ROWS 192
// With fewer rows than this each, threads share the rows and split the weights.
#define OWN_ROWS 72
// Up to this many rows, or floats in `b`, copying it into panels costs more than it saves.
#define FEW_ROWS 12
#define SMALL_WEIGHTS 4096
// Rows of a large matrix that can be read side by side while the processor still sees each as a
// stream to fetch ahead.
#define STREAMS 32
#define BLOCK_BYTES (2 << 20)
#define MULTIPLICATIONS_PER_THREAD 196608

typedef struct {
  const floe_gemm_job *product;
  int64_t blocks; // Per batch.
  int64_t panels;
  // The depth is cut into stretches: several whole segments, or part of one.
  int64_t stretch_segments;
  int64_t stretch_length;
  bool reads_in_place;
  // Each worker's scratch holds a block, and these many floats for its arrays.
  float *scratch;
  int64_t panel_floats;
  int64_t patch_floats;
  int64_t worker_floats;
} plan;

// A block of rows on its way through some panels. It stays for the worker's next cells.
typedef struct {
  int64_t index; // Over all batches, or -1.
  int64_t batch;
  int64_t first_row;
  int64_t count;
  const float **table; // As a floe_row_locator fills it.
  float *panel;
  int64_t first_panel;
  int64_t end_panel;
} block;

#define BLOCK_FLOATS 32
_Static_assert(sizeof(block) <= BLOCK_FLOATS * sizeof(float), "a block fits");

int floe_useful_threads(const floe_machine *machine, double multiplications) {
  // Narrower vectors take longer over the same work.
  double worth = multiplications * (1.0 / MULTIPLICATIONS_PER_THREAD) * (4 >> machine->isa);
  if (worth < 2) {
    return 1;
  }
  int count = floe_threads_count(machine->threads);
  return worth < count ? (int)worth : count;
}

int64_t floe_count_blocks(const floe_panels *layout, int64_t rows, int64_t fewest, int64_t most,
                          int64_t threads) {
  int64_t blocks = rows <= most ? 1 : floe_divide_up(rows, most);
  if (threads == 1) {
    return blocks;
  }
  int64_t panels = layout->groups * floe_panels_per_group(layout);
  bool is_even = panels >= 6 * threads ||
                 (panels % threads == 0 && layout->columns % floe_panel_width(layout->isa) == 0);
  if (is_even && rows < fewest * threads) {
    return blocks;
  }
  int64_t shared = FLOE_MIN(floe_divide_up(blocks, threads) * threads, rows / 6);
  return FLOE_MAX(shared, blocks);
}

// Where row `k` of a panel lies in the weights as they were given.
static const void *find_weights(const floe_gemm_job *product, int64_t batch,
                                const floe_panel *panel, int64_t k) {
  if (product->packed) {
    return product->packed->data + panel->offset + k * panel->stride;
  }
  int64_t offset = product->transpose_b ? panel->column * product->b_stride + k
                                        : k * product->b_stride + panel->column;
  return floe_skip_floats(product->b, product->offsets[batch].b + offset);
}

// Points `piece` at the weights that its block needs after row `k` of panel `index`.
static void look_ahead(const plan *self, const block *rows, int64_t index, int64_t k,
                       floe_panel_product *piece) {
  const floe_gemm_job *product = self->product;
  if (self->reads_in_place || (product->transpose_b && !product->packed)) {
    return;
  }
  int64_t next_k = k + piece->segments * piece->length;
  if (index + 1 < rows->end_panel) {
    index++;
  } else if (next_k < product->layout.depth) {
    index = rows->first_panel;
    k = next_k;
  } else {
    index = index + 1 < self->panels ? index + 1 : 0;
    k = 0;
  }
  floe_panel next = floe_panel_at(&product->layout, index);
  piece->next = find_weights(product, rows->batch, &next, k);
  piece->next_stride = product->packed ? next.stride : product->b_stride;
}

static void supply_weights(const plan *self, const block *rows, const floe_panel *panel, int64_t k,
                           floe_panel_product *piece) {
  const floe_gemm_job *product = self->product;
  floe_isa isa = product->layout.isa;
  piece->b = find_weights(product, rows->batch, panel, k);
  piece->b_stride = panel->stride;
  if (self->reads_in_place && panel->columns == panel->stride) {
    piece->b_stride = product->b_stride;
  } else if (!product->packed) {
    floe_panel_copy *fill = product->transpose_b ? FLOE_PICK_TUNED(isa, floe_panel_fill_transposed)
                                                 : FLOE_PICK_TUNED(isa, floe_panel_fill);
    fill(rows->panel, panel->stride, piece->b, product->b_stride, piece->segments * piece->length,
         panel->columns);
    piece->b = rows->panel;
  }
}

// The first stretch adds the bias and the residual, later ones add to the output, and the last
// activates.
static void multiply_stretch(const plan *self, const block *rows, int64_t segment, int64_t start) {
  const floe_gemm_job *product = self->product;
  floe_panel_product piece;
  piece.rows = rows->count;
  piece.segments = FLOE_MIN(self->stretch_segments, product->segments - segment);
  piece.length = FLOE_MIN(self->stretch_length, product->length - start);
  piece.a = rows->table + segment * piece.rows;
  piece.c_stride = product->c_stride;
  piece.next = NULL;
  int64_t k = segment * product->length + start;
  int64_t origin = product->offsets[rows->batch].c + rows->first_row * product->c_stride;
  for (int64_t index = rows->first_panel; index < rows->end_panel; index++) {
    floe_panel panel = floe_panel_at(&product->layout, index);
    piece.columns = panel.columns;
    piece.a_offset = panel.group * product->length + start;
    piece.c = product->c + origin + panel.column;
    piece.epilogue = floe_epilogue_at(product->epilogue, panel.column, origin + panel.column);
    if (k > 0) {
      piece.epilogue.bias = NULL;
      piece.epilogue.residual = piece.c;
    }
    if (k + piece.segments * piece.length < product->layout.depth) {
      piece.epilogue.activation = FLOE_ACTIVATION_NONE;
    }
    supply_weights(self, rows, &panel, k, &piece);
    look_ahead(self, rows, index, k, &piece);
    FLOE_PICK_TUNED(product->layout.isa, floe_panel_multiply)(&piece);
  }
}

static block *block_of(const plan *self, int worker) {
  return (block *)(self->scratch + worker * self->worker_floats);
}

static void open_block(const plan *self, block *rows, int64_t index) {
  const floe_gemm_job *product = self->product;
  rows->index = rows->batch = index;
  rows->first_row = 0;
  rows->count = product->rows;
  if (self->blocks > 1) {
    int64_t height = product->rows / self->blocks;
    int64_t higher = product->rows % self->blocks;
    int64_t place = index % self->blocks;
    rows->batch = index / self->blocks;
    rows->first_row = place * height + FLOE_MIN(place, higher);
    rows->count = height + (place < higher);
  }
  rows->panel = (float *)rows + BLOCK_FLOATS;
  float *patches = rows->panel + self->panel_floats;
  rows->table = (const float **)(patches + self->patch_floats);
  product->locate(product, rows->batch, rows->first_row, rows->count, rows->table, patches);
}

static void multiply_cells(void *argument, int64_t begin, int64_t end, int worker) {
  const plan *self = argument;
  const floe_gemm_job *product = self->product;
  block *rows = block_of(self, worker);
  for (int64_t index = begin ? begin / self->panels : 0; index * self->panels < end; index++) {
    if (rows->index != index) {
      open_block(self, rows, index);
    }
    rows->first_panel = FLOE_MAX(begin - index * self->panels, 0);
    rows->end_panel = FLOE_MIN(end - index * self->panels, self->panels);
    for (int64_t segment = 0; segment < product->segments; segment += self->stretch_segments) {
      int64_t start = 0;
      do {
        multiply_stretch(self, rows, segment, start);
        start += self->stretch_length;
      } while (start < product->length);
    }
  }
}

// The size of the fewest equal parts of at most `most`.
static int64_t even_part(int64_t size, int64_t most) {
  return size <= most ? size : floe_divide_up(size, floe_divide_up(size, most));
}

static void plan_depth(plan *self) {
  const floe_gemm_job *product = self->product;
  const floe_panels *layout = &product->layout;
  int64_t weights = layout->depth * layout->groups * layout->columns;
  self->reads_in_place = !product->packed && !product->transpose_b &&
                         (product->rows <= FEW_ROWS || weights <= SMALL_WEIGHTS);
  int64_t most = FLOE_LONGEST_SUM;
  if (self->reads_in_place && weights > 32 * SMALL_WEIGHTS && self->panels > 1) {
    most = STREAMS;
  }
  self->stretch_length = even_part(product->length, most);
  self->stretch_segments = 1;
  if (product->segments > 1 && product->length < most) {
    self->stretch_segments = even_part(product->segments, most / FLOE_MAX(product->length, 1));
  }
  self->panel_floats = product->packed ? 0
                                       : self->stretch_segments * self->stretch_length *
                                             floe_panel_width(layout->isa);
}

// Returns the most rows that a block may have.
static int64_t plan_scratch(plan *self) {
  const floe_gemm_job *product = self->product;
  int64_t patch = product->needs_patches ? product->layout.depth : 0;
  int64_t table = 2 * product->segments; // A pointer takes the room of two floats.
  int64_t row_size = (patch + table) * (int64_t)sizeof(float);
  int64_t most = BLOCK_ROWS;
  if (most * row_size > BLOCK_BYTES) {
    most = FLOE_MAX(BLOCK_BYTES / row_size, BLOCK_ROWS / 4);
  }
  int64_t height = FLOE_MIN(product->rows, most);
  self->patch_floats = floe_whole_vectors(FLOE_ISA_AVX512, height * patch);
  self->worker_floats = 2 * BLOCK_FLOATS + self->panel_floats + self->patch_floats +
                        floe_whole_vectors(FLOE_ISA_AVX512, height * table);
  return most;
}

floe_status floe_gemm_job_run(const floe_machine *machine, const floe_gemm_job *product) {
  const floe_panels *layout = &product->layout;
  plan self;
  self.product = product;
  self.panels = layout->groups * floe_panels_per_group(layout);
  plan_depth(&self);
  int64_t most = plan_scratch(&self);
  // A single row waits for its weights about as long as two take, and storing counts too.
  int threads = floe_useful_threads(
      machine, (double)product->batches * (double)FLOE_MAX(product->rows, 2) *
                   (double)(layout->depth + 8) *
                   (double)(layout->groups * floe_whole_vectors(layout->isa, layout->columns)));
  bool splits_batch = product->batches >= 4 * threads || product->batches % threads == 0;
  self.blocks = floe_count_blocks(layout, product->rows, product->packed ? OWN_ROWS : most, most,
                                  splits_batch ? 1 : threads);
  int workers = threads > 1 ? floe_threads_count(machine->threads) : 1;
  FLOE_TRY(FLOE_RESERVE(machine->scratch, self.scratch, workers * self.worker_floats));
  for (int worker = 0; worker < workers; worker++) {
    block_of(&self, worker)->index = -1;
  }
  int64_t cells = product->batches * self.blocks * self.panels;
  if (threads > 1) {
    floe_parallel(machine->threads, cells, threads < workers ? cells / threads : 1, multiply_cells,
                  &self);
  } else {
    multiply_cells(&self, 0, cells, 0);
  }
  return FLOE_OK;
}
