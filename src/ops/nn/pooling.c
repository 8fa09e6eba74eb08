// Maximum and average pooling with their gradients, and grayscale dilation.

#include "kernels/nn/pooling.h"
#include "ir/fused_ops.h"
#include "ops/fused/layer.h"

#include "ops/array/region.h"
#include "ops/array/scatter.h"
#include "ops/math/numbers.h"
#include "ops/nn/window.h"
#include "tensor/convert.h"

typedef struct {
  floe_pooling_kind kind;
  int rank;
  bool has_list_operands; // `ksize` and `strides` are the last two operands.
  bool is_quantized;      // Operands 1 and 2 are the range, which passes through.
} pool_variant;

static floe_status prepare_pool(floe_kernel *kernel) {
  const pool_variant *variant = kernel->op->variant;
  if (floe_dtype_size(kernel->in_types[0]) > 1 && variant->is_quantized) {
    return floe_fail_type(kernel->in_types[0]);
  }
  return floe_window_prepare(kernel->attrs, variant->rank);
}

// A maximum over runs of channels is one over the width of images with a single channel.
static floe_status measure_across_channels(const floe_window_attrs *attrs, floe_shape *shape,
                                           floe_window *window) {
  const int64_t *size = attrs->ksize.items;
  int64_t run = size[3];
  FLOE_REQUIRE(size[0] == 1 && size[1] == 1 && size[2] == 1 && attrs->strides.count == 4 &&
                   !memcmp(size, attrs->strides.items, 4 * sizeof *size),
               "a window over channels must be 1 along other axes, and equal to its strides");
  FLOE_REQUIRE(shape->dims[3] < 0 || shape->dims[3] % run == 0,
               "a window of %" PRId64 " does not divide %" PRId64 " channels", run, shape->dims[3]);
  int64_t channels = shape->dims[3];
  shape->dims[3] = channels < 0 ? FLOE_UNKNOWN : channels / run;
  *window =
      (floe_window){floe_shape_span(shape, 0, 3),
                    1,
                    {FLOE_UNIT_AXIS, FLOE_UNIT_AXIS, {channels, shape->dims[3], run, run, 1, 0}}};
  return FLOE_OK;
}

static floe_status measure_dilation(const floe_call *call, const floe_shape *images,
                                    floe_window *window) {
  floe_shape filter;
  FLOE_TRY(floe_ranked_shape(call, 1, 3, &filter));
  FLOE_REQUIRE(floe_dim_compatible(filter.dims[2], images->dims[3]),
               "the input has %" PRId64 " channels, but the filter is for %" PRId64,
               images->dims[3], filter.dims[2]);
  return floe_window_measure(call->attrs, images, filter.dims, window);
}

static floe_status measure_pool(const floe_window_attrs *attrs, const floe_shape *images,
                                floe_window *window) {
  FLOE_TRY(floe_window_check_list(attrs, attrs->ksize, "ksize"));
  for (int64_t i = 0; i < attrs->explicit_paddings.count; i++) {
    FLOE_REQUIRE(attrs->explicit_paddings.items[i] < attrs->ksize.items[i / 2],
                 "the padding of axis %" PRId64 " must be less than the window", i / 2);
  }
  return floe_window_measure_pool(attrs, images, window);
}

