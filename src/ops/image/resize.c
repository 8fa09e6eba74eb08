// Resizing and cropping of batches of images.

#include "kernels/nn/resize.h"

#include <float.h>
#include <math.h>

#include "ops/math/numbers.h"
#include "tensor/convert.h"

// TensorFlow looks up the weights of its cubic at this many places between two pixels.
#define CUBIC_STEPS 1024

typedef struct {
  const char *name;
  float radius;
  float (*weigh)(float distance, float radius);
} sampling_filter;

typedef struct {
  bool align_corners;
  bool half_pixel_centers;
  const char *kernel_type;
  bool antialias;
  const char *method;
  float extrapolation_value;
  const sampling_filter *filter;
} resize_attrs;

static const floe_attr_field resize_fields[] = {
    FLOE_FIELD(resize_attrs, align_corners),
    FLOE_FIELD(resize_attrs, half_pixel_centers),
    FLOE_FIELD(resize_attrs, kernel_type),
    FLOE_FIELD(resize_attrs, antialias),
    FLOE_FIELD(resize_attrs, method),
    FLOE_FIELD(resize_attrs, extrapolation_value),
    {0},
};

// Result 0 has `batch` images of the size that operand `operand` spells.
static floe_status sized_shape(floe_call *call, int operand, int64_t batch) {
  const floe_shape *images = floe_call_shape(call, 0);
  floe_shape size;
  FLOE_TRY(floe_call_require_rank(call, 0, 4));
  FLOE_TRY(floe_call_require_rank(call, operand, 1));
  FLOE_TRY(floe_call_dims(call, operand, &size));
  FLOE_TRY_IN(floe_shape_merge(&size, FLOE_SHAPE(FLOE_UNKNOWN, FLOE_UNKNOWN)),
              "the size must be two numbers");
  FLOE_REQUIRE(size.dims[0] && size.dims[1], "the size must be positive, not %s",
               floe_shape_show(&size).text);
  FLOE_REQUIRE(images->rank < 0 || floe_shape_span(images, 1, 4) != 0,
               "images of shape %s are empty", floe_shape_show(images).text);
  call->shapes[0] = *FLOE_SHAPE(batch, size.dims[0], size.dims[1],
                                images->rank < 0 ? FLOE_UNKNOWN : images->dims[3]);
  return FLOE_OK;
}

static int64_t first_dim(const floe_call *call, int operand) {
  const floe_shape *shape = floe_call_shape(call, operand);
  return shape->rank > 0 ? shape->dims[0] : FLOE_UNKNOWN;
}

static floe_status resize_shape(floe_call *call) {
  const resize_attrs *attrs = call->attrs;
  FLOE_REQUIRE(!attrs->align_corners || !attrs->half_pixel_centers,
               "'align_corners' and 'half_pixel_centers' cannot both be true");
  for (int i = 2; i < call->in_count; i++) {
    FLOE_REQUIRE(floe_shape_compatible(floe_call_shape(call, i), FLOE_SHAPE(2)),
                 "'scale' and 'translation' must be two numbers each");
  }
  return sized_shape(call, 1, first_dim(call, 0));
}

static floe_resize describe(const floe_call *call) {
  const resize_attrs *attrs = call->attrs;
  const int64_t *from = call->in[0]->shape.dims;
  const int64_t *to = call->out[0]->shape.dims;
  return (floe_resize){
      .dtype = call->in[0]->dtype,
      .batch = from[0],
      .channels = from[3],
      .input = {from[1], from[2]},
      .output = {to[1], to[2]},
      .source = call->in[0]->data,
      .target = call->out[0]->data,
      .align_corners = attrs->align_corners,
      .half_pixel_centers = attrs->half_pixel_centers,
  };
}

static int64_t clamp_position(float position, int64_t size) {
  return position > 0 ? FLOE_MIN((int64_t)fminf(position, (float)size), size - 1) : 0;
}

static floe_status bilinear(floe_call *call) {
  floe_resize resize = describe(call);
  return floe_resize_bilinear(floe_call_machine(call), &resize);
}

static int64_t nearest_position(const floe_resize *resize, int axis, int64_t position) {
  float at =
      ((float)position + (resize->half_pixel_centers ? 0.5F : 0)) * floe_resize_scale(resize, axis);
  return clamp_position(resize->align_corners ? roundf(at) : at, resize->input[axis]);
}

