// A thread takes a block of tiles through all three stages, so that the points never leave its
// cache: it transforms the input once, and then multiplies and transforms back panel by panel.
// For each panel, the guards first sort out the tiles that must be convolved directly.

#include "kernels/conv/winograd.h"

#include <stdatomic.h>

#include "kernels/gemm/driver.h"

#define BLOCK_TILES 64
// With fewer tiles than this, the multipliers wait for the weights.
#define FEWEST_TILES 24
// Multiply-adds that fit in the time that memory takes to deliver 16 weights.
#define MEMORY_COST 20
// Keeps the points of a tile out of each other's cache sets.
#define SKEW 16
// Output pixels that are convolved directly at a time.
#define DIRECT_PIXELS 48

typedef struct {
  const floe_conv *conv;
  const floe_packed *transformed;
  const floe_winograd_loops *loops;
  int64_t size;
  int64_t points; // Without the guards.
  int64_t tiles_across;
  int64_t tiles_down;
  int64_t tiles;
  int64_t blocks;
  int64_t panels;
  const float *zeros;
  // Each worker's scratch holds the points of the input, then those of the output.
  float *scratch;
  int64_t input_stride;
  int64_t output_stride;
  int64_t row_size; // Of one tile, in one point of the input.
  int64_t *held;    // Per worker: one more than the block whose input it holds.
} plan;

// The outputs of a tile: their corner, and how many of them are inside the image.
typedef struct {
  int64_t image;
  int64_t y;
  int64_t x;
  int64_t rows;
  int64_t columns;
} area;

// Some tiles of a block, and their input for the first point.
typedef struct {
  int64_t count;
  int64_t tiles[BLOCK_TILES];
  const void *rows[BLOCK_TILES];
} tile_list;

static const floe_winograd_loops *loops_for(floe_isa isa, int64_t size) {
  return size == 4 ? FLOE_PICK_TUNED(isa, floe_winograd_4) : FLOE_PICK_TUNED(isa, floe_winograd_2);
}

// The time that the convolution takes with output tiles of side `size`, where the unit is one
// vector's multiply-add. The constants come from measurements.
static double estimate(floe_isa isa, const floe_conv *conv, int64_t size) {
  const floe_gemm_kernels *kernels = floe_gemm_kernels_for(isa, FLOE_FLOAT32);
  double lanes = (double)kernels->lanes;
  double inputs = (double)floe_whole_vectors(kernels, conv->input_channels);
  double outputs = (double)floe_whole_vectors(kernels, conv->output_channels);
  double tiles = (double)conv->batch * (double)floe_divide_up(conv->height.output, size) *
                 (double)floe_divide_up(conv->width.output, size);
  double points = (double)((size + 2) * (size + 2));
  double products = size > 1 ? points + FLOE_WINOGRAD_GUARDS : points;
  double weights = products * (double)conv->input_channels * outputs / lanes;
  double transforms = size > 1 ? tiles * points * (10 * inputs + 12 * outputs) / lanes : 0;
  return weights * FLOE_MAX(tiles, MEMORY_COST * lanes / 16) + transforms;
}

static bool has_three_dense_taps(const floe_conv_axis *axis) {
  return axis->filter == 3 && axis->stride == 1 && axis->dilation == 1;
}

bool floe_winograd_fits(const floe_conv *conv) {
  return !conv->is_exact && has_three_dense_taps(&conv->height) &&
         has_three_dense_taps(&conv->width);
}

int floe_winograd_choose(floe_isa isa, const floe_conv *conv, floe_precision rival) {
  // With very few output channels, the thin microkernel saves more than the transform would.
  if (conv->groups != 1 || !floe_winograd_fits(conv) || conv->input_channels < 8 ||
      conv->output_channels <= floe_isa_lanes(isa) / 4) {
    return 0;
  }
  // A tile of side 1 is the direct convolution, which also rounds least.
  double direct = 0.9 * estimate(isa, conv, 1);
  if (rival != FLOE_PRECISION_FLOAT32) {
    // The transform would also have to widen narrow images.
    direct *= 0.72 / (double)(1 << rival);
  }
  double small = estimate(isa, conv, 2);
  double large = estimate(isa, conv, 4);
  if (direct <= FLOE_MIN(small, large)) {
    return 0;
  }
  return small <= large ? 2 : 4;
}