// Gives the window, unless inference knows too little, and the shape of the result.
static floe_status measure(const floe_call *call, floe_window *window, floe_shape *shape) {
  const pool_variant *variant = call->kernel->op->variant;
  floe_window_attrs attrs = *(const floe_window_attrs *)call->attrs;
  FLOE_TRY(floe_ranked_shape(call, 0, attrs.rank, shape));
  if (variant->has_list_operands) {
    FLOE_TRY(floe_call_ints(call, call->in_count - 2, &attrs.ksize));
    FLOE_TRY(floe_call_ints(call, call->in_count - 1, &attrs.strides));
    if (call->is_inference && (!attrs.ksize.items || !attrs.strides.items)) {
      *shape = *FLOE_SHAPE(shape->dims[0], FLOE_UNKNOWN, FLOE_UNKNOWN, FLOE_UNKNOWN);
      return FLOE_OK;
    }
  }
  if (variant->kind == FLOE_POOL_MAXIMUM && call->out_count == 1 && attrs.rank == 4 &&
      !attrs.is_channels_first && attrs.ksize.count == 4 && attrs.ksize.items[3] > 1) {
    return measure_across_channels(&attrs, shape, window);
  }
  FLOE_TRY(floe_window_check_list(&attrs, attrs.strides, "strides"));
  if (variant->kind == FLOE_POOL_DILATION) {
    FLOE_TRY(measure_dilation(call, shape, window));
  } else {
    FLOE_TRY(measure_pool(&attrs, shape, window));
  }
  *shape = floe_window_shape(&attrs, window, window->channels);
  return FLOE_OK;
}

static floe_status pool_shape(floe_call *call) {
  const pool_variant *variant = call->kernel->op->variant;
  floe_window window;
  FLOE_TRY(measure(call, &window, &call->shapes[0]));
  for (int i = 1; i < call->out_count; i++) {
    if (variant->is_quantized) {
      FLOE_TRY(floe_call_require_rank(call, i, 0));
    }
    call->shapes[i] = variant->is_quantized ? *FLOE_SCALAR : call->shapes[0];
  }
  return FLOE_OK;
}

static floe_status describe(const floe_call *call, floe_pooling *pooling) {
  const pool_variant *variant = call->kernel->op->variant;
  floe_shape shape;
  *pooling = (floe_pooling){variant->kind, floe_dtype_storage(call->in[0]->dtype)};
  pooling->weights = variant->kind == FLOE_POOL_DILATION ? call->in[1]->data : NULL;
  FLOE_TRY(measure(call, &pooling->window, &shape));
  FLOE_TRY(floe_window_input(call, 0, &pooling->input));
  return floe_window_output(call, &pooling->output);
}

static floe_status pool_activations(floe_call *call) {
  floe_pooling pooling;
  FLOE_TRY(describe(call, &pooling));
  pooling.precision = floe_precision_of(call->in[0]->dtype);
  pooling.dtype = FLOE_FLOAT32;
  floe_pooling_run(floe_call_machine(call), &pooling);
  return FLOE_OK;
}

static floe_status pool(floe_call *call) {
  floe_pooling pooling;
  FLOE_TRY(describe(call, &pooling));
  floe_pooling_run(floe_call_machine(call), &pooling);
  floe_window_deliver(call, pooling.output);
  return FLOE_OK;
}

static floe_status pool_with_argmax(floe_call *call) {
  const floe_window_attrs *attrs = call->attrs;
  floe_tensor *indices = call->out[1];
  floe_pooling pooling;
  FLOE_TRY(describe(call, &pooling));
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), pooling.indices, (size_t)indices->count));
  floe_pooling_run(floe_call_machine(call), &pooling);
  int64_t image = floe_shape_span(&call->in[0]->shape, 1, 4);
  for (int64_t i = 0; !attrs->include_batch_in_index && i < indices->count; i++) {
    pooling.indices[i] %= image;
  }
  floe_convert(indices->dtype, indices->data, FLOE_INT64, pooling.indices, indices->count);
  return FLOE_OK;
}

// Works in int32, where sums do not overflow.
static floe_status pool_quantized(floe_call *call) {
  const floe_tensor *input = call->in[0];
  floe_tensor *output = call->out[0];
  for (int i = 1; i <= 2; i++) {
    memcpy(call->out[i]->data, call->in[i]->data, sizeof(float));
  }
  if (!output->count) {
    return FLOE_OK;
  }
  floe_pooling pooling;
  int32_t *wide;
  FLOE_TRY(describe(call, &pooling));
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), wide, (size_t)(input->count + output->count)));
  floe_convert(FLOE_INT32, wide, input->dtype, input->data, input->count);
  pooling.dtype = FLOE_INT32;
  pooling.input = wide;
  pooling.output = wide + input->count;
  floe_pooling_run(floe_call_machine(call), &pooling);
  floe_convert(output->dtype, output->data, FLOE_INT32, pooling.output, output->count);
  return FLOE_OK;
}