static floe_status nearest(floe_call *call) {
  floe_resize resize = describe(call);
  int64_t *indices[2];
  for (int axis = 0; axis < 2; axis++) {
    FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), indices[axis], (size_t)resize.output[axis]));
    for (int64_t i = 0; i < resize.output[axis]; i++) {
      indices[axis][i] = nearest_position(&resize, axis, i);
    }
  }
  floe_resize_gather(floe_call_machine(call), &resize, indices);
  return FLOE_OK;
}

// The `variant` of a gradient op: the two input positions that an output position blends.
typedef struct {
  floe_neighbours (*find)(const floe_resize *resize, int axis, int64_t position);
} neighbour_finder;

static floe_neighbours nearest_neighbours(const floe_resize *resize, int axis, int64_t position) {
  int64_t source = nearest_position(resize, axis, position);
  return (floe_neighbours){source, source, 0};
}

// Its operands are the gradient of the resized images, and the original ones.
static floe_status bilinear_gradient_shape(floe_call *call) {
  FLOE_TRY(floe_call_require_rank(call, 0, 4));
  FLOE_TRY(floe_call_require_rank(call, 1, 4));
  const int64_t *resized = floe_call_shape(call, 0)->dims;
  call->shapes[0] = *FLOE_SHAPE(resized[0], FLOE_UNKNOWN, FLOE_UNKNOWN, resized[3]);
  return floe_shape_merge(&call->shapes[0], floe_call_shape(call, 1));
}

// Each resized pixel hands its gradient back to the four pixels that it was blended from.
static floe_status resize_gradient(floe_call *call) {
  const neighbour_finder *finder = call->kernel->op->variant;
  floe_resize resize = describe(call);
  for (int axis = 0; axis < 2; axis++) {
    resize.input[axis] = call->out[0]->shape.dims[1 + axis];
    resize.output[axis] = call->in[0]->shape.dims[1 + axis];
  }
  const double *gradient;
  double *sums;
  FLOE_TRY(floe_call_doubles(call, 0, &gradient));
  FLOE_TRY(floe_result_sums(call, 0, &sums));
  for (int64_t pixel = 0; pixel < call->in[0]->count / resize.channels; pixel++) {
    int64_t row = pixel / resize.output[1];
    floe_neighbours y = finder->find(&resize, 0, row % resize.output[0]);
    floe_neighbours x = finder->find(&resize, 1, pixel % resize.output[1]);
    for (int corner = 0; corner < 4; corner++) {
      bool is_below = corner / 2;
      bool is_right = corner % 2;
      double weight =
          (is_below ? y.fraction : 1 - y.fraction) * (is_right ? x.fraction : 1 - x.fraction);
      int64_t source_row = row / resize.output[0] * resize.input[0] + (is_below ? y.high : y.low);
      double *target =
          sums + (source_row * resize.input[1] + (is_right ? x.high : x.low)) * resize.channels;
      for (int64_t i = 0; weight != 0 && i < resize.channels; i++) {
        target[i] += weight * gradient[pixel * resize.channels + i];
      }
    }
  }
  floe_store_sums(call, 0, sums);
  return FLOE_OK;
}

// The taps of one output position, while they are listed.
typedef struct {
  const floe_call *call;
  const floe_resize *resize;
  int axis;
  int64_t position;
  floe_taps *taps;
} sample;

typedef struct {
  floe_status (*list)(const sample *at);
  bool weighs_by_area; // The weights add up to the area under an output pixel, and not to 1.
} tap_lister;

static floe_status add_tap(const sample *at, float position, float weight) {
  return FLOE_PUSH(floe_call_scratch(at->call), &at->taps->all,
                   (floe_tap){clamp_position(position, at->resize->input[at->axis]), weight});
}

static void normalize(const sample *at) {
  floe_taps *taps = at->taps;
  float total = 0;
  for (size_t i = taps->starts[at->position]; i < taps->all.count; i++) {
    total += taps->all.items[i].weight;
  }
  for (size_t i = taps->starts[at->position]; i < taps->all.count; i++) {
    taps->all.items[i].weight *= fabsf(total) >= 1000 * FLT_MIN ? 1 / total : 0;
  }
}

