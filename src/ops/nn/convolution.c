// Convolutions in one to three dimensions, their transposes, and the gradients of their filters.

#include "ops/nn/convolution.h"

#include "kernels/conv/transposed.h"
#include "ops/array/region.h"

static const floe_convolution_kind *kind_of(const floe_kernel *kernel) {
  return kernel->op->variant;
}

floe_status floe_convolution_prepare(floe_kernel *kernel) {
  floe_window_attrs *attrs = kernel->attrs;
  const floe_convolution_kind *kind = kind_of(kernel);
  int64_t rank = kind->rank ? kind->rank : attrs->strides.count;
  FLOE_REQUIRE(rank >= 3 && rank <= 5, "'strides' must have 3 to 5 items, not %" PRId64, rank);
  FLOE_TRY(floe_window_prepare(attrs, (int)rank));
  FLOE_TRY(floe_window_check_list(attrs, attrs->strides, "strides"));
  if (!kind->rank) {
    FLOE_REQUIRE(attrs->batch_dims >= 0 && attrs->batch_dims <= FLOE_MAX_RANK + 1 - rank,
                 "'batch_dims' of %" PRId64 " is out of range", attrs->batch_dims);
    FLOE_REQUIRE(attrs->groups > 0, "'groups' must be positive, not %" PRId64, attrs->groups);
  } else {
    attrs->batch_dims = 1;
  }
  return kind->is_fused ? floe_fused_tail_prepare(kernel, &attrs->tail) : FLOE_OK;
}

static floe_status count_groups(const floe_window_attrs *attrs, bool is_depthwise,
                                int64_t filter_channels, floe_im2col_conv *conv) {
  int64_t channels = conv->window.channels;
  if (is_depthwise) {
    FLOE_REQUIRE(floe_dim_compatible(channels, filter_channels),
                 "the input has %" PRId64 " channels, but the filter is for %" PRId64, channels,
                 filter_channels);
    conv->groups = FLOE_MAX(channels, filter_channels);
    conv->output_channels = floe_dim_multiply(conv->groups, conv->output_channels);
  } else if (channels >= 0 && filter_channels >= 0) {
    FLOE_REQUIRE(channels && channels % filter_channels == 0,
                 "the input's %" PRId64 " channels are no multiple of the filter's %" PRId64,
                 channels, filter_channels);
    conv->groups = channels / filter_channels;
    FLOE_REQUIRE(!attrs->groups || attrs->groups == conv->groups,
                 "the shapes make %" PRId64 " groups, not %" PRId64, conv->groups, attrs->groups);
    FLOE_REQUIRE(conv->output_channels < 0 || conv->output_channels % conv->groups == 0,
                 "%" PRId64 " output channels cannot be split into %" PRId64 " groups",
                 conv->output_channels, conv->groups);
  }
  return FLOE_OK;
}

floe_status floe_convolution_measure(const floe_window_attrs *attrs, bool is_depthwise,
                                     const floe_shape *images, const floe_shape *filter,
                                     floe_im2col_conv *conv) {
  FLOE_REQUIRE(floe_shape_count(filter) != 0, "the filter, of shape %s, is empty",
               floe_shape_show(filter).text);
  conv->output_channels = filter->dims[attrs->rank - 1];
  FLOE_TRY(floe_window_measure(attrs, images, filter->dims, &conv->window));
  return count_groups(attrs, is_depthwise, filter->dims[attrs->rank - 2], conv);
}

floe_status floe_convolution_describe(const floe_call *call, const floe_shape *images, int filter,
                                      floe_im2col_conv *conv) {
  const floe_window_attrs *attrs = call->attrs;
  floe_shape shape;
  FLOE_TRY(floe_ranked_shape(call, filter, attrs->rank, &shape));
  conv->dtype = call->in[filter]->dtype;
  conv->filter = call->in[filter]->data;
  return floe_convolution_measure(attrs, kind_of(call->kernel)->is_depthwise, images, &shape, conv);
}

// Takes the batch, however many axes it has, as one.
static floe_status describe_forward(const floe_call *call, floe_im2col_conv *conv) {
  const floe_window_attrs *attrs = call->attrs;
  int batch_rank = (int)attrs->batch_dims;
  floe_shape input;
  FLOE_TRY(floe_ranked_shape(call, 0, batch_rank + attrs->rank - 1, &input));
  floe_shape images = {1, {floe_shape_span(&input, 0, batch_rank)}};
  FLOE_TRY(floe_shape_extend(&images, input.dims + batch_rank, attrs->rank - 1));
  return floe_convolution_describe(call, &images, 1, conv);
}

