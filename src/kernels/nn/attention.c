// A thread packs the keys and the values of one head into panels. It then takes a block of queries
// at a time through the first product, the masks, the softmax and the second product. So the matrix
// of all scores, which grows with the square of the sequence's length, never exists.
//
// With very few queries, as in decoding, packing would cost more than the products. The keys and
// the values are then read where they lie.

#include "kernels/nn/attention.h"

#include <assert.h>

#include "base/memory.h"
#include "kernels/gemm/driver.h"
#include "kernels/gemm/narrow.h"
#include "kernels/math/softmax.h"

#define BLOCK_QUERIES 48
#define FEW_QUERIES 3

static const floe_format bfloat16 = {FLOE_PRECISION_BFLOAT16};

typedef struct {
  const floe_attention *attention;
  floe_isa isa;
  bool is_narrow; // The products take bfloat16, and the layouts count words (see narrow.h).
  bool reads_keys_in_place;
  bool reads_values_in_place;
  floe_panels keys;
  floe_panels values;
  int64_t blocks; // Per head.
  float scales[FLOE_WIDEST_PANEL];
  // Each worker's scratch holds the keys, the values, the scores, and rows rounded to bfloat16.
  float *scratch;
  int64_t key_floats;
  int64_t value_floats;
  int64_t score_stride;
  int64_t worker_floats;
  int64_t *held; // Per worker: one more than the head whose panels it holds.
} plan;

// Some queries of one head, which is counted over the whole batch, and a worker's memory for them.
typedef struct {
  int64_t head;
  int64_t first;
  int64_t count;
  float *keys;
  float *values;
  float *scores;
  float *rounded;
} block;

static int64_t stride_of(const plan *self, int operand, int axis) {
  return self->attention->operands[operand].strides[axis];
}

static int64_t element_size(const floe_attention *attention, int operand) {
  if (operand <= FLOE_ATTENTION_OUTPUT) {
    return floe_format_size(operand == FLOE_ATTENTION_OUTPUT ? attention->output_format
                                                             : attention->input_format);
  }
  return operand == FLOE_ATTENTION_KEEP ? sizeof(bool) : sizeof(float);
}

static char *find_element(const plan *self, int operand, int64_t head, int64_t row,
                          int64_t column) {
  int64_t heads = self->attention->heads;
  int64_t offset = head / heads * stride_of(self, operand, FLOE_ATTENTION_BATCH) +
                   head % heads * stride_of(self, operand, FLOE_ATTENTION_HEAD) +
                   row * stride_of(self, operand, FLOE_ATTENTION_ROW) + column;
  return (char *)self->attention->operands[operand].data +
         offset * element_size(self->attention, operand);
}

// The rows of a left operand, in floats or in words.
typedef struct {
  const float *data;
  int64_t stride;
} matrix;

// The rows as the products take them: where they lie, or else rounded to bfloat16 in `room`.
static matrix as_operand(const plan *self, floe_conversion rows, float *room) {
  if (!self->is_narrow) {
    return (matrix){rows.source, rows.source_stride};
  }
  if (rows.from.precision == FLOE_PRECISION_BFLOAT16 && rows.columns % 2 == 0 &&
      rows.source_stride % 2 == 0) {
    return (matrix){rows.source, rows.source_stride / 2};
  }
  rows.target = room;
  rows.to = bfloat16;
  rows.padding = rows.columns % 2;
  rows.target_stride = rows.columns + rows.padding;
  FLOE_PICK_TUNED(self->isa, floe_convert_rows)(&rows, self->isa, 0, rows.rows);
  return (matrix){room, rows.target_stride / 2};
}

static floe_conversion input_rows(const plan *self, int operand, int64_t head, int64_t first,
                                  int64_t count) {
  return (floe_conversion){
      count, self->attention->depth, find_element(self, operand, head, first, 0),
      stride_of(self, operand, FLOE_ATTENTION_ROW), self->attention->input_format};
}

// From a matrix whose `depth` rows are dense.
static void fill_panel(const plan *self, float *panels, const floe_panel *panel, const void *source,
                       int64_t stride, int64_t depth) {
  if (self->is_narrow) {
    FLOE_PICK_TUNED(self->isa, floe_pair_rows)
    (panels + panel->offset, panel->stride, self->attention->input_format, source, stride, depth,
     panel->columns);
  } else {
    FLOE_PICK_TUNED(self->isa, floe_panel_fill)
    (panels + panel->offset, panel->stride, source, stride, depth, panel->columns);
  }
}