// Keys's cubic, whose slope at a distance of 1 is `slope`.
static float cubic(double x, double slope) {
  if (x <= 1) {
    return (float)(((slope + 2) * x - (slope + 3)) * x * x + 1);
  }
  return x < 2 ? (float)((((x - 5) * x + 8) * x - 4) * slope) : 0;
}

static floe_status list_bicubic(const sample *at) {
  bool is_centred = at->resize->half_pixel_centers;
  float centre = floe_resize_locate(at->resize, at->axis, at->position);
  float fraction = rintf((centre - floorf(centre)) * CUBIC_STEPS) / CUBIC_STEPS;
  for (int i = -1; i <= 2; i++) {
    float position = floorf(centre) + (float)i;
    if (!is_centred || (position >= 0 && position < (float)at->resize->input[at->axis])) {
      FLOE_TRY(add_tap(at, position, cubic(fabsf((float)i - fraction), is_centred ? -0.5 : -0.75)));
    }
  }
  if (is_centred) {
    normalize(at);
  }
  return FLOE_OK;
}

static floe_status list_area(const sample *at) {
  float scale = floe_resize_scale(at->resize, at->axis);
  float begin = (float)at->position * scale;
  float end = (float)(at->position + 1) * scale;
  for (int64_t i = (int64_t)begin; (float)i < end; i++) {
    bool covers_all = (float)i < begin && (float)(i + 1) > end;
    float covered = fminf((float)(i + 1), end) - fmaxf((float)i, begin);
    FLOE_TRY(add_tap(at, (float)i, covers_all ? scale : covered));
  }
  return FLOE_OK;
}

static float lanczos(float x, float radius) {
  if (x > radius) {
    return 0;
  }
  if (x <= 1e-3F) {
    return 1; // The limit at 0, where the formula divides 0 by 0.
  }
  float angle = (float)M_PI * x;
  return radius * sinf(angle) * sinf(angle / radius) / (angle * angle);
}

static float gaussian(float x, float radius) {
  return x < radius ? expf(-2 * x * x) : 0;
}

static float box(float x, float radius) {
  if (x == radius / 2) {
    return 0.5F; // Two boxes share a pixel on their border.
  }
  return x < radius / 2 ? 1 : 0;
}

static float triangle(float x, float radius) {
  return fmaxf(radius - x, 0);
}

// The same curve as cubic(x, -0.5), in single precision.
static float keys(float x, float radius) {
  if (x < 1) {
    return (1.5F * x - 2.5F) * x * x + 1;
  }
  return x < radius ? ((-0.5F * x + 2.5F) * x - 4) * x + 2 : 0;
}

static float mitchell(float x, float radius) {
  if (x < 1) {
    return (7.0F / 6 * x - 2) * x * x + 8.0F / 9;
  }
  return x < radius ? ((-7.0F / 18 * x + 2) * x - 10.0F / 3) * x + 16.0F / 9 : 0;
}

static const sampling_filter filters[] = {
    {"lanczos1", 1, lanczos}, {"lanczos3", 3, lanczos},
    {"lanczos5", 5, lanczos}, {"gaussian", 1.5F, gaussian},
    {"box", 1, box},          {"triangle", 1, triangle},
    {"keyscubic", 2, keys},   {"mitchellcubic", 2, mitchell},
};

static floe_status prepare_filter(floe_kernel *kernel) {
  resize_attrs *attrs = kernel->attrs;
  for (size_t i = 0; i < FLOE_COUNT(filters); i++) {
    if (strcasecmp(filters[i].name, attrs->kernel_type) == 0) {
      attrs->filter = &filters[i];
    }
  }
  FLOE_REQUIRE(attrs->filter, "there is no kernel type '%s'", attrs->kernel_type);
  return FLOE_OK;
}

static floe_status list_filtered(const sample *at) {
  const resize_attrs *attrs = at->call->attrs;
  int64_t size = at->resize->input[at->axis];
  float scale = ((const float *)at->call->in[2]->data)[at->axis];
  float translation = ((const float *)at->call->in[3]->data)[at->axis];
  FLOE_REQUIRE(scale > 0, "'scale' must be positive, not %g", scale);
  float inverse = 1 / scale;
  float centre = ((float)at->position + 0.5F) * inverse - inverse * translation;
  if (!(centre >= 0 && centre <= (float)size)) {
    return FLOE_OK;
  }
  float width = attrs->antialias ? fmaxf(inverse, 1) : 1;
  float reach = attrs->filter->radius * width;
  int64_t last = clamp_position(centre + reach - 0.5F, size);
  for (int64_t i = clamp_position(ceilf(centre - reach - 0.5F), size); i <= last; i++) {
    float distance = fabsf(((float)i + 0.5F - centre) * (1 / width));
    FLOE_TRY(add_tap(at, (float)i, attrs->filter->weigh(distance, attrs->filter->radius)));
  }
  normalize(at);
  return FLOE_OK;
}