static floe_status forward_shape(floe_call *call) {
  const floe_window_attrs *attrs = call->attrs;
  floe_im2col_conv conv;
  FLOE_TRY(describe_forward(call, &conv));
  floe_shape images = floe_window_shape(attrs, &conv.window, conv.output_channels);
  floe_shape *result = &call->shapes[0];
  FLOE_TRY(floe_ranked_shape(call, 0, (int)attrs->batch_dims + attrs->rank - 1, result));
  result->rank = (int)attrs->batch_dims;
  FLOE_TRY(floe_shape_extend(result, images.dims + 1, images.rank - 1));
  return floe_fused_tail_check(call, &attrs->tail, conv.output_channels);
}

static bool is_planar(const floe_window *window) {
  const floe_conv_axis *depth = &window->axes[FLOE_DEPTH];
  return depth->filter == 1 && depth->stride == 1 && depth->input == depth->output;
}

floe_conv floe_convolution_planar(const floe_im2col_conv *conv) {
  const floe_window *window = &conv->window;
  return (floe_conv){
      .batch = window->batch * window->axes[FLOE_DEPTH].input,
      .height = window->axes[FLOE_HEIGHT],
      .width = window->axes[FLOE_WIDTH],
      .input_channels = window->channels,
      .output_channels = conv->output_channels,
      .groups = conv->groups,
      .filter = conv->filter,
  };
}

floe_status floe_convolution_run(const floe_call *call, const floe_im2col_conv *conv,
                                 const floe_epilogue *epilogue, const void *input, void *output) {
  const floe_window *window = &conv->window;
  bool has_volumes = conv->groups == 1 && floe_window_inputs(window) && floe_window_outputs(window);
  if (conv->dtype != FLOE_FLOAT32 || !(is_planar(window) || has_volumes)) {
    return floe_im2col_run(floe_call_machine(call), conv, input, output);
  }
  floe_conv planar = floe_convolution_planar(conv);
  planar.input = input;
  planar.output = output;
  planar.epilogue = *epilogue;
  if (is_planar(window)) {
    return floe_conv_run(floe_call_machine(call), &planar);
  }
  planar.batch = window->batch;
  return floe_conv_run_volumes(floe_call_machine(call), &planar, &window->axes[FLOE_DEPTH]);
}

static floe_status forward(floe_call *call) {
  const floe_window_attrs *attrs = call->attrs;
  floe_im2col_conv conv;
  floe_epilogue epilogue;
  const void *input;
  void *output;
  FLOE_TRY(describe_forward(call, &conv));
  FLOE_TRY(floe_fused_tail_epilogue(call, &attrs->tail, &epilogue));
  if (epilogue.residual) {
    FLOE_TRY(floe_window_input(call, call->in_count - 1, &input));
    epilogue.residual = input;
  }
  FLOE_TRY(floe_window_input(call, 0, &input));
  FLOE_TRY(floe_window_output(call, &output));
  FLOE_TRY(floe_convolution_run(call, &conv, &epilogue, input, output));
  floe_window_deliver(call, output);
  floe_fused_tail_finish(call, &attrs->tail);
  return FLOE_OK;
}

// The shape that operand 0 spells. It may give only the height and the width.
static floe_status requested_shape(const floe_call *call, floe_shape *shape) {
  const floe_window_attrs *attrs = call->attrs;
  FLOE_TRY(floe_call_require_rank(call, 0, 1));
  FLOE_TRY(floe_call_dims(call, 0, shape));
  if (shape->rank == 2 && attrs->rank == 4) {
    floe_shape filter;
    floe_shape images;
    FLOE_TRY(floe_ranked_shape(call, 1, 4, &filter));
    FLOE_TRY(floe_ranked_shape(call, 2, 4, &images));
    FLOE_TRY(floe_shape_insert(shape, attrs->is_channels_first ? 0 : 2, filter.dims[2]));
    FLOE_TRY(floe_shape_insert(shape, 0, images.dims[0]));
  }
  FLOE_REQUIRE(shape->rank < 0 || shape->rank == attrs->rank,
               "'input_sizes' must have %d items, not %d", attrs->rank, shape->rank);
  while (shape->rank < attrs->rank) {
    shape->rank = FLOE_MAX(shape->rank, 0);
    shape->dims[shape->rank++] = FLOE_UNKNOWN;
  }
  return FLOE_OK;
}

static floe_status transposed_shape(floe_call *call) {
  const floe_window_attrs *attrs = call->attrs;
  floe_shape *result = &call->shapes[0];
  floe_im2col_conv conv;
  FLOE_TRY(requested_shape(call, result));
  FLOE_TRY(floe_convolution_describe(call, result, 1, &conv));
  floe_shape expected = floe_window_shape(attrs, &conv.window, conv.output_channels);
  FLOE_TRY_IN(floe_shape_merge(&expected, floe_call_shape(call, 2)),
              "'out_backprop' is not what a convolution makes of shape %s",
              floe_shape_show(result).text);
  result->dims[0] = expected.dims[0];
  return FLOE_OK;
}

