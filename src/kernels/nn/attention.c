// A thread packs the keys and the values of one head into panels. It then takes a block of queries
// at a time through the first product, the masks, the softmax and the second product. So the matrix
// of all scores, which grows with the square of the sequence's length, never exists.

#include "kernels/nn/attention.h"

#include "kernels/gemm/driver.h"
#include "kernels/math/softmax.h"

#define BLOCK_QUERIES 48

typedef struct {
  const floe_attention *attention;
  floe_isa isa;
  floe_panels keys;
  floe_panels values;
  int64_t blocks; // Per head.
  float scales[FLOE_WIDEST_PANEL];
  // Each worker's scratch holds the keys, the values and the scores.
  float *scratch;
  int64_t key_floats;
  int64_t value_floats;
  int64_t score_stride;
  int64_t worker_floats;
  int64_t *held; // Per worker: one more than the head whose panels it holds.
} plan;

// Some queries of one head, which is counted over the whole batch.
typedef struct {
  int64_t head;
  int64_t first;
  int64_t count;
  float *scores;
} block;

static int64_t stride_of(const plan *self, int operand, int axis) {
  return self->attention->operands[operand].strides[axis];
}

static void *find_row(const plan *self, int operand, int64_t head, int64_t row) {
  int64_t heads = self->attention->heads;
  int64_t offset = head / heads * stride_of(self, operand, FLOE_ATTENTION_BATCH) +
                   head % heads * stride_of(self, operand, FLOE_ATTENTION_HEAD) +
                   row * stride_of(self, operand, FLOE_ATTENTION_ROW);
  int64_t size = operand == FLOE_ATTENTION_KEEP ? 1 : sizeof(float);
  return (char *)self->attention->operands[operand].data + offset * size;
}

static void fill_panels(const plan *self, int64_t head, float *keys, float *values) {
  int64_t key_stride = stride_of(self, FLOE_ATTENTION_KEY, FLOE_ATTENTION_ROW);
  int64_t depth_stride = stride_of(self, FLOE_ATTENTION_KEY, FLOE_ATTENTION_COLUMN);
  floe_panel_copy *fill = self->keys.kernels->fill;
  floe_panel_copy *fill_keys = depth_stride > 1 ? fill : self->keys.kernels->fill_transposed;
  for (int64_t i = 0; i < floe_panels_per_group(&self->keys); i++) {
    floe_panel panel = floe_panel_at(&self->keys, i);
    fill_keys(keys + panel.offset, panel.stride,
              find_row(self, FLOE_ATTENTION_KEY, head, panel.column),
              depth_stride > 1 ? depth_stride : key_stride, self->keys.depth, panel.columns);
  }
  const float *first = find_row(self, FLOE_ATTENTION_VALUE, head, 0);
  for (int64_t i = 0; i < floe_panels_per_group(&self->values); i++) {
    floe_panel panel = floe_panel_at(&self->values, i);
    fill(values + panel.offset, panel.stride, first + panel.column,
         stride_of(self, FLOE_ATTENTION_VALUE, FLOE_ATTENTION_ROW), self->values.depth,
         panel.columns);
  }
}

// `piece` has its rows, its result and its scale.
static void multiply(const floe_panels *layout, const float *panels, const float *a,
                     int64_t a_stride, floe_panel_product piece) {
  const void *rows[BLOCK_QUERIES];
  for (int64_t i = 0; i < piece.rows; i++) {
    rows[i] = a + i * a_stride;
  }
  float *c = piece.c;
  piece.a = rows;
  piece.segments = 1;
  for (int64_t i = 0; i < floe_panels_per_group(layout); i++) {
    floe_panel panel = floe_panel_at(layout, i);
    piece.columns = panel.columns;
    piece.b_stride = panel.stride;
    piece.c = c + panel.column;
    int64_t k = 0;
    do {
      piece.a_offset = k;
      piece.length = FLOE_MIN(layout->depth - k, FLOE_LONGEST_SUM);
      piece.b = panels + panel.offset + k * panel.stride;
      piece.adds_to_c = k > 0;
      layout->kernels->multiply(&piece);
      k += FLOE_LONGEST_SUM;
    } while (k < layout->depth);
  }
}

