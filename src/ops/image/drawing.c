// Draws the outlines of boxes into images.

#include <math.h>

#include "ops/array/region.h"

enum {
  IMAGES,
  BOXES,
  COLORS
};

// TensorFlow's own colours, as red, green, blue and alpha.
static const float default_colors[][4] = {
    {1, 1, 0, 1},       {0, 0, 1, 1},    {1, 0, 0, 1},    {0, 1, 0, 1}, {0.5F, 0, 0.5F, 1},
    {0.5F, 0.5F, 0, 1}, {0.5F, 0, 0, 1}, {0, 0, 0.5F, 1}, {0, 1, 1, 1}, {1, 0, 1, 1},
};

static floe_status drawing_shape(floe_call *call) {
  FLOE_TRY(floe_call_require_rank(call, IMAGES, 4));
  const int64_t *dims = floe_call_shape(call, IMAGES)->dims;
  FLOE_REQUIRE(dims[3] == FLOE_UNKNOWN || dims[3] == 1 || dims[3] == 3 || dims[3] == 4,
               "the images must have 1, 3 or 4 channels, not %" PRId64, dims[3]);
  FLOE_TRY_IN(floe_shape_merge(FLOE_SHAPE(dims[0], FLOE_UNKNOWN, 4), floe_call_shape(call, BOXES)),
              "'boxes'");
  if (call->in_count > COLORS) {
    FLOE_TRY(floe_call_require_rank(call, COLORS, 2));
    int64_t parts = floe_operand_dim(call, COLORS, 1);
    FLOE_REQUIRE(parts == FLOE_UNKNOWN || parts >= dims[3],
                 "a colour needs a number for each channel");
  }
  return floe_shape_of_first(call);
}

static const float *color_of_box(const floe_call *call, int64_t box) {
  if (call->in_count > COLORS && call->in[COLORS]->count) {
    const int64_t *dims = call->in[COLORS]->shape.dims;
    return (const float *)call->in[COLORS]->data + box % dims[0] * dims[1];
  }
  bool is_gray = call->out[0]->shape.dims[3] == 1;
  return default_colors[is_gray ? 0 : (size_t)box % FLOE_COUNT(default_colors)];
}

// Both ends count. Either may lie outside the image.
typedef struct {
  int64_t first;
  int64_t last;
} interval;

// Paints what lies inside the image of a rectangle. `dims` are a height, a width and the channels.
static void paint(float *image, const int64_t *dims, interval rows, interval columns,
                  const float *color) {
  for (int64_t y = FLOE_MAX(rows.first, 0); y <= FLOE_MIN(rows.last, dims[0] - 1); y++) {
    for (int64_t x = FLOE_MAX(columns.first, 0); x <= FLOE_MIN(columns.last, dims[1] - 1); x++) {
      memcpy(image + (y * dims[1] + x) * dims[2], color, (size_t)dims[2] * sizeof *color);
    }
  }
}

// The pixel at a fraction of an axis. Far outside it, and for NaN, any place outside will do.
static int64_t pixel_at(float fraction, int64_t size) {
  return (int64_t)fminf(fmaxf(fraction * (float)(size - 1), -0x1p60F), 0x1p60F);
}

static void draw_box(float *image, const int64_t *dims, const float *corners, const float *color) {
  interval rows = {pixel_at(corners[0], dims[0]), pixel_at(corners[2], dims[0])};
  interval columns = {pixel_at(corners[1], dims[1]), pixel_at(corners[3], dims[1])};
  if (rows.first > rows.last || columns.first > columns.last) {
    return;
  }
  paint(image, dims, (interval){rows.first, rows.first}, columns, color);
  paint(image, dims, (interval){rows.last, rows.last}, columns, color);
  paint(image, dims, rows, (interval){columns.first, columns.first}, color);
  paint(image, dims, rows, (interval){columns.last, columns.last}, color);
}

static floe_status draw(floe_call *call) {
  const floe_shape *shape = &call->out[0]->shape;
  int64_t boxes = call->in[BOXES]->shape.dims[1];
  memcpy(call->out[0]->data, call->in[IMAGES]->data, floe_tensor_size(call->out[0]));
  for (int64_t i = 0; i < shape->dims[0] * boxes; i++) {
    float *image = (float *)call->out[0]->data + i / boxes * floe_shape_span(shape, 1, 4);
    draw_box(image, shape->dims + 1, (const float *)call->in[BOXES]->data + 4 * i,
             color_of_box(call, i % boxes));
  }
  return FLOE_OK;
}

static double drawing_flops(const floe_call *call) {
  const int64_t *dims = call->out[0]->shape.dims;
  return (double)call->in[BOXES]->count * (double)(dims[1] + dims[2]);
}

const floe_op floe_drawing_ops[] = {
    {"DrawBoundingBoxes", drawing_shape, draw, FLOE_OP_WIDENS, .flops = drawing_flops},
    {"DrawBoundingBoxesV2", drawing_shape, draw, FLOE_OP_WIDENS, .flops = drawing_flops},
    {0},
};