static floe_status transposed(floe_call *call) {
  floe_im2col_conv conv;
  const void *source;
  void *target;
  FLOE_TRY(floe_convolution_describe(call, &call->out[0]->shape, 1, &conv));
  FLOE_TRY(floe_window_input(call, 2, &source));
  FLOE_TRY(floe_window_output(call, &target));
  floe_conv planar = floe_convolution_planar(&conv);
  if (conv.dtype == FLOE_FLOAT32 && is_planar(&conv.window) && floe_transposed_conv_pays(&planar)) {
    FLOE_TRY(floe_transposed_conv_run(floe_call_machine(call), &planar, source, target));
  } else {
    FLOE_TRY(floe_im2col_run_transposed(floe_call_machine(call), &conv, source, target));
  }
  floe_window_deliver(call, target);
  return FLOE_OK;
}

// The operands are the images, the filter's shape, and the gradient of the convolved images.
static floe_status describe_filter_gradient(const floe_call *call, floe_shape *filter,
                                            floe_im2col_conv *conv) {
  const floe_window_attrs *attrs = call->attrs;
  floe_shape images;
  floe_shape sizes;
  FLOE_TRY(floe_ranked_shape(call, 0, attrs->rank, &images));
  FLOE_TRY(floe_call_dims(call, 1, &sizes));
  FLOE_TRY(floe_shape_of_rank(filter, attrs->rank));
  FLOE_TRY_IN(floe_shape_merge(filter, &sizes), "'filter_sizes'");
  conv->dtype = call->in[0]->dtype;
  FLOE_TRY(
      floe_convolution_measure(attrs, kind_of(call->kernel)->is_depthwise, &images, filter, conv));
  floe_shape expected = floe_window_shape(attrs, &conv->window, conv->output_channels);
  FLOE_TRY_IN(floe_shape_merge(&expected, floe_call_shape(call, 2)), "'out_backprop'");
  return FLOE_OK;
}

static floe_status filter_gradient_shape(floe_call *call) {
  floe_im2col_conv conv;
  return describe_filter_gradient(call, &call->shapes[0], &conv);
}

static floe_status filter_gradient(floe_call *call) {
  floe_im2col_conv conv;
  floe_shape filter;
  const void *images;
  const void *gradient;
  FLOE_TRY(describe_filter_gradient(call, &filter, &conv));
  FLOE_TRY(floe_window_input(call, 0, &images));
  FLOE_TRY(floe_window_input(call, 2, &gradient));
  return floe_im2col_filter_gradient(floe_call_machine(call), &conv, images, gradient,
                                     call->out[0]->data);
}

// Each element of the convolved images meets its channel's share of the filter.
static double count_flops(const floe_call *call, const floe_tensor *convolved,
                          const floe_shape *filter) {
  int depth_axes = filter->rank - (kind_of(call->kernel)->is_depthwise ? 2 : 1);
  return 2 * (double)convolved->count * (double)floe_shape_span(filter, 0, depth_axes);
}

static double forward_flops(const floe_call *call) {
  return count_flops(call, call->out[0], floe_call_shape(call, 1));
}

static double transposed_flops(const floe_call *call) {
  return count_flops(call, call->in[2], floe_call_shape(call, 1));
}

static double filter_gradient_flops(const floe_call *call) {
  return count_flops(call, call->in[2], &call->out[0]->shape);
}

#define CONVOLUTION(name, direction, ...)                                                          \
  {                                                                                                \
    name, direction##_shape, direction, FLOE_OP_WIDENS | FLOE_OP_ANY_RANK, floe_window_fields,     \
        floe_convolution_prepare, &(const floe_convolution_kind){__VA_ARGS__}, direction##_flops   \
  }

const floe_op floe_convolution_ops[] = {
    CONVOLUTION("Conv", forward, 0),
    CONVOLUTION("Conv2D", forward, 4),
    CONVOLUTION("Conv3D", forward, 5),
    CONVOLUTION("DepthwiseConv2dNative", forward, 4, .is_depthwise = true),
    CONVOLUTION("_FusedConv2D", forward, 4, .is_fused = true),
    CONVOLUTION("_FusedDepthwiseConv2dNative", forward, 4, .is_depthwise = true, .is_fused = true),
    CONVOLUTION("Conv2DBackpropInput", transposed, 4),
    CONVOLUTION("Conv3DBackpropInputV2", transposed, 5),
    CONVOLUTION("DepthwiseConv2dNativeBackpropInput", transposed, 4, .is_depthwise = true),
    CONVOLUTION("Conv2DBackpropFilter", filter_gradient, 4),
    CONVOLUTION("Conv3DBackpropFilterV2", filter_gradient, 5),
    CONVOLUTION("DepthwiseConv2dNativeBackpropFilter", filter_gradient, 4, .is_depthwise = true),
    {0},
};