typedef struct {
  const floe_winograd_loops *loops;
  const floe_packed *plain;
  floe_packed *transformed;
  atomic_bool is_unsuited;
} filters;

static void transform_panels(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  filters *self = argument;
  const floe_panels *layout = &self->plain->layout;
  for (int64_t index = begin; index < end && !self->is_unsuited; index++) {
    floe_panel from = floe_panel_at(layout, index);
    floe_panel to = floe_panel_at(&self->transformed->layout, index);
    if (!self->loops->filter(self->transformed->data + to.offset, self->plain->data + from.offset,
                             layout->depth / 9, from.stride)) {
      self->is_unsuited = true;
    }
  }
}

floe_status floe_winograd_prepare(const floe_machine *machine, floe_packed *filter, int size) {
  floe_panels layout = filter->layout;
  layout.depth = layout.depth / 9 * ((size + 2) * (size + 2) + FLOE_WINOGRAD_GUARDS);
  filters self = {loops_for(filter->isa, size), filter};
  FLOE_TRY(floe_packed_new(filter->isa, &layout, &self.transformed));
  floe_parallel(machine->threads, floe_panels_per_group(&layout), 1, transform_panels, &self);
  if (self.is_unsuited) {
    floe_packed_free(self.transformed);
    return FLOE_OK;
  }
  filter->winograd = self.transformed;
  filter->winograd_size = size;
  return FLOE_OK;
}

static area area_of(const plan *self, int64_t tile) {
  int64_t line = tile / self->tiles_across;
  area at = {line / self->tiles_down, line % self->tiles_down * self->size,
             tile % self->tiles_across * self->size};
  at.rows = FLOE_MIN(self->size, self->conv->height.output - at.y);
  at.columns = FLOE_MIN(self->size, self->conv->width.output - at.x);
  return at;
}

// The input pixel that is `down` and `across` from the first that a tile reads; zeros if that is
// padding.
static inline const float *find_input(const plan *self, const area *at, int64_t down,
                                      int64_t across) {
  const floe_conv *conv = self->conv;
  int64_t y = at->y + down - conv->height.padding;
  int64_t x = at->x + across - conv->width.padding;
  if (y < 0 || y >= conv->height.input || x < 0 || x >= conv->width.input) {
    return self->zeros;
  }
  int64_t pixel = (at->image * conv->height.input + y) * conv->width.input + x;
  return (const float *)conv->input + pixel * conv->input_channels;
}

// The offset in the output of a pixel of a tile.
static int64_t find_output(const floe_conv *conv, const area *at, int64_t down, int64_t across) {
  int64_t row = at->image * conv->height.output + at->y + down;
  return (row * conv->width.output + at->x + across) * conv->output_channels;
}

static void transform_input(const plan *self, int64_t tile, float *points) {
  area at = area_of(self, tile);
  const float *pixels[FLOE_WINOGRAD_POINTS];
  int64_t side = self->size + 2;
  for (int64_t y = 0; y < side; y++) {
    for (int64_t x = 0; x < side; x++) {
      pixels[y * side + x] = find_input(self, &at, y, x);
    }
  }
  self->loops->input(points, self->input_stride, pixels, self->conv->input_channels, at.rows,
                     at.columns);
}

static void transform_output(const plan *self, int64_t tile, const floe_panel *panel,
                             const float *points) {
  const floe_conv *conv = self->conv;
  area at = area_of(self, tile);
  int64_t offset = find_output(conv, &at, 0, 0) + panel->column;
  floe_winograd_tile place = {(float *)conv->output + offset,
                              at.rows,
                              at.columns,
                              conv->width.output * conv->output_channels,
                              conv->output_channels,
                              panel->columns,
                              floe_epilogue_at(&conv->epilogue, panel->column, offset)};
  self->loops->output(points, self->output_stride, &place);
}

