#include "kernels/gemm/driver.h"

#include <assert.h>

#include "base/memory.h"
#include "kernels/math/copy.h"

// A block of `a` with this many rows stays in the L2 cache, beside two stretches of a panel.
#define BLOCK_ROWS 192
// With fewer rows than this each, threads share the rows and split the weights.
#define OWN_ROWS 72
// Up to this many rows, or elements in `b`, copying it into panels costs more than it saves.
#define FEW_ROWS 12
#define SMALL_WEIGHTS 4096
// Rows of a large matrix that can be read side by side while the processor still sees each as a
// stream to fetch ahead.
#define STREAMS 32
// With this many panels each, one more or less for a thread hardly matters.
#define MANY_PANELS 6
// A block with fewer rows than this cannot keep the multipliers busy.
#define TILE_ROWS 6
// The most scratch memory for the patches and the table of one block.
#define BLOCK_BYTES (2 << 20)
#define MULTIPLICATIONS_PER_THREAD 196608
// What adding up the lanes of a vector costs, in multiply-adds.
#define LANE_SUM_COST 8

typedef struct {
  const floe_gemm_job *job;
  int64_t blocks; // Per batch.
  int64_t panels;
  int64_t result_size;
  // The depth is cut into stretches: several whole segments, or part of one.
  int64_t stretch_segments;
  int64_t stretch_length;
  bool reads_in_place; // An unpacked `b` is not copied into panels.
  // Each worker's scratch holds a `block`, a panel, the patches and the table, in that order.
  char *scratch;
  int64_t panel_bytes;
  int64_t patch_bytes;
  int64_t worker_bytes;
} plan;

// The block that a worker is multiplying. Its next cells may be of the same block, so this is kept.
typedef struct {
  int64_t index; // Over all batches, or -1.
  int64_t batch;
  int64_t first_row;
  int64_t count;
  const void **table; // As a floe_row_locator fills it.
  void *panel;        // Room for a stretch of an unpacked `b`.
  int64_t first_panel;
  int64_t end_panel;
} block;

static int64_t whole_cache_lines(int64_t bytes) {
  return floe_divide_up(bytes, FLOE_ALIGNMENT) * FLOE_ALIGNMENT;
}

int floe_useful_threads(const floe_machine *machine, double multiplications) {
  // Narrower vectors take longer over the same work.
  double worth = multiplications * (1.0 / MULTIPLICATIONS_PER_THREAD) *
                 (16.0 / (double)floe_isa_lanes(machine->isa));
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
  bool are_panels_alike = layout->columns % layout->kernels->panel_width == 0;
  bool panels_share_evenly =
      panels >= MANY_PANELS * threads || (are_panels_alike && panels % threads == 0);
  if (panels_share_evenly && rows < fewest * threads) {
    return blocks;
  }
  int64_t shared = FLOE_MIN(floe_divide_up(blocks, threads) * threads, rows / TILE_ROWS);
  return FLOE_MAX(shared, blocks);
}

// Where row `k` of a panel lies in the weights as they were given.
static const void *find_weights(const floe_gemm_job *job, int64_t batch, const floe_panel *panel,
                                int64_t k) {
  if (job->packed) {
    return floe_skip_operands(job->layout.kernels, job->packed->data,
                              panel->offset + k * panel->stride);
  }
  int64_t offset =
      job->transpose_b ? panel->column * job->b_stride + k : k * job->b_stride + panel->column;
  return floe_skip_operands(job->layout.kernels, job->b, job->offsets[batch].b + offset);
}

// Points `piece` at the weights that its block needs after row `k` of panel `index`.
static void look_ahead(const plan *self, const block *rows, int64_t index, int64_t k,
                       floe_panel_product *piece) {
  const floe_gemm_job *job = self->job;
  if (self->reads_in_place || (job->transpose_b && !job->packed)) {
    return;
  }
  int64_t next_k = k + piece->segments * piece->length;
  if (index + 1 < rows->end_panel) {
    index++;
  } else if (next_k < job->layout.depth) {
    index = rows->first_panel;
    k = next_k;
  } else {
    index = index + 1 < self->panels ? index + 1 : 0;
    k = 0;
  }
  floe_panel next = floe_panel_at(&job->layout, index);
  piece->next = find_weights(job, rows->batch, &next, k);
  piece->next_stride = job->packed ? next.stride : job->b_stride;
}

// Points `piece` at the stretch of `panel` that starts at row `k`, after copying it if need be.
static void supply_weights(const plan *self, const block *rows, const floe_panel *panel, int64_t k,
                           floe_panel_product *piece) {
  const floe_gemm_job *job = self->job;
  const floe_gemm_kernels *kernels = job->layout.kernels;
  piece->b = find_weights(job, rows->batch, panel, k);
  piece->b_stride = panel->stride;
  if (self->reads_in_place && panel->columns == panel->stride) {
    piece->b_stride = job->b_stride;
  } else if (!job->packed) {
    floe_panel_copy *fill = job->transpose_b ? kernels->fill_transposed : kernels->fill;
    fill(rows->panel, panel->stride, piece->b, job->b_stride, piece->segments * piece->length,
         panel->columns);
    piece->b = rows->panel;
  }
}