static floe_status weighted(floe_call *call) {
  const tap_lister *lister = call->kernel->op->variant;
  floe_resize resize = describe(call);
  floe_taps taps[2] = {0};
  for (int axis = 0; axis < 2; axis++) {
    FLOE_TRY(FLOE_NEW(floe_call_scratch(call), taps[axis].starts, (size_t)resize.output[axis] + 1));
    for (int64_t i = 0; i < resize.output[axis]; i++) {
      FLOE_TRY(lister->list(&(sample){call, &resize, axis, i, &taps[axis]}));
      taps[axis].starts[i + 1] = taps[axis].all.count;
    }
  }
  float area = floe_resize_scale(&resize, 0) * floe_resize_scale(&resize, 1);
  float factor = lister->weighs_by_area ? 1 / area : 1;
  return floe_resize_weighted(floe_call_machine(call), &resize, taps, factor);
}

enum {
  BOXES = 1,
  BOX_IMAGES,
  CROP_SIZE
};

static floe_status crop_shape(floe_call *call) {
  const floe_shape *boxes = floe_call_shape(call, BOXES);
  const floe_shape *images = floe_call_shape(call, BOX_IMAGES);
  if (!floe_shape_count(boxes) && !floe_shape_count(images)) {
    return sized_shape(call, CROP_SIZE, 0);
  }
  int64_t count = FLOE_MAX(first_dim(call, BOXES), first_dim(call, BOX_IMAGES));
  FLOE_REQUIRE(floe_shape_compatible(boxes, FLOE_SHAPE(count, 4)) &&
                   floe_shape_compatible(images, FLOE_SHAPE(count)),
               "'boxes' and 'box_ind' must have shapes [n,4] and [n], not %s and %s",
               floe_shape_show(boxes).text, floe_shape_show(images).text);
  return sized_shape(call, CROP_SIZE, count);
}

typedef struct {
  const floe_call *call;
  floe_resize resize;       // Whose source is float32.
  floe_neighbours *columns; // For each worker, those of the box at hand.
} cropping;

// Where a position of a box's crop lies in the image, or -1 if outside.
static float locate_in_box(const floe_resize *resize, const float *corners, int axis,
                           int64_t position) {
  float last = (float)(resize->input[axis] - 1);
  float at = 0.5F * (corners[axis] + corners[axis + 2]) * last;
  if (resize->output[axis] > 1) {
    float step = (corners[axis + 2] - corners[axis]) * last / (float)(resize->output[axis] - 1);
    at = corners[axis] * last + (float)position * step;
  }
  return at >= 0 && at <= last ? at : -1;
}

// The pixels on either side of a position, of which `low` is -1 if that is outside.
static floe_neighbours neighbours_in_box(const floe_resize *resize, const float *corners, int axis,
                                         int64_t position, bool is_nearest) {
  float at = locate_in_box(resize, corners, axis, position);
  int64_t low = (int64_t)at;
  float fraction = at - (float)low;
  int64_t last = resize->input[axis] - 1;
  int64_t high = fraction > 0 ? FLOE_MIN(low + 1, last) : FLOE_MIN(low, last);
  if (is_nearest && fraction >= 0.5F) {
    low = high;
  }
  return (floe_neighbours){FLOE_MIN(low, last), high, fraction};
}

static void sample_pixel(const floe_resize *resize, const float *image, floe_neighbours y,
                         floe_neighbours x, bool is_nearest, float *restrict target) {
  int64_t channels = resize->channels;
  const float *top = image + y.low * resize->input[1] * channels;
  const float *bottom = image + y.high * resize->input[1] * channels;
  if (is_nearest) {
    memcpy(target, top + x.low * channels, (size_t)channels * sizeof *target);
    return;
  }
  for (int64_t i = 0, left = x.low * channels, right = x.high * channels; i < channels; i++) {
    target[i] = floe_interpolate(floe_interpolate(top[left + i], top[right + i], x.fraction),
                                 floe_interpolate(bottom[left + i], bottom[right + i], x.fraction),
                                 y.fraction);
  }
}

