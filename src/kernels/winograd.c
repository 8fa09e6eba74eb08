// A thread takes a block of tiles through all three stages, so that the points never leave its
// cache: it transforms the input once, and then multiplies and transforms back panel by panel.

#include "kernels/winograd.h"

#include "kernels/pairing.h"
#include "kernels/product.h"

#define BLOCK_TILES 64
// With fewer tiles than this, the multipliers wait for the weights.
#define FEWEST_TILES 24
// Multiply-adds that fit in the time that memory takes to deliver 16 weights.
#define MEMORY_COST 20
// Keeps the points of a tile out of each other's cache sets.
#define SKEW 16

typedef struct {
  const floe_conv *conv;
  const floe_panels *layout;
  const floe_winograd_loops *loops;
  int64_t size;
  int64_t points;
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
  int64_t *held; // Per worker: one more than the block whose input it holds.
} plan;

// The corner of a tile in the output.
typedef struct {
  int64_t image;
  int64_t y;
  int64_t x;
} corner;

static const floe_winograd_loops *loops_for(floe_isa isa, int64_t size) {
  return size == 4 ? FLOE_PICK_TUNED(isa, floe_winograd_4) : FLOE_PICK_TUNED(isa, floe_winograd_2);
}

// In the time of one vector's multiply-add, as measured.
static double estimate(floe_isa isa, const floe_conv *conv, int64_t size) {
  double lanes = (double)floe_isa_lanes(isa);
  double inputs = (double)floe_whole_vectors(isa, conv->input_channels);
  double outputs = (double)floe_whole_vectors(isa, conv->output_channels);
  double tiles = (double)conv->batch * (double)floe_divide_up(conv->height.output, size) *
                 (double)floe_divide_up(conv->width.output, size);
  double points = (double)((size + 2) * (size + 2));
  double weights = points * (double)conv->input_channels * outputs / lanes;
  double transforms = size > 1 ? tiles * points * (8 * inputs + 12 * outputs) / lanes : 0;
  return weights * FLOE_MAX(tiles, MEMORY_COST * lanes / 16) + transforms;
}

static bool is_plain(const floe_conv_axis *axis) {
  return axis->filter == 3 && axis->stride == 1 && axis->dilation == 1;
}

bool floe_winograd_fits(const floe_conv *conv) {
  return is_plain(&conv->height) && is_plain(&conv->width);
}

int floe_winograd_choose(floe_isa isa, const floe_conv *conv) {
  if (conv->groups != 1 || !floe_winograd_fits(conv) || conv->input_channels < 8 ||
      conv->output_channels == 0) {
    return 0;
  }
  // A tile of side 1 is the direct convolution, which also rounds least.
  floe_panels layout = {isa, .groups = 1, .columns = conv->output_channels};
  double direct =
      estimate(isa, conv, 1) * (floe_pairing_pays(&layout, conv->input_channels) ? 0.7 : 0.9);
  double small = estimate(isa, conv, 2);
  double large = estimate(isa, conv, 4);
  if (direct <= FLOE_MIN(small, large)) {
    return 0;
  }
  return small <= large ? 2 : 4;
}

typedef struct {
  const floe_packed *plain;
  floe_packed *transformed;
} filters;

static void transform_panels(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const filters *self = argument;
  const floe_panels *layout = &self->plain->layout;
  for (int64_t index = begin; index < end; index++) {
    floe_panel from = floe_panel_at(layout, index);
    floe_panel to = floe_panel_at(&self->transformed->layout, index);
    loops_for(layout->isa, self->transformed->winograd_size)
        ->filter(self->transformed->data + to.offset, self->plain->data + from.offset,
                 layout->depth / 9 * from.stride);
  }
}

floe_status floe_winograd_pack(const floe_machine *machine, const floe_packed *plain, int size,
                               floe_packed **packed) {
  floe_panels layout = plain->layout;
  layout.depth = layout.depth / 9 * (size + 2) * (size + 2);
  FLOE_TRY(floe_packed_new(&layout, packed));
  (*packed)->winograd_size = size;
  floe_parallel(machine->threads, floe_panels_per_group(&layout), 1, transform_panels,
                &(filters){plain, *packed});
  return FLOE_OK;
}

static corner corner_of(const plan *self, int64_t tile) {
  int64_t line = tile / self->tiles_across;
  return (corner){line / self->tiles_down, line % self->tiles_down * self->size,
                  tile % self->tiles_across * self->size};
}

static void transform_input(const plan *self, int64_t tile, float *points) {
  const floe_conv *conv = self->conv;
  corner at = corner_of(self, tile);
  const float *pixels[FLOE_WINOGRAD_POINTS];
  const float **pixel = pixels;
  int64_t top = at.y - conv->height.padding;
  int64_t left = at.x - conv->width.padding;
  for (int64_t y = top; y < top + self->size + 2; y++) {
    int64_t row = (at.image * conv->height.input + y) * conv->width.input;
    uint64_t width = y >= 0 && y < conv->height.input ? conv->width.input : 0;
    for (int64_t x = left; x < left + self->size + 2; x++) {
      *pixel++ = (uint64_t)x < width ? conv->input + (row + x) * conv->input_channels : self->zeros;
    }
  }
  self->loops->input(points, self->input_stride, pixels, conv->input_channels);
}