// Multiplies one stretch of the block by each of its panels. The epilogue is spread over the
// stretches: the first adds the bias and the residual, and only the last applies the activation.
static void multiply_stretch(const plan *self, const block *rows, int64_t segment, int64_t start) {
  const floe_gemm_job *job = self->job;
  floe_panel_product piece;
  piece.rows = rows->count;
  piece.segments = FLOE_MIN(self->stretch_segments, job->segments - segment);
  piece.length = FLOE_MIN(self->stretch_length, job->length - start);
  piece.a = rows->table + segment * piece.rows;
  piece.c_stride = job->c_stride;
  piece.next = NULL;
  int64_t k = segment * job->length + start;
  piece.adds_to_c = k > 0;
  int64_t origin = job->offsets[rows->batch].c + rows->first_row * job->c_stride;
  for (int64_t index = rows->first_panel; index < rows->end_panel; index++) {
    floe_panel panel = floe_panel_at(&job->layout, index);
    piece.columns = panel.columns;
    piece.a_offset = panel.group * job->length + start;
    piece.c = (char *)job->c + (origin + panel.column) * self->result_size;
    piece.epilogue = floe_epilogue_at(job->epilogue, panel.column, origin + panel.column);
    if (k > 0) {
      piece.epilogue.bias = NULL;
    }
    if (k + piece.segments * piece.length < job->layout.depth) {
      piece.epilogue.activation = FLOE_ACTIVATION_NONE;
    }
    if (job->dequantization) {
      piece.dequantization = *job->dequantization;
      piece.dequantization.column_scales += panel.column;
      piece.dequantization.column_sums += panel.column;
      piece.dequantization.formats += piece.dequantization.is_by_row ? rows->first_row : 0;
    }
    supply_weights(self, rows, &panel, k, &piece);
    look_ahead(self, rows, index, k, &piece);
    job->layout.kernels->multiply(&piece);
  }
}

static block *block_of(const plan *self, int worker) {
  return (block *)(self->scratch + worker * self->worker_bytes);
}

static void open_block(const plan *self, block *rows, int64_t index) {
  const floe_gemm_job *job = self->job;
  rows->index = rows->batch = index;
  rows->first_row = 0;
  rows->count = job->rows;
  if (self->blocks > 1) {
    int64_t height = job->rows / self->blocks;
    int64_t higher = job->rows % self->blocks;
    int64_t place = index % self->blocks;
    rows->batch = index / self->blocks;
    rows->first_row = place * height + FLOE_MIN(place, higher);
    rows->count = height + (place < higher);
  }
  rows->panel = (char *)rows + whole_cache_lines(sizeof *rows);
  char *patches = (char *)rows->panel + self->panel_bytes;
  rows->table = (const void **)(patches + self->patch_bytes);
  job->locate(job, rows->batch, rows->first_row, rows->count, rows->table, patches);
}

static void multiply_cells(void *argument, int64_t begin, int64_t end, int worker) {
  const plan *self = argument;
  const floe_gemm_job *job = self->job;
  block *rows = block_of(self, worker);
  for (int64_t index = begin ? begin / self->panels : 0; index * self->panels < end; index++) {
    if (rows->index != index) {
      open_block(self, rows, index);
    }
    rows->first_panel = FLOE_MAX(begin - index * self->panels, 0);
    rows->end_panel = FLOE_MIN(end - index * self->panels, self->panels);
    for (int64_t segment = 0; segment < job->segments; segment += self->stretch_segments) {
      int64_t start = 0;
      do {
        multiply_stretch(self, rows, segment, start);
        start += self->stretch_length;
      } while (start < job->length);
    }
  }
}

// The size of the fewest equal parts of at most `most`.
static int64_t even_part(int64_t size, int64_t most) {
  return size <= most ? size : floe_divide_up(size, floe_divide_up(size, most));
}

static void plan_depth(plan *self) {
  const floe_gemm_job *job = self->job;
  const floe_panels *layout = &job->layout;
  int64_t weights = layout->depth * layout->groups * layout->columns;
  self->reads_in_place =
      !job->packed && !job->transpose_b && (job->rows <= FEW_ROWS || weights <= SMALL_WEIGHTS);
  int64_t operand_size = layout->kernels->operand_size;
  int64_t most = operand_size > 4 ? FLOE_LONGEST_SUM / 2 : FLOE_LONGEST_SUM;
  if (self->reads_in_place && weights > 32 * SMALL_WEIGHTS && self->panels > 1) {
    most = STREAMS;
  } else if (layout->kernels->precision) {
    most = layout->depth;
  }
  self->stretch_length = even_part(job->length, most);
  self->stretch_segments = 1;
  if (job->segments > 1 && job->length < most) {
    self->stretch_segments = even_part(job->segments, most / FLOE_MAX(job->length, 1));
  }
  int64_t stretch = self->stretch_segments * self->stretch_length;
  self->panel_bytes =
      job->packed ? 0 : whole_cache_lines(stretch * layout->kernels->panel_width * operand_size);
}