// Only the taps that fall inside the input are visited.
static double count_visited_taps(const floe_window *window) {
  double taps = 1;
  for (int axis = 0; axis < FLOE_WINDOW_AXES; axis++) {
    taps *= (double)FLOE_MIN(window->axes[axis].filter, window->axes[axis].input);
  }
  return taps;
}

static double pool_flops(const floe_call *call) {
  floe_window window = {0};
  floe_shape shape;
  floe_status_free(measure(call, &window, &shape));
  return (double)call->out[0]->count * count_visited_taps(&window);
}

static floe_status unpool_shape(floe_call *call) {
  floe_window window;
  floe_shape pooled;
  FLOE_REQUIRE(!((const floe_window_attrs *)call->attrs)->is_channels_first,
               "channels must be last");
  FLOE_TRY(measure(call, &window, &pooled));
  FLOE_TRY_IN(floe_shape_merge(&pooled, floe_call_shape(call, 2)), "'grad'");
  return floe_shape_of_first(call);
}

// Sends each element of operand 2 back to where its window had its maximum.
static floe_status unpool(floe_call *call) {
  const floe_tensor *pooled = call->in[2];
  floe_pooling pooling;
  char *maxima;
  FLOE_TRY(describe(call, &pooling));
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), maxima, floe_tensor_size(pooled)));
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), pooling.indices, (size_t)pooled->count));
  pooling.output = maxima;
  floe_pooling_run(floe_call_machine(call), &pooling);
  floe_ints places = {pooling.indices, pooled->count};
  FLOE_TRY(floe_check_indices(places, call->out[0]->count));
  memset(call->out[0]->data, 0, floe_tensor_size(call->out[0]));
  return floe_scatter(FLOE_COMBINE_ADD, call->out[0], places, 1, pooled);
}

// Operand 0 spells the shape of the images that were pooled.
static floe_status measure_average_gradient(const floe_call *call, floe_window *window,
                                            floe_shape *images) {
  const floe_window_attrs *attrs = call->attrs;
  floe_shape sizes;
  FLOE_TRY(floe_call_dims(call, 0, &sizes));
  FLOE_TRY(floe_shape_of_rank(images, attrs->rank));
  FLOE_TRY_IN(floe_shape_merge(images, &sizes), "'orig_input_shape'");
  FLOE_TRY(floe_window_check_list(attrs, attrs->strides, "strides"));
  FLOE_TRY(measure_pool(attrs, images, window));
  floe_shape pooled = floe_window_shape(attrs, window, window->channels);
  FLOE_TRY_IN(floe_shape_merge(&pooled, floe_call_shape(call, 1)), "'grad'");
  return FLOE_OK;
}

static floe_status average_gradient_shape(floe_call *call) {
  floe_window window;
  return measure_average_gradient(call, &window, &call->shapes[0]);
}

// Shares the gradient of one output pixel equally among the input pixels under its window.
static void spread_pixel(const floe_window *window, int64_t pixel, const double *gradient,
                         double *sums) {
  floe_rows rows = floe_rows_of(window, pixel);
  double covered = (double)(rows.spans[FLOE_DEPTH].count * rows.spans[FLOE_HEIGHT].count *
                            rows.spans[FLOE_WIDTH].count);
  while (floe_rows_next(&rows)) {
    for (int64_t tap = 0; tap < rows.count; tap++) {
      double *target = sums + (rows.pixel + tap * rows.step) * window->channels;
      for (int64_t i = 0; i < window->channels; i++) {
        target[i] += gradient[i] / covered;
      }
    }
  }
}