static void transform_output(const plan *self, int64_t tile, const floe_panel *panel,
                             const float *points) {
  const floe_conv *conv = self->conv;
  corner at = corner_of(self, tile);
  int64_t row_stride = conv->width.output * conv->output_channels;
  int64_t offset = (at.image * conv->height.output + at.y) * row_stride +
                   at.x * conv->output_channels + panel->column;
  floe_winograd_tile place = {conv->output + offset,
                              FLOE_MIN(self->size, conv->height.output - at.y),
                              FLOE_MIN(self->size, conv->width.output - at.x),
                              row_stride,
                              conv->output_channels,
                              panel->columns,
                              floe_epilogue_at(&conv->epilogue, panel->column, offset)};
  self->loops->output(points, self->output_stride, &place);
}

static void multiply_points(const plan *self, const floe_panel *panel, const float *const *rows,
                            int64_t count, float *outputs) {
  int64_t channels = self->conv->input_channels;
  floe_panel_product piece = {.rows = count,
                              .columns = panel->stride,
                              .segments = 1,
                              .length = channels,
                              .a = rows,
                              .b_stride = panel->stride,
                              .c_stride = panel->stride,
                              .next = self->conv->packed->data + panel->offset,
                              .next_stride = panel->stride};
  for (int64_t point = 0; point < self->points; point++) {
    piece.a_offset = point * self->input_stride;
    piece.b = piece.next;
    piece.next = floe_skip_floats(piece.b, channels * panel->stride);
    piece.c = outputs + point * self->output_stride;
    FLOE_PICK_TUNED(self->layout->isa, floe_panel_multiply)(&piece);
  }
}

static void convolve_cells(void *argument, int64_t begin, int64_t end, int worker) {
  const plan *self = argument;
  float *inputs =
      self->scratch + worker * self->points * (self->input_stride + self->output_stride);
  float *outputs = inputs + self->points * self->input_stride;
  int64_t row_size = floe_whole_vectors(self->layout->isa, self->conv->input_channels);
  const float *rows[BLOCK_TILES];
  for (int64_t cell = begin; cell < end; cell++) {
    int64_t block = cell / self->panels;
    int64_t first = block * self->tiles / self->blocks;
    int64_t count = (block + 1) * self->tiles / self->blocks - first;
    for (int64_t i = 0; i < count; i++) {
      rows[i] = inputs + i * row_size;
      if (self->held[worker] != block + 1) {
        transform_input(self, first + i, inputs + i * row_size);
      }
    }
    self->held[worker] = block + 1;
    floe_panel panel = floe_panel_at(self->layout, cell % self->panels);
    multiply_points(self, &panel, rows, count, outputs);
    for (int64_t i = 0; i < count; i++) {
      transform_output(self, first + i, &panel, outputs + i * panel.stride);
    }
  }
}

floe_status floe_winograd_run(const floe_machine *machine, const floe_conv *conv) {
  const floe_panels *layout = &conv->packed->layout;
  int64_t size = conv->packed->winograd_size;
  plan self = {conv,
               layout,
               loops_for(layout->isa, size),
               size,
               (size + 2) * (size + 2),
               floe_divide_up(conv->width.output, size),
               floe_divide_up(conv->height.output, size),
               .panels = floe_panels_per_group(layout)};
  self.tiles = conv->batch * self.tiles_down * self.tiles_across;
  int threads = floe_useful_threads(machine, (double)self.tiles * (double)layout->depth *
                                                 (double)layout->columns);
  // Large weights must come from memory for each block, which then had better be large too.
  int64_t most = layout->depth * layout->columns > (1 << 20) ? BLOCK_TILES : BLOCK_TILES / 2;
  self.blocks = floe_count_blocks(layout, self.tiles, FEWEST_TILES, most, threads);
  int64_t height = floe_divide_up(self.tiles, self.blocks);
  self.input_stride = height * floe_whole_vectors(layout->isa, conv->input_channels) + SKEW;
  self.output_stride = height * floe_panel_width(layout->isa) + SKEW;
  int workers = threads > 1 ? floe_threads_count(machine->threads) : 1;
  float *zeros;
  FLOE_TRY(FLOE_NEW(machine->scratch, zeros, conv->input_channels));
  self.zeros = zeros;
  FLOE_TRY(FLOE_NEW(machine->scratch, self.held, workers));
  FLOE_TRY(FLOE_RESERVE(machine->scratch, self.scratch,
                        workers * self.points * (self.input_stride + self.output_stride)));
  floe_parallel(threads > 1 ? machine->threads : NULL, self.blocks * self.panels, 1, convolve_cells,
                &self);
  return FLOE_OK;
}