// The products of `count` points from `first` on, which go to the start of `outputs`.
static void multiply_points(const plan *self, const floe_panel *panel, const tile_list *list,
                            int64_t first, int64_t count, float *outputs) {
  int64_t channels = self->conv->input_channels;
  const float *weights = self->transformed->data + panel->offset;
  int64_t point_size = channels * panel->stride;
  floe_panel_product piece = {.rows = list->count,
                              .columns = panel->stride,
                              .segments = 1,
                              .length = channels,
                              .a = list->rows,
                              .b_stride = panel->stride,
                              .c_stride = panel->stride,
                              .next_stride = panel->stride};
  for (int64_t i = 0; i < count; i++) {
    piece.a_offset = (first + i) * self->input_stride;
    piece.b = weights + (first + i) * point_size;
    piece.next = floe_skip_floats(piece.b, point_size);
    piece.c = outputs + i * self->output_stride;
    self->transformed->layout.kernels->multiply(&piece);
  }
}

// Output pixels that wait to be convolved directly.
typedef struct {
  int64_t count;
  int64_t offsets[DIRECT_PIXELS];
  const void *windows[9][DIRECT_PIXELS];
} pixel_list;

static void convolve_pixels(const plan *self, int64_t panel_index, const pixel_list *pixels) {
  const floe_conv *conv = self->conv;
  floe_panel panel = floe_panel_at(&conv->packed->layout, panel_index);
  _Alignas(64) float sums[DIRECT_PIXELS * FLOE_WIDEST_PANEL];
  floe_panel_product piece = {.rows = pixels->count,
                              .columns = panel.stride,
                              .segments = 1,
                              .length = conv->input_channels,
                              .b_stride = panel.stride,
                              .c = sums,
                              .c_stride = panel.stride,
                              .next = conv->packed->data + panel.offset,
                              .next_stride = panel.stride};
  for (int tap = 0; tap < 9; tap++) {
    piece.a = pixels->windows[tap];
    piece.b = piece.next;
    piece.next = floe_skip_floats(piece.b, conv->input_channels * panel.stride);
    conv->packed->layout.kernels->multiply(&piece);
    piece.adds_to_c = true;
  }
  for (int64_t i = 0; i < pixels->count; i++) {
    int64_t offset = pixels->offsets[i] + panel.column;
    floe_epilogue epilogue = floe_epilogue_at(&conv->epilogue, panel.column, offset);
    FLOE_PICK_TUNED(conv->packed->isa, floe_apply_epilogue)
    ((float *)conv->output + offset, sums + i * panel.stride, panel.columns, &epilogue);
  }
}

static void convolve_directly(const plan *self, int64_t panel_index, const tile_list *list) {
  pixel_list pixels;
  pixels.count = 0;
  for (int64_t i = 0; i < list->count; i++) {
    area at = area_of(self, list->tiles[i]);
    for (int64_t y = 0; y < at.rows; y++) {
      for (int64_t x = 0; x < at.columns; x++) {
        for (int tap = 0; tap < 9; tap++) {
          pixels.windows[tap][pixels.count] = find_input(self, &at, y + tap / 3, x + tap % 3);
        }
        pixels.offsets[pixels.count++] = find_output(self->conv, &at, y, x);
      }
    }
    if (i + 1 == list->count || pixels.count + self->size * self->size > DIRECT_PIXELS) {
      convolve_pixels(self, panel_index, &pixels);
      pixels.count = 0;
    }
  }
}

static void add_tile(tile_list *list, int64_t tile, const float *row) {
  list->tiles[list->count] = tile;
  list->rows[list->count++] = row;
}