static floe_status average_gradient(floe_call *call) {
  const floe_tensor *result = call->out[0];
  floe_window window;
  floe_shape images;
  const void *source;
  void *target;
  double *gradient;
  double *sums;
  FLOE_TRY(measure_average_gradient(call, &window, &images));
  FLOE_TRY(floe_window_input(call, 1, &source));
  FLOE_TRY(floe_window_output(call, &target));
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), gradient, (size_t)window.channels));
  FLOE_TRY(floe_result_sums(call, 0, &sums));
  size_t pixel_size = (size_t)window.channels * floe_dtype_size(result->dtype);
  for (int64_t pixel = 0; pixel < floe_window_outputs(&window); pixel++) {
    floe_convert(FLOE_FLOAT64, gradient, result->dtype,
                 (const char *)source + (size_t)pixel * pixel_size, window.channels);
    spread_pixel(&window, pixel, gradient, sums);
  }
  floe_convert(result->dtype, target, FLOE_FLOAT64, sums, result->count);
  floe_window_deliver(call, target);
  return FLOE_OK;
}

static double average_gradient_flops(const floe_call *call) {
  floe_window window = {0};
  floe_shape images;
  floe_status_free(measure_average_gradient(call, &window, &images));
  return (double)call->in[1]->count * count_visited_taps(&window);
}

#define POOL(name, evaluate, ...)                                                                  \
  {                                                                                                \
    name, pool_shape, evaluate, FLOE_OP_WIDENS | FLOE_OP_ANY_RANK, floe_window_fields,             \
        prepare_pool, &(const pool_variant){__VA_ARGS__}, pool_flops                               \
  }

const floe_op floe_pooling_ops[] = {
    POOL("MaxPool", pool, FLOE_POOL_MAXIMUM, 4),
    POOL("MaxPoolV2", pool, FLOE_POOL_MAXIMUM, 4, .has_list_operands = true),
    POOL("MaxPool3D", pool, FLOE_POOL_MAXIMUM, 5),
    POOL("MaxPoolWithArgmax", pool_with_argmax, FLOE_POOL_MAXIMUM, 4),
    {"MaxPoolGrad", unpool_shape, unpool, FLOE_OP_WIDENS, floe_window_fields, prepare_pool,
     &(const pool_variant){FLOE_POOL_MAXIMUM, 4}},
    {"MaxPoolGradV2", unpool_shape, unpool, FLOE_OP_WIDENS, floe_window_fields, prepare_pool,
     &(const pool_variant){FLOE_POOL_MAXIMUM, 4, .has_list_operands = true}},
    {"MaxPool3DGrad", unpool_shape, unpool, FLOE_OP_WIDENS, floe_window_fields, prepare_pool,
     &(const pool_variant){FLOE_POOL_MAXIMUM, 5}},
    {"AvgPoolGrad", average_gradient_shape, average_gradient, FLOE_OP_WIDENS, floe_window_fields,
     prepare_pool, &(const pool_variant){FLOE_POOL_AVERAGE, 4}, average_gradient_flops},
    {"AvgPool3DGrad", average_gradient_shape, average_gradient, FLOE_OP_WIDENS, floe_window_fields,
     prepare_pool, &(const pool_variant){FLOE_POOL_AVERAGE, 5}, average_gradient_flops},
    POOL("AvgPool", pool, FLOE_POOL_AVERAGE, 4),
    // These two take the narrow activations of layers as they are.
    {FLOE_MAX_POOL_OP, pool_shape, pool_activations, 0, floe_window_fields, prepare_pool,
     &(const pool_variant){FLOE_POOL_MAXIMUM, 4}, pool_flops},
    {FLOE_AVERAGE_POOL_OP, pool_shape, pool_activations, 0, floe_window_fields, prepare_pool,
     &(const pool_variant){FLOE_POOL_AVERAGE, 4}, pool_flops},
    POOL("AvgPool3D", pool, FLOE_POOL_AVERAGE, 5),
    POOL("Dilation2D", pool, FLOE_POOL_DILATION, 4),
    POOL("QuantizedMaxPool", pool_quantized, FLOE_POOL_MAXIMUM, 4, .is_quantized = true),
    POOL("QuantizedAvgPool", pool_quantized, FLOE_POOL_AVERAGE, 4, .is_quantized = true),
    {0},
};