// Returns the most rows that a block may have.
static int64_t plan_scratch(plan *self) {
  const floe_gemm_job *job = self->job;
  int64_t patch = job->needs_patches ? job->layout.depth * job->layout.kernels->operand_size : 0;
  int64_t table = job->segments * (int64_t)sizeof(void *);
  int64_t row_size = patch + table;
  int64_t most = BLOCK_ROWS;
  if (most * row_size > BLOCK_BYTES) {
    most = FLOE_MAX(BLOCK_BYTES / row_size, BLOCK_ROWS / 4);
  }
  int64_t height = FLOE_MIN(job->rows, most);
  self->patch_bytes = whole_cache_lines(height * patch);
  // Spare lines keep the workers out of each other's way.
  self->worker_bytes = whole_cache_lines(sizeof(block)) + self->panel_bytes + self->patch_bytes +
                       whole_cache_lines(height * table) + 2 * FLOE_ALIGNMENT;
  return most;
}

static floe_status run_job(const floe_machine *machine, const floe_gemm_job *job) {
  const floe_panels *layout = &job->layout;
  plan self;
  self.job = job;
  self.panels = layout->groups * floe_panels_per_group(layout);
  self.result_size = layout->kernels->precision ? floe_format_size(job->epilogue->output_format)
                                                : layout->kernels->result_size;
  plan_depth(&self);
  int64_t most = plan_scratch(&self);
  // A single row waits for its weights about as long as two take, and storing counts too.
  int threads = floe_useful_threads(
      machine, (double)job->batches * (double)FLOE_MAX(job->rows, 2) * (double)(layout->depth + 8) *
                   (double)(layout->groups * floe_whole_vectors(layout->kernels, layout->columns)));
  bool splits_batch = job->batches >= 4 * threads || job->batches % threads == 0;
  self.blocks = floe_count_blocks(layout, job->rows, job->packed ? OWN_ROWS : most, most,
                                  splits_batch ? 1 : threads);
  int workers = threads > 1 ? floe_threads_count(machine->threads) : 1;
  FLOE_TRY(FLOE_RESERVE(machine->scratch, self.scratch, workers * self.worker_bytes));
  for (int worker = 0; worker < workers; worker++) {
    block_of(&self, worker)->index = -1;
  }
  int64_t cells = job->batches * self.blocks * self.panels;
  if (threads > 1) {
    floe_parallel(machine->threads, cells, threads < workers ? cells / threads : 1, multiply_cells,
                  &self);
  } else {
    multiply_cells(&self, 0, cells, 0);
  }
  return FLOE_OK;
}

// The usual microkernel takes one multiply-add for each step of the depth, however few columns
// there are. The thin one takes one for each column and each vector of steps.
static bool thin_kernels_pay(floe_isa isa, const floe_gemm_job *job) {
  const floe_panels *layout = &job->layout;
  if (layout->kernels != floe_gemm_kernels_for(isa, FLOE_FLOAT32) || layout->groups > 1 ||
      job->batches > 1 || layout->columns > layout->kernels->lanes / 2) {
    return false;
  }
  int64_t vectors = job->segments * floe_divide_up(job->length, layout->kernels->lanes);
  return 3 * layout->columns * (vectors + LANE_SUM_COST) <= 2 * layout->depth;
}

static floe_status run_thin_job(const floe_machine *machine, const floe_gemm_job *job) {
  floe_gemm_job thin = *job;
  thin.layout.kernels = FLOE_PICK_TUNED(machine->isa, floe_thin_kernels);
  if (job->transpose_b && !job->packed) {
    return run_job(machine, &thin);
  }
  const floe_panels *layout = &job->layout;
  floe_panel panel = floe_panel_at(layout, 0);
  float *columns;
  FLOE_TRY(FLOE_RESERVE(machine->scratch, columns, layout->columns * layout->depth));
  floe_walk walk;
  floe_walk_start(&walk, sizeof(float));
  floe_walk_add(&walk, layout->columns, layout->depth, 1);
  floe_walk_add(&walk, layout->depth, 1, job->packed ? panel.stride : job->b_stride);
  floe_walk_copy(machine, &walk, columns, find_weights(job, 0, &panel, 0));
  thin.offsets = &(floe_gemm_offsets){job->offsets->a, 0, job->offsets->c};
  thin.b = columns;
  thin.b_stride = layout->depth;
  thin.transpose_b = true;
  thin.packed = NULL;
  return run_job(machine, &thin);
}

floe_status floe_gemm_job_run(const floe_machine *machine, const floe_gemm_job *job) {
  assert(job->batches > 0 && job->rows > 0 && job->segments > 0 && job->layout.columns > 0);
  return thin_kernels_pay(machine->isa, job) ? run_thin_job(machine, job) : run_job(machine, job);
}