static void convolve_panel(const plan *self, int64_t index, const tile_list *all, float *outputs) {
  floe_panel panel = floe_panel_at(&self->transformed->layout, index);
  tile_list accurate;
  tile_list direct;
  accurate.count = direct.count = 0;
  multiply_points(self, &panel, all, 0, FLOE_WINOGRAD_GUARDS, outputs);
  for (int64_t i = 0; i < all->count; i++) {
    bool is_accurate =
        self->loops->is_accurate(outputs + i * panel.stride, self->output_stride, panel.columns);
    add_tile(is_accurate ? &accurate : &direct, all->tiles[i], all->rows[i]);
  }
  if (accurate.count) {
    multiply_points(self, &panel, &accurate, FLOE_WINOGRAD_GUARDS, self->points, outputs);
  }
  for (int64_t i = 0; i < accurate.count; i++) {
    transform_output(self, accurate.tiles[i], &panel, outputs + i * panel.stride);
  }
  convolve_directly(self, index, &direct);
}

static int64_t input_floats(const plan *self) {
  return (self->points + FLOE_WINOGRAD_GUARDS) * self->input_stride;
}

static int64_t worker_floats(const plan *self) {
  return input_floats(self) + self->points * self->output_stride;
}

static void convolve_cells(void *argument, int64_t begin, int64_t end, int worker) {
  const plan *self = argument;
  float *inputs = self->scratch + worker * worker_floats(self);
  for (int64_t cell = begin; cell < end; cell++) {
    int64_t block = cell / self->panels;
    int64_t first = block * self->tiles / self->blocks;
    int64_t count = (block + 1) * self->tiles / self->blocks - first;
    tile_list all;
    all.count = 0;
    for (int64_t i = 0; i < count; i++) {
      add_tile(&all, first + i, inputs + i * self->row_size);
      if (self->held[worker] != block + 1) {
        transform_input(self, first + i, inputs + i * self->row_size);
      }
    }
    self->held[worker] = block + 1;
    convolve_panel(self, cell % self->panels, &all, inputs + input_floats(self));
  }
}

floe_status floe_winograd_run(const floe_machine *machine, const floe_conv *conv) {
  const floe_panels *layout = &conv->packed->winograd->layout;
  int64_t size = conv->packed->winograd_size;
  plan self = {conv,
               conv->packed->winograd,
               loops_for(conv->packed->isa, size),
               size,
               (size + 2) * (size + 2),
               floe_divide_up(conv->width.output, size),
               floe_divide_up(conv->height.output, size),
               .panels = floe_panels_per_group(layout),
               .row_size = floe_whole_vectors(layout->kernels, conv->input_channels)};
  self.tiles = conv->batch * self.tiles_down * self.tiles_across;
  int threads = floe_useful_threads(machine, (double)self.tiles * (double)layout->depth *
                                                 (double)layout->columns);
  // Large weights must come from memory for each block, which then had better be large too.
  int64_t most = layout->depth * layout->columns > (1 << 20) ? BLOCK_TILES : BLOCK_TILES / 2;
  self.blocks = floe_count_blocks(layout, self.tiles, FEWEST_TILES, most, threads);
  int64_t height = floe_divide_up(self.tiles, self.blocks);
  self.input_stride = height * self.row_size + SKEW;
  self.output_stride = height * layout->kernels->panel_width + SKEW;
  int workers = threads > 1 ? floe_threads_count(machine->threads) : 1;
  float *zeros;
  FLOE_TRY(FLOE_NEW(machine->scratch, zeros, conv->input_channels));
  self.zeros = zeros;
  FLOE_TRY(FLOE_NEW(machine->scratch, self.held, workers));
  FLOE_TRY(FLOE_RESERVE(machine->scratch, self.scratch, workers * worker_floats(&self)));
  floe_parallel(threads > 1 ? machine->threads : NULL, self.blocks * self.panels, 1, convolve_cells,
                &self);
  return FLOE_OK;
}