static void fill_keys(const plan *self, const block *rows) {
  int64_t depth_stride = stride_of(self, FLOE_ATTENTION_KEY, FLOE_ATTENTION_COLUMN);
  for (int64_t i = 0; i < floe_panels_per_group(&self->keys); i++) {
    floe_panel panel = floe_panel_at(&self->keys, i);
    floe_conversion keys =
        input_rows(self, FLOE_ATTENTION_KEY, rows->head, panel.column, panel.columns);
    if (depth_stride > 1) {
      fill_panel(self, rows->keys, &panel, keys.source, depth_stride, keys.columns);
      continue;
    }
    matrix source = as_operand(self, keys, rows->rounded);
    FLOE_PICK_TUNED(self->isa, floe_panel_fill_transposed)
    (rows->keys + panel.offset, panel.stride, source.data, source.stride, self->keys.depth,
     panel.columns);
  }
}

static void fill_values(const plan *self, const block *rows) {
  for (int64_t i = 0; i < floe_panels_per_group(&self->values); i++) {
    floe_panel panel = floe_panel_at(&self->values, i);
    fill_panel(self, rows->values, &panel,
               find_element(self, FLOE_ATTENTION_VALUE, rows->head, 0, panel.column),
               stride_of(self, FLOE_ATTENTION_VALUE, FLOE_ATTENTION_ROW), self->attention->keys);
  }
}

// `piece` has its rows, its result and its epilogue. If it also has a `b_stride`, then `b` is a
// plain matrix, and otherwise it is in panels.
static void multiply(const floe_panels *layout, const float *b, matrix a,
                     floe_panel_product piece) {
  const void *rows[BLOCK_QUERIES];
  for (int64_t i = 0; i < piece.rows; i++) {
    rows[i] = a.data + i * a.stride;
  }
  char *c = piece.c;
  bool is_packed = !piece.b_stride;
  int64_t stretch = layout->kernels->precision ? layout->depth : FLOE_LONGEST_SUM;
  piece.a = rows;
  piece.segments = 1;
  for (int64_t i = 0; i < floe_panels_per_group(layout); i++) {
    floe_panel panel = floe_panel_at(layout, i);
    piece.columns = panel.columns;
    piece.b_stride = is_packed ? panel.stride : piece.b_stride;
    piece.c = c + panel.column * floe_format_size(piece.epilogue.output_format);
    int64_t k = 0;
    do {
      piece.a_offset = k;
      piece.length = FLOE_MIN(layout->depth - k, stretch);
      piece.b = b + (is_packed ? panel.offset : panel.column) + k * piece.b_stride;
      piece.adds_to_c = k > 0;
      layout->kernels->multiply(&piece);
      k += stretch;
    } while (k < layout->depth);
  }
}

static void score_in_place(const plan *self, const block *rows) {
  const floe_attention *attention = self->attention;
  for (int64_t i = 0; i < rows->count; i++) {
    float *scores = rows->scores + i * self->score_stride;
    FLOE_PICK_TUNED(self->isa, floe_dot_rows)
    (scores, find_element(self, FLOE_ATTENTION_QUERY, rows->head, rows->first + i, 0),
     find_element(self, FLOE_ATTENTION_KEY, rows->head, 0, 0),
     stride_of(self, FLOE_ATTENTION_KEY, FLOE_ATTENTION_ROW), attention->keys, attention->depth);
    FLOE_PICK_TUNED(self->isa, floe_mask_scores)
    (scores, attention->keys, FLOE_ATTENTION_FACTOR, &attention->scale, 0, 0);
  }
}

static void score(const plan *self, const block *rows) {
  floe_conversion queries =
      input_rows(self, FLOE_ATTENTION_QUERY, rows->head, rows->first, rows->count);
  multiply(&self->keys, rows->keys, as_operand(self, queries, rows->rounded),
           (floe_panel_product){.rows = rows->count,
                                .c = rows->scores,
                                .c_stride = self->score_stride,
                                .epilogue.scale = self->scales});
}

