// Projective transforms of images: rotation, shear, zoom and the like.

#include <math.h>

#include "ops/array/region.h"
#include "ops/math/numbers.h"
#include "tensor/convert.h"

#define SAMPLES_PER_THREAD 16384

typedef enum {
  CONSTANT,
  NEAREST,
  REFLECT,
  WRAP,
  FILL_MODES
} fill_mode;

typedef struct {
  const char *interpolation;
  const char *fill_mode;
  fill_mode mode;
  bool is_bilinear;
} projection_attrs;

static const floe_attr_field fields[] = {
    FLOE_FIELD(projection_attrs, interpolation), FLOE_FIELD(projection_attrs, fill_mode), {0}};

static floe_status prepare(floe_kernel *kernel) {
  static const char *const modes[] = {"CONSTANT", "NEAREST", "REFLECT", "WRAP"};
  projection_attrs *attrs = kernel->attrs;
  while (attrs->mode < FILL_MODES && !floe_text_equal(attrs->fill_mode, modes[attrs->mode])) {
    attrs->mode++;
  }
  attrs->is_bilinear = floe_text_equal(attrs->interpolation, "BILINEAR");
  FLOE_REQUIRE(attrs->mode < FILL_MODES, "'fill_mode' must be CONSTANT, NEAREST, REFLECT or WRAP");
  FLOE_REQUIRE(attrs->is_bilinear || floe_text_equal(attrs->interpolation, "NEAREST"),
               "'interpolation' must be NEAREST or BILINEAR");
  return FLOE_OK;
}

static floe_status projection_shape(floe_call *call) {
  int64_t batch = floe_operand_dim(call, 0, 0);
  int64_t transforms = floe_operand_dim(call, 1, 0);
  floe_shape size;
  FLOE_TRY(floe_call_require_rank(call, 0, 4));
  FLOE_TRY_IN(
      floe_shape_merge(FLOE_SHAPE(transforms == 1 ? 1 : batch, 8), floe_call_shape(call, 1)),
      "'transforms'");
  FLOE_TRY(floe_call_dims(call, 2, &size));
  FLOE_TRY_IN(floe_shape_merge(&size, FLOE_SHAPE(FLOE_UNKNOWN, FLOE_UNKNOWN)), "'output_shape'");
  FLOE_REQUIRE(size.dims[0] && size.dims[1], "'output_shape' must be positive");
  call->shapes[0] = *FLOE_SHAPE(batch, size.dims[0], size.dims[1], floe_operand_dim(call, 0, 3));
  return call->in_count > 3 ? floe_call_require_rank(call, 3, 0) : FLOE_OK;
}

// Where a coordinate that may lie outside an axis of `size` pixels takes its value from.
static float fold_coordinate(fill_mode mode, float at, float size) {
  bool is_outside = (at < 0 || at > size - 1) && size > 1;
  if (is_outside && mode == REFLECT) {
    at -= 2 * size * truncf(at / (2 * size));
    if (at < -size) {
      at += 2 * size;
    } else if (at >= size) {
      at = 2 * size - at - 1;
    }
    at = at < 0 ? -at - 1 : at;
  } else if (is_outside && mode == WRAP) {
    at -= size * (truncf(at / (size - 1)) - (at < 0 ? 1.0F : 0));
  }
  return mode == CONSTANT ? at : fminf(fmaxf(at, 0), size - 1);
}

typedef struct {
  const floe_call *call;
  const double *images;
  const double *outside; // A pixel of the fill value.
  double *result;
} projection;

static const double *pixel_at(const projection *job, int64_t image, float y, float x) {
  const int64_t *dims = job->call->in[0]->shape.dims;
  if (!(y >= 0 && (double)y < (double)dims[1] && x >= 0 && (double)x < (double)dims[2])) {
    return job->outside;
  }
  return job->images + ((image * dims[1] + (int64_t)y) * dims[2] + (int64_t)x) * dims[3];
}

static void blend(const projection *job, int64_t image, float y, float x, double *target) {
  float top = floorf(y);
  float left = floorf(x);
  const double *corners[] = {pixel_at(job, image, top, left), pixel_at(job, image, top, left + 1),
                             pixel_at(job, image, top + 1, left),
                             pixel_at(job, image, top + 1, left + 1)};
  for (int64_t i = 0; i < job->call->in[0]->shape.dims[3]; i++) {
    float upper = (left + 1 - x) * (float)corners[0][i] + (x - left) * (float)corners[1][i];
    float lower = (left + 1 - x) * (float)corners[2][i] + (x - left) * (float)corners[3][i];
    target[i] = (top + 1 - y) * upper + (y - top) * lower;
  }
}

static void project_pixels(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const projection *job = argument;
  const projection_attrs *attrs = job->call->attrs;
  const floe_tensor *transforms = job->call->in[1];
  const int64_t *from = job->call->in[0]->shape.dims;
  const int64_t *to = job->call->out[0]->shape.dims;
  for (int64_t pixel = begin; pixel < end; pixel++) {
    int64_t line = pixel / to[2];
    int64_t image = line / to[1];
    const float *m = (const float *)transforms->data + (transforms->count > 8 ? 8 * image : 0);
    float column = (float)(pixel % to[2]);
    float row = (float)(line % to[1]);
    float depth = m[6] * column + m[7] * row + 1;
    float x =
        fold_coordinate(attrs->mode, (m[0] * column + m[1] * row + m[2]) / depth, (float)from[2]);
    float y =
        fold_coordinate(attrs->mode, (m[3] * column + m[4] * row + m[5]) / depth, (float)from[1]);
    double *target = job->result + pixel * to[3];
    if (depth != 0 && attrs->is_bilinear) {
      blend(job, image, y, x, target);
    } else {
      memcpy(target, depth != 0 ? pixel_at(job, image, roundf(y), roundf(x)) : job->outside,
             (size_t)to[3] * sizeof *target);
    }
  }
}

static floe_status project(floe_call *call) {
  floe_tensor *result = call->out[0];
  int64_t channels = result->shape.dims[3];
  const void *images;
  double *outside;
  projection job = {call};
  FLOE_TRY(floe_call_elements(call, call->in[0], FLOE_FLOAT64, &images));
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), outside, (size_t)channels));
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), job.result, (size_t)result->count));
  // The fill value is rounded to the images' type before it is blended.
  for (int64_t i = 0; call->in_count > 3 && i < channels; i++) {
    floe_convert(result->dtype, result->data, FLOE_FLOAT32, call->in[3]->data, 1);
    outside[i] = floe_tensor_number(result, 0);
  }
  job.images = images;
  job.outside = outside;
  floe_parallel(floe_call_machine(call)->threads, result->count / channels,
                SAMPLES_PER_THREAD / channels + 1, project_pixels, &job);
  floe_convert(result->dtype, result->data, FLOE_FLOAT64, job.result, result->count);
  return FLOE_OK;
}

const floe_op floe_projection_ops[] = {
    {"ImageProjectiveTransformV2", projection_shape, project, FLOE_OP_ANY_RANK, fields, prepare},
    {"ImageProjectiveTransformV3", projection_shape, project, FLOE_OP_ANY_RANK, fields, prepare},
    {0},
};