static void mask(const plan *self, const block *rows, int operand) {
  const floe_attention *attention = self->attention;
  for (int64_t i = 0; attention->operands[operand].data && i < rows->count; i++) {
    FLOE_PICK_TUNED(self->isa, floe_mask_scores)
    (rows->scores + i * self->score_stride, attention->keys, operand,
     find_row(self, operand, rows->head, rows->first + i),
     stride_of(self, operand, FLOE_ATTENTION_COLUMN), attention->filler);
  }
}

static void attend(const plan *self, const block *rows, const float *keys, const float *values) {
  multiply(&self->keys, keys, find_row(self, FLOE_ATTENTION_QUERY, rows->head, rows->first),
           stride_of(self, FLOE_ATTENTION_QUERY, FLOE_ATTENTION_ROW),
           (floe_panel_product){.rows = rows->count,
                                .c = rows->scores,
                                .c_stride = self->score_stride,
                                .epilogue.scale = self->scales});
  mask(self, rows, FLOE_ATTENTION_BIAS);
  mask(self, rows, FLOE_ATTENTION_KEEP);
  for (int64_t i = 0; i < rows->count; i++) {
    float *row = rows->scores + i * self->score_stride;
    FLOE_PICK_TUNED(self->isa, floe_softmax_rows)(row, row, 1, self->attention->keys, false);
  }
  mask(self, rows, FLOE_ATTENTION_FACTOR);
  multiply(
      &self->values, values, rows->scores, self->score_stride,
      (floe_panel_product){.rows = rows->count,
                           .c = find_row(self, FLOE_ATTENTION_OUTPUT, rows->head, rows->first),
                           .c_stride = stride_of(self, FLOE_ATTENTION_OUTPUT, FLOE_ATTENTION_ROW)});
}

static void attend_blocks(void *argument, int64_t begin, int64_t end, int worker) {
  const plan *self = argument;
  float *keys = self->scratch + worker * self->worker_floats;
  float *values = keys + self->key_floats;
  int64_t queries = self->attention->queries;
  for (int64_t index = begin; index < end; index++) {
    block rows = {index / self->blocks, index % self->blocks * BLOCK_QUERIES,
                  .scores = values + self->value_floats};
    rows.count = FLOE_MIN(queries - rows.first, BLOCK_QUERIES);
    if (self->held[worker] != rows.head + 1) {
      self->held[worker] = rows.head + 1;
      fill_panels(self, rows.head, keys, values);
    }
    attend(self, &rows, keys, values);
  }
}

floe_status floe_attention_run(const floe_machine *machine, const floe_attention *attention) {
  floe_isa isa = machine->isa;
  const floe_gemm_kernels *kernels = floe_gemm_kernels_for(isa, FLOE_FLOAT32);
  int64_t keys = floe_whole_vectors(kernels, attention->keys);
  plan self = {attention,
               isa,
               {kernels, attention->depth, 1, attention->keys},
               {kernels, attention->keys, 1, attention->width},
               floe_divide_up(attention->queries, BLOCK_QUERIES),
               .key_floats = floe_dim_multiply(keys, attention->depth),
               .value_floats =
                   floe_dim_multiply(keys, floe_whole_vectors(kernels, attention->width)),
               // Rows that are a page apart would share cache sets.
               .score_stride = keys % 256 ? keys : keys + 16};
  for (int i = 0; i < FLOE_WIDEST_PANEL; i++) {
    self.scales[i] = attention->scale;
  }
  self.worker_floats = floe_dim_add(floe_dim_add(self.key_floats, self.value_floats),
                                    floe_dim_multiply(BLOCK_QUERIES, self.score_stride));
  int64_t heads = attention->batch * attention->heads;
  int threads = floe_useful_threads(machine, (double)(heads * attention->queries) * (double)keys *
                                                 (double)(attention->depth + attention->width));
  int workers = threads > 1 ? floe_threads_count(machine->threads) : 1;
  FLOE_TRY(FLOE_NEW(machine->scratch, self.held, workers));
  FLOE_TRY(
      FLOE_RESERVE(machine->scratch, self.scratch, floe_dim_multiply(workers, self.worker_floats)));
  floe_parallel(threads > 1 ? machine->threads : NULL, heads * self.blocks, 1, attend_blocks,
                &self);
  return FLOE_OK;
}