static void mask(const plan *self, const block *rows, int operand) {
  const floe_attention *attention = self->attention;
  if (!attention->operands[operand].data) {
    return;
  }
  const char *first = find_element(self, operand, rows->head, rows->first, 0);
  int64_t step = stride_of(self, operand, FLOE_ATTENTION_ROW) * element_size(attention, operand);
  for (int64_t i = 0; i < rows->count; i++) {
    FLOE_PICK_TUNED(self->isa, floe_mask_scores)
    (rows->scores + i * self->score_stride, attention->keys, operand, first + i * step,
     stride_of(self, operand, FLOE_ATTENTION_COLUMN), attention->filler);
  }
}

// Turns the scores into the weights of the values.
static matrix normalize_scores(const plan *self, const block *rows) {
  const floe_attention *attention = self->attention;
  if (self->is_narrow && !attention->operands[FLOE_ATTENTION_FACTOR].data) {
    int64_t stride = self->score_stride / 2;
    FLOE_PICK_TUNED(self->isa, floe_rough_softmax)
    (rows->rounded, stride, rows->scores, self->score_stride, rows->count, attention->keys,
     self->isa);
    return (matrix){rows->rounded, stride};
  }
  for (int64_t i = 0; i < rows->count; i++) {
    float *row = rows->scores + i * self->score_stride;
    FLOE_PICK_TUNED(self->isa, floe_softmax_rows)(row, row, 1, attention->keys, false);
  }
  mask(self, rows, FLOE_ATTENTION_FACTOR);
  floe_conversion weights = {rows->count, attention->keys, rows->scores, self->score_stride};
  return as_operand(self, weights, rows->rounded);
}

static void weigh_values(const plan *self, const block *rows, matrix weights) {
  const floe_attention *attention = self->attention;
  floe_panel_product piece = {
      .rows = rows->count,
      .c = find_element(self, FLOE_ATTENTION_OUTPUT, rows->head, rows->first, 0),
      .c_stride = stride_of(self, FLOE_ATTENTION_OUTPUT, FLOE_ATTENTION_ROW),
      .epilogue.output_format = attention->output_format};
  const void *values = rows->values;
  if (self->reads_values_in_place) {
    values = find_element(self, FLOE_ATTENTION_VALUE, rows->head, 0, 0);
    piece.b_stride = stride_of(self, FLOE_ATTENTION_VALUE, FLOE_ATTENTION_ROW);
  }
  multiply(&self->values, values, weights, piece);
}

static void attend(const plan *self, const block *rows) {
  if (self->reads_keys_in_place) {
    score_in_place(self, rows);
  } else {
    score(self, rows);
  }
  mask(self, rows, FLOE_ATTENTION_BIAS);
  mask(self, rows, FLOE_ATTENTION_KEEP);
  weigh_values(self, rows, normalize_scores(self, rows));
}

// The rows of a head lie far apart, where the processor would not fetch ahead by itself. So each
// block fetches its share of the next head's inputs.
static void prefetch_next_head(const plan *self, const block *rows) {
  const floe_attention *attention = self->attention;
  if (self->reads_keys_in_place || rows->head + 1 == attention->batch * attention->heads) {
    return;
  }
  for (int operand = 0; operand < FLOE_ATTENTION_OUTPUT; operand++) {
    int64_t count = operand == FLOE_ATTENTION_QUERY ? attention->queries : attention->keys;
    int64_t size = element_size(attention, operand);
    int64_t bytes = (operand == FLOE_ATTENTION_VALUE ? attention->width : attention->depth) * size;
    int64_t step = stride_of(self, operand, FLOE_ATTENTION_ROW) * size;
    const char *first = find_element(self, operand, rows->head + 1, 0, 0);
    int64_t end = step > bytes ? FLOE_MIN(rows->first + rows->count, count) : 0;
    for (int64_t row = rows->first; row < end; row++) {
      for (int64_t offset = 0; offset < bytes; offset += FLOE_ALIGNMENT) {
        __builtin_prefetch(first + row * step + offset, 0, 2);
      }
    }
  }
}