static void crop_rows(void *argument, int64_t begin, int64_t end, int worker) {
  const cropping *job = argument;
  const floe_resize *resize = &job->resize;
  const resize_attrs *attrs = job->call->attrs;
  bool is_nearest = floe_text_equal(attrs->method, "nearest");
  float *target = (float *)resize->target + begin * resize->output[1] * resize->channels;
  floe_neighbours *columns = job->columns + worker * resize->output[1];
  for (int64_t row = begin; row < end; row++) {
    int64_t index = row / resize->output[0];
    const float *corners = (const float *)job->call->in[BOXES]->data + 4 * index;
    const float *image =
        (const float *)resize->source + floe_tensor_integer(job->call->in[BOX_IMAGES], index) *
                                            resize->input[0] * resize->input[1] * resize->channels;
    floe_neighbours y = neighbours_in_box(resize, corners, 0, row % resize->output[0], is_nearest);
    bool is_new_box = row == begin || row % resize->output[0] == 0;
    for (int64_t column = 0; column < resize->output[1]; column++, target += resize->channels) {
      if (is_new_box) {
        columns[column] = neighbours_in_box(resize, corners, 1, column, is_nearest);
      }
      if (y.low >= 0 && columns[column].low >= 0) {
        sample_pixel(resize, image, y, columns[column], is_nearest, target);
        continue;
      }
      for (int64_t i = 0; i < resize->channels; i++) {
        target[i] = attrs->extrapolation_value;
      }
    }
  }
}

static floe_status crop(floe_call *call) {
  cropping job = {call, describe(call)};
  int64_t count = call->in[BOX_IMAGES]->count;
  for (int64_t i = 0; i < count; i++) {
    int64_t image = floe_tensor_integer(call->in[BOX_IMAGES], i);
    FLOE_REQUIRE(image >= 0 && image < job.resize.batch,
                 "box %" PRId64 " is for image %" PRId64 " of %" PRId64, i, image,
                 job.resize.batch);
  }
  for (int64_t i = 0; i < 4 * count; i++) {
    FLOE_REQUIRE(isfinite(((const float *)call->in[BOXES]->data)[i]),
                 "box %" PRId64 " is not finite", i / 4);
  }
  FLOE_SCOPED_TENSOR(images);
  FLOE_TRY(floe_tensor_convert(call->in[0], FLOE_FLOAT32, &images));
  job.resize.source = images->data;
  int workers = floe_threads_count(floe_call_machine(call)->threads);
  FLOE_TRY(
      FLOE_RESERVE(floe_call_scratch(call), job.columns, (size_t)(workers * job.resize.output[1])));
  floe_parallel(floe_call_machine(call)->threads, count * job.resize.output[0],
                1 + 8192 / (job.resize.output[1] * job.resize.channels), crop_rows, &job);
  return FLOE_OK;
}

const floe_op floe_resize_ops[] = {
    {"ResizeBilinear", resize_shape, bilinear, FLOE_OP_ANY_RANK, resize_fields},
    {"ResizeNearestNeighbor", resize_shape, nearest, FLOE_OP_ANY_RANK, resize_fields},
    {"ResizeBilinearGrad", bilinear_gradient_shape, resize_gradient, 0, resize_fields, NULL,
     &(const neighbour_finder){floe_resize_neighbours}},
    {"ResizeNearestNeighborGrad", resize_shape, resize_gradient, FLOE_OP_ANY_RANK, resize_fields,
     NULL, &(const neighbour_finder){nearest_neighbours}},
    {"ResizeBicubic", resize_shape, weighted, FLOE_OP_ANY_RANK, resize_fields, NULL,
     &(const tap_lister){list_bicubic}},
    {"ResizeArea", resize_shape, weighted, FLOE_OP_ANY_RANK, resize_fields, NULL,
     &(const tap_lister){list_area, .weighs_by_area = true}},
    {"ScaleAndTranslate", resize_shape, weighted, FLOE_OP_ANY_RANK, resize_fields, prepare_filter,
     &(const tap_lister){list_filtered}},
    {"CropAndResize", crop_shape, crop, FLOE_OP_ANY_RANK, resize_fields},
    {0},
};
