// Batch normalization and local response normalization.

#include <math.h>

#include "kernels/gemm/plain.h"
#include "kernels/nn/batch_norm.h"
#include "kernels/nn/lrn.h"
#include "ops/call.h"
#include "ops/data_format.h"
#include "tensor/convert.h"

// The elements that make it worth waking a thread.
#define GRAIN 32768

typedef struct {
  float epsilon;
  float exponential_avg_factor;
  const char *data_format;
  bool is_training;
  const char *activation_mode;
  float variance_epsilon;
  bool scale_after_normalization;
} batch_attrs;

static const floe_attr_field batch_fields[] = {
    FLOE_FIELD(batch_attrs, epsilon),
    FLOE_FIELD(batch_attrs, exponential_avg_factor),
    FLOE_FIELD(batch_attrs, data_format),
    FLOE_FIELD(batch_attrs, is_training),
    FLOE_FIELD(batch_attrs, activation_mode),
    FLOE_FIELD(batch_attrs, variance_epsilon),
    FLOE_FIELD(batch_attrs, scale_after_normalization),
    {0},
};

enum {
  X,
  SCALE,
  OFFSET,
  MEAN,
  VARIANCE,
  SIDE_INPUT
};
enum {
  Y,
  RUNNING_MEAN,
  RUNNING_VARIANCE,
  SAVED_MEAN,
  SAVED_VARIANCE,
  RESERVE
};

// `scale` may be NULL.
static floe_status apply(const floe_call *call, floe_batch_norm *map, const float *scale,
                         const float *variance, float epsilon) {
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), map->factor, (size_t)map->channels));
  for (int64_t i = 0; i < map->channels; i++) {
    map->factor[i] = 1 / sqrtf(variance[i] + epsilon) * (scale ? scale[i] : 1);
  }
  floe_parallel(floe_call_machine(call)->threads, map->outer,
                1 + GRAIN / (map->channels * map->inner),
                FLOE_PICK_TUNED(floe_call_machine(call)->isa, floe_batch_norm_rows), map);
  return FLOE_OK;
}

static floe_batch_norm describe(const floe_call *call, int axis) {
  const floe_shape *shape = floe_call_shape(call, X);
  return (floe_batch_norm){call->in[X]->data, call->out[Y]->data, floe_shape_span(shape, 0, axis),
                           shape->dims[axis], floe_shape_span(shape, axis + 1, shape->rank)};
}

// Checks that operands 1 to `last` are vectors with an element for each channel.
static floe_status merge_channels(const floe_call *call, int last, int64_t *channels) {
  for (int i = 1; i <= last; i++) {
    floe_shape vector = {1, {*channels}};
    FLOE_TRY_IN(floe_shape_merge(&vector, floe_call_shape(call, i)),
                "input %d must have a value for each channel", i);
    *channels = vector.dims[0];
  }
  return FLOE_OK;
}

static floe_status prepare_fused(floe_kernel *kernel) {
  const batch_attrs *attrs = kernel->attrs;
  const char *mode = attrs->activation_mode;
  FLOE_REQUIRE(!mode || floe_text_equal(mode, "Identity") || floe_text_equal(mode, "Relu"),
               "'activation_mode' must be Identity or Relu, not '%s'", mode);
  FLOE_REQUIRE(kernel->in_count <= SIDE_INPUT + 1, "it may have one side input at most");
  return FLOE_OK;
}

static bool reads_statistics(const batch_attrs *attrs) {
  return !attrs->is_training || attrs->exponential_avg_factor != 1;
}

static floe_status fused_shape(floe_call *call) {
  const batch_attrs *attrs = call->attrs;
  floe_shape *shape = &call->shapes[Y];
  *shape = *floe_call_shape(call, X);
  FLOE_REQUIRE(shape->rank == 4 || shape->rank == 5, "'x' must have rank 4 or 5, not shape %s",
               floe_shape_show(shape).text);
  int64_t *channels = &shape->dims[floe_call_channel_axis(call, attrs->data_format)];
  FLOE_TRY(merge_channels(call, reads_statistics(call->attrs) ? VARIANCE : OFFSET, channels));
  if (call->in_count > SIDE_INPUT) {
    FLOE_TRY_IN(floe_shape_merge(shape, floe_call_shape(call, SIDE_INPUT)), "'side_input'");
  }
  for (int i = RUNNING_MEAN; i < call->out_count; i++) {
    call->shapes[i] = (floe_shape){i == RESERVE ? 0 : 1, {*channels}};
  }
  return FLOE_OK;
}

static floe_status measure_batch(const floe_call *call, const floe_batch_norm *map, float *mean,
                                 float *variance) {
  double *sums;
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), sums, 2 * (size_t)map->channels));
  double *squares = sums + map->channels;
  FLOE_PICK_TUNED(floe_call_machine(call)->isa, floe_batch_norm_moments)(map, sums, squares);
  double count = (double)(map->outer * map->inner);
  for (int64_t i = 0; i < map->channels; i++) {
    double shift = sums[i] / count;
    mean[i] = (float)(map->x[i * map->inner] + shift);
    variance[i] = (float)(squares[i] / count - shift * shift);
  }
  return FLOE_OK;
}

static void update_running(const floe_call *call, int result, int saved, int old,
                           float correction) {
  const batch_attrs *attrs = call->attrs;
  float weight = attrs->is_training ? attrs->exponential_avg_factor : 1;
  float *running = call->out[result]->data;
  for (int64_t i = 0; i < call->out[result]->count; i++) {
    running[i] = weight * correction * ((const float *)call->out[saved]->data)[i];
    running[i] += weight == 1 ? 0 : (1 - weight) * ((const float *)call->in[old]->data)[i];
  }
}