static void attend_blocks(void *argument, int64_t begin, int64_t end, int worker) {
  const plan *self = argument;
  int64_t queries = self->attention->queries;
  block rows = {.keys = self->scratch + worker * self->worker_floats};
  rows.values = rows.keys + self->key_floats;
  rows.scores = rows.values + self->value_floats;
  rows.rounded = rows.scores + BLOCK_QUERIES * self->score_stride;
  for (int64_t index = begin; index < end; index++) {
    rows.head = index / self->blocks;
    rows.first = index % self->blocks * queries / self->blocks;
    rows.count = (index % self->blocks + 1) * queries / self->blocks - rows.first;
    bool is_new_head = self->held[worker] != rows.head + 1;
    if (is_new_head && !self->reads_keys_in_place) {
      fill_keys(self, &rows);
    }
    if (is_new_head && !self->reads_values_in_place) {
      fill_values(self, &rows);
    }
    self->held[worker] = rows.head + 1;
    prefetch_next_head(self, &rows);
    attend(self, &rows);
  }
}

bool floe_attention_is_narrow(floe_isa isa, const floe_attention *attention) {
  bool has_narrow_tensors = attention->input_format.precision || attention->output_format.precision;
  return attention->allows_bfloat16 && (attention->queries > FEW_QUERIES || has_narrow_tensors) &&
         floe_choose_narrow_kernels(isa, FLOE_PRECISION_BFLOAT16, attention->keys) &&
         floe_choose_narrow_kernels(isa, FLOE_PRECISION_BFLOAT16, attention->depth);
}

// Sets all but the scratch memory.
static void make_plan(floe_isa isa, const floe_attention *attention, plan *self) {
  *self = (plan){attention, isa, floe_attention_is_narrow(isa, attention)};
  assert(self->is_narrow ||
         !(attention->input_format.precision || attention->output_format.precision));
  floe_precision precision = self->is_narrow ? FLOE_PRECISION_BFLOAT16 : FLOE_PRECISION_FLOAT32;
  const floe_gemm_kernels *kernels = self->is_narrow ? floe_narrow_kernels_for(isa, precision)
                                                     : floe_gemm_kernels_for(isa, FLOE_FLOAT32);
  if (!self->is_narrow && attention->queries <= FEW_QUERIES) {
    self->reads_keys_in_place = stride_of(self, FLOE_ATTENTION_KEY, FLOE_ATTENTION_COLUMN) <= 1;
    self->reads_values_in_place = attention->width % kernels->lanes == 0 && attention->keys > 1;
  }
  self->keys =
      (floe_panels){kernels, floe_count_words(precision, attention->depth), 1, attention->keys};
  self->values =
      (floe_panels){kernels, floe_count_words(precision, attention->keys), 1, attention->width};
  self->blocks = floe_divide_up(attention->queries, BLOCK_QUERIES);
  for (int i = 0; i < FLOE_WIDEST_PANEL; i++) {
    self->scales[i] = attention->scale;
  }
  int64_t keys = floe_whole_vectors(kernels, attention->keys);
  self->key_floats = floe_dim_multiply(keys, self->keys.depth);
  self->value_floats =
      floe_dim_multiply(self->values.depth, floe_whole_vectors(kernels, attention->width));
  // Rows that are a page apart would share cache sets.
  self->score_stride = keys % 256 ? keys : keys + 16;
  int64_t rounded =
      self->is_narrow ? FLOE_WIDEST_PANEL * FLOE_MAX(self->keys.depth, self->score_stride / 2) : 0;
  self->worker_floats =
      floe_dim_add(floe_dim_add(self->key_floats, self->value_floats),
                   floe_dim_add(floe_dim_multiply(BLOCK_QUERIES, self->score_stride), rounded));
}

floe_status floe_attention_run(const floe_machine *machine, const floe_attention *attention) {
  plan self;
  make_plan(machine->isa, attention, &self);
  int64_t heads = attention->batch * attention->heads;
  // Few queries wait for the keys and the values about as long as four would.
  double rows = (double)heads * (double)FLOE_MAX(attention->queries, 4);
  int threads = floe_useful_threads(machine, rows * (double)self.score_stride *
                                                 (double)(attention->depth + attention->width));
  int workers = threads > 1 ? floe_threads_count(machine->threads) : 1;
  FLOE_TRY(FLOE_NEW(machine->scratch, self.held, workers));
  FLOE_TRY(
      FLOE_RESERVE(machine->scratch, self.scratch, floe_dim_multiply(workers, self.worker_floats)));
  floe_parallel(threads > 1 ? machine->threads : NULL, heads * self.blocks, 1, attend_blocks,
                &self);
  return FLOE_OK;
}