static void finish_fused(const floe_call *call) {
  const batch_attrs *attrs = call->attrs;
  float *y = call->out[Y]->data;
  int64_t count = call->out[Y]->count;
  if (call->in_count > SIDE_INPUT) {
    floe_accumulator_of(FLOE_FLOAT32)(y, call->in[SIDE_INPUT]->data, count);
  }
  if (attrs->activation_mode && floe_text_equal(attrs->activation_mode, "Relu")) {
    for (int64_t i = 0; i < count; i++) {
      y[i] = y[i] < 0 ? 0 : y[i];
    }
  }
}

static floe_status fused(floe_call *call) {
  const batch_attrs *attrs = call->attrs;
  floe_batch_norm map = describe(call, floe_call_channel_axis(call, attrs->data_format));
  if (call->out_count > RESERVE) {
    *(float *)call->out[RESERVE]->data = 0;
  }
  if (!call->in[X]->count) {
    for (int i = RUNNING_MEAN; i < RESERVE; i++) {
      for (int64_t j = 0; j < map.channels; j++) {
        ((float *)call->out[i]->data)[j] = NAN;
      }
    }
    return FLOE_OK;
  }
  float *mean = call->out[SAVED_MEAN]->data;
  float *variance = call->out[SAVED_VARIANCE]->data;
  float correction = 1;
  if (attrs->is_training) {
    int64_t count = map.outer * map.inner;
    correction = (float)count / (float)FLOE_MAX(count - 1, 1);
    FLOE_TRY(measure_batch(call, &map, mean, variance));
  } else {
    memcpy(mean, call->in[MEAN]->data, floe_tensor_size(call->in[MEAN]));
    memcpy(variance, call->in[VARIANCE]->data, floe_tensor_size(call->in[VARIANCE]));
  }
  update_running(call, RUNNING_MEAN, SAVED_MEAN, MEAN, 1);
  update_running(call, RUNNING_VARIANCE, SAVED_VARIANCE, VARIANCE, correction);
  map.mean = mean;
  map.offset = call->in[OFFSET]->data;
  FLOE_TRY(apply(call, &map, call->in[SCALE]->data, variance, attrs->epsilon));
  finish_fused(call);
  return FLOE_OK;
}

static floe_status global_shape(floe_call *call) {
  FLOE_TRY(floe_call_require_rank(call, X, 4));
  call->shapes[Y] = *floe_call_shape(call, X);
  return merge_channels(call, 4, &call->shapes[Y].dims[3]);
}

// Its operands are x, the mean, the variance, the offset and the scale.
static floe_status global(floe_call *call) {
  const batch_attrs *attrs = call->attrs;
  if (call->in[X]->dtype != FLOE_FLOAT32) {
    return floe_fail_type(call->in[X]->dtype);
  }
  floe_batch_norm map = describe(call, 3);
  map.mean = call->in[1]->data;
  map.offset = call->in[3]->data;
  return apply(call, &map, attrs->scale_after_normalization ? call->in[4]->data : NULL,
               call->in[2]->data, attrs->variance_epsilon);
}

typedef struct {
  int64_t depth_radius;
  float bias;
  float alpha;
  float beta;
} response_attrs;

static const floe_attr_field response_fields[] = {FLOE_FIELD(response_attrs, depth_radius),
                                                  FLOE_FIELD(response_attrs, bias),
                                                  FLOE_FIELD(response_attrs, alpha),
                                                  FLOE_FIELD(response_attrs, beta),
                                                  {0}};

static floe_status response_shape(floe_call *call) {
  int64_t radius = ((const response_attrs *)call->attrs)->depth_radius;
  FLOE_REQUIRE(radius >= 0 && radius < INT32_MAX, "'depth_radius' of %" PRId64 " is out of range",
               radius);
  FLOE_TRY(floe_call_require_rank(call, 0, 4));
  return floe_shape_of_first(call);
}

static floe_status response(floe_call *call) {
  const response_attrs *attrs = call->attrs;
  const floe_machine *machine = floe_call_machine(call);
  int64_t channels = call->in[0]->shape.dims[3];
  floe_lrn norm = {call->in[0]->data, call->out[0]->data,
                   channels,          FLOE_MIN(attrs->depth_radius, channels - 1),
                   attrs->bias,       attrs->alpha,
                   attrs->beta};
  size_t room = (size_t)(floe_threads_count(machine->threads) * floe_lrn_scratch_floats(&norm));
  FLOE_TRY(FLOE_NEW(machine->scratch, norm.squares, room));
  floe_parallel(machine->threads, call->in[0]->count / channels, 1 + GRAIN / 8 / channels,
                FLOE_PICK_TUNED(machine->isa, floe_lrn_pixels), &norm);
  return FLOE_OK;
}

static double response_flops(const floe_call *call) {
  const response_attrs *attrs = call->attrs;
  return 2 * (double)call->in[0]->count *
         (double)FLOE_MIN(attrs->depth_radius, call->in[0]->shape.dims[3]);
}

#define IN_PLACE (FLOE_OP_WIDENS | FLOE_OP_IN_PLACE)

const floe_op floe_normalization_ops[] = {
    {"FusedBatchNorm", fused_shape, fused, IN_PLACE, batch_fields},
    {"FusedBatchNormV2", fused_shape, fused, IN_PLACE, batch_fields},
    {"FusedBatchNormV3", fused_shape, fused, IN_PLACE, batch_fields},
    {"_FusedBatchNormEx", fused_shape, fused, FLOE_OP_WIDENS, batch_fields, prepare_fused},
    {"BatchNormWithGlobalNormalization", global_shape, global, IN_PLACE, batch_fields},
    {"LRN", response_shape, response, FLOE_OP_WIDENS, response_fields, .flops = response_flops},
    {0},
};
