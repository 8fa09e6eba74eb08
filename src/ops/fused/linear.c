// _FloeProduct and _FloeConvolution: one layer (layer.h) and its tail (tail.h).

#include "ops/fused/linear.h"

#include "ir/fused_ops.h"

static const floe_attr_field product_fields[] = {
    FLOE_LAYER_FIELDS("", floe_linear_attrs, layer),
    FLOE_PRECISION_FIELD("", floe_linear_attrs, layer),
    FLOE_RANGE_FIELDS("input_", floe_linear_attrs, layer.input),
    FLOE_NAMED_FIELD("transpose_weights", BOOL, floe_linear_attrs, layer.transpose_weights),
    FLOE_RESHAPE_FIELDS(floe_linear_attrs),
    FLOE_RESIDUAL_FIELDS(floe_linear_attrs),
    FLOE_FIELD(floe_linear_attrs, unit_axes),
    FLOE_FIELD(floe_linear_attrs, summed_axes),
    FLOE_FIELD(floe_linear_attrs, min_rank),
    FLOE_FIELD(floe_linear_attrs, max_rank),
    {0},
};

// Up to this many weights, a product of one row costs less than the checks around an evaluation.
#define FEW_WEIGHTS 16384

// The shortcut for a plain dense layer on one row. Once its weights are packed, a full evaluation
// has checked and loaded all operands but the input.
static bool multiply_one_row(const floe_kernel *kernel, floe_context *context,
                             floe_tensor *const *in, floe_tensor **result) {
  floe_layer *layer = &((floe_linear_attrs *)kernel->attrs)->layer;
  const floe_tensor *input = in[0];
  const int64_t *dims = layer->constant->shape.dims;
  bool is_one_row = input->shape.rank == 2 && input->shape.dims[0] == 1 && input->count == dims[0];
  floe_cached_weights *cached = atomic_load_explicit(&layer->slot, memory_order_acquire);
  floe_call call = {.kernel = kernel, .context = context, .in = (floe_tensor **)in};
  if (!is_one_row || input->dtype != FLOE_FLOAT32 || !floe_tensor_is_loaded(input) ||
      !floe_layer_has_constant_weights(&call, layer) || !floe_weights_packed(cached)) {
    return false;
  }
  floe_layer_matrix matrix = {layer->constant, cached, dims[0], dims[1]};
  floe_status status = floe_layer_epilogue(&call, layer, &matrix.epilogue);
  if (!status) {
    status = floe_pool_new(&context->pool, FLOE_FLOAT32, FLOE_SHAPE(1, dims[1]), result);
  }
  if (!status) {
    status = floe_layer_multiply(&matrix, &context->machine, 1, input->data, (*result)->data);
  }
  if (status) {
    // The full evaluation meets the same failure, and reports it.
    floe_status_free(status);
    floe_tensor_clear(result);
  }
  return status == FLOE_OK;
}

// Whether the product is a small matrix product of constants, with nothing after its epilogue.
static bool is_small_dense_layer(const floe_kernel *kernel) {
  const floe_linear_attrs *attrs = kernel->attrs;
  const floe_tensor *weights = attrs->layer.constant;
  for (int i = 1; i < kernel->in_count; i++) {
    const floe_value *operand = floe_node_input(kernel->node, i);
    if (!operand || !floe_value_constant(operand) || operand->node->is_fed) {
      return false;
    }
  }
  bool has_tail =
      attrs->tail.has_shape || attrs->tail.has_residual || attrs->tail.squeeze_dims.count;
  bool is_float32 = !attrs->layer.operands.precision && kernel->out_types[0] == FLOE_FLOAT32;
  return !has_tail && is_float32 && weights->shape.rank == 2 && weights->count <= FEW_WEIGHTS &&
         !attrs->layer.transpose_weights && attrs->unit_axes == 0 && attrs->summed_axes == 1 &&
         attrs->min_rank <= 2 && attrs->max_rank >= 2;
}

static floe_status prepare_product(floe_kernel *kernel) {
  floe_linear_attrs *attrs = kernel->attrs;
  FLOE_REQUIRE(attrs->unit_axes <= FLOE_MAX_RANK && attrs->summed_axes <= FLOE_MAX_RANK,
               "its weights cannot have more than %d axes", FLOE_MAX_RANK);
  FLOE_TRY(floe_tail_prepare(kernel, &attrs->tail, attrs->layer.input));
  FLOE_TRY(floe_layer_prepare(kernel, &attrs->layer, &(int){1}));
  if (is_small_dense_layer(kernel)) {
    kernel->shortcut = multiply_one_row;
  }
  return FLOE_OK;
}

// Where the two kinds of axes start in a product's weights.
typedef struct {
  int first_summed;
  int first_kept;
  int kept_count;
} weight_axes;

static weight_axes find_weight_axes(const floe_linear_attrs *attrs, const floe_shape *weights) {
  int first = (int)attrs->unit_axes;
  int summed = (int)attrs->summed_axes;
  int kept = weights->rank - first - summed;
  return attrs->layer.transpose_weights ? (weight_axes){first + kept, first, kept}
                                        : (weight_axes){first, first + summed, kept};
}

int64_t floe_product_depth(const floe_linear_attrs *attrs, const floe_shape *weights) {
  int first = find_weight_axes(attrs, weights).first_summed;
  return floe_shape_span(weights, first, first + (int)attrs->summed_axes);
}

static int64_t product_depth(const floe_call *call) {
  return floe_product_depth(call->attrs, floe_call_shape(call, 1));
}

static bool can_multiply(const floe_call *call, weight_axes axes) {
  const floe_linear_attrs *attrs = call->attrs;
  const floe_shape *input = floe_call_shape(call, 0);
  const floe_shape *weights = floe_call_shape(call, 1);
  int summed = (int)attrs->summed_axes;
  bool can = input->rank >= FLOE_MAX(attrs->min_rank, summed) && input->rank <= attrs->max_rank &&
             axes.kept_count >= 0 && call->in[1]->count != 0 &&
             floe_dim_compatible(floe_shape_span(weights, 0, (int)attrs->unit_axes), 1);
  for (int i = 0; can && i < summed; i++) {
    can = floe_dim_compatible(input->dims[input->rank - summed + i],
                              weights->dims[axes.first_summed + i]);
  }
  return can;
}

// The shape of the layer's own result.
static floe_status measure_product(const floe_call *call, floe_shape *shape) {
  const floe_linear_attrs *attrs = call->attrs;
  const floe_shape *weights = floe_call_shape(call, 1);
  weight_axes axes = find_weight_axes(attrs, weights);
  FLOE_REQUIRE(can_multiply(call, axes),
               "an input of shape %s cannot be multiplied by weights of shape %s",
               floe_shape_show(floe_call_shape(call, 0)).text, floe_shape_show(weights).text);
  floe_shape_copy(shape, floe_call_shape(call, 0));
  shape->rank -= (int)attrs->summed_axes;
  FLOE_TRY(floe_shape_extend(shape, weights->dims + axes.first_kept, axes.kept_count));
  int64_t channels = floe_shape_span(weights, axes.first_kept, axes.first_kept + axes.kept_count);
  return floe_layer_check_vectors(call, &attrs->layer, channels);
}

static floe_status product_shape(floe_call *call) {
  const floe_linear_attrs *attrs = call->attrs;
  FLOE_TRY(measure_product(call, &call->shapes[0]));
  return floe_tail_shape(call, &attrs->tail);
}

static floe_status multiply(floe_call *call) {
  floe_linear_attrs *attrs = call->attrs;
  floe_shape shape;
  floe_layer_target target;
  // Only a residual makes the tail look at the shape.
  if (attrs->tail.has_residual) {
    FLOE_TRY(measure_product(call, &shape));
  }
  FLOE_TRY(floe_tail_begin(call, &attrs->tail, &attrs->layer, &shape, &target));
  if (call->out[0]->count) {
    const floe_tensor *input = call->in[0];
    int64_t rows = floe_shape_span(&input->shape, 0, input->shape.rank - (int)attrs->summed_axes);
    floe_layer_matrix matrix;
    FLOE_TRY(floe_layer_as_matrix(call, &attrs->layer, product_depth(call), &matrix));
    matrix.epilogue = target.epilogue;
    matrix.input_format = floe_format_of(input->dtype, attrs->layer.input);
    FLOE_TRY(floe_layer_multiply(&matrix, floe_call_machine(call), rows, input->data,
                                 target.tensor->data));
  }
  return floe_tail_end(call, &attrs->tail, &attrs->layer, &target);
}

static double product_flops(const floe_call *call) {
  return 2 * (double)product_depth(call) * (double)call->out[0]->count;
}

static const floe_attr_field convolution_fields[] = {
    FLOE_LAYER_FIELDS("", floe_linear_attrs, layer),
    FLOE_PRECISION_FIELD("", floe_linear_attrs, layer),
    FLOE_RANGE_FIELDS("input_", floe_linear_attrs, layer.input),
    FLOE_LAYER_WINDOW_FIELDS("", floe_linear_attrs, layer),
    FLOE_NAMED_FIELD("depthwise", BOOL, floe_linear_attrs, layer.depthwise),
    FLOE_NAMED_FIELD("exact", BOOL, floe_linear_attrs, layer.exact),
    FLOE_RESHAPE_FIELDS(floe_linear_attrs),
    FLOE_RESIDUAL_FIELDS(floe_linear_attrs),
    {0},
};

static floe_status prepare_convolution(floe_kernel *kernel) {
  floe_linear_attrs *attrs = kernel->attrs;
  FLOE_TRY(floe_tail_prepare(kernel, &attrs->tail, attrs->layer.input));
  return floe_layer_prepare_convolution(kernel, &attrs->layer, &(int){1});
}

static floe_status convolution_shape(floe_call *call) {
  const floe_linear_attrs *attrs = call->attrs;
  floe_conv conv;
  call->shapes[0] = *floe_call_shape(call, 0);
  FLOE_TRY(floe_layer_measure_convolution(call, &attrs->layer, &call->shapes[0], &conv));
  return floe_tail_shape(call, &attrs->tail);
}

static floe_status convolve(floe_call *call) {
  floe_linear_attrs *attrs = call->attrs;
  floe_shape shape = *floe_call_shape(call, 0);
  floe_conv conv;
  floe_layer_target target;
  FLOE_TRY(floe_layer_measure_convolution(call, &attrs->layer, &shape, &conv));
  FLOE_TRY(floe_tail_begin(call, &attrs->tail, &attrs->layer, &shape, &target));
  if (call->out[0]->count) {
    conv.input = call->in[0]->data;
    conv.input_format = floe_format_of(call->in[0]->dtype, attrs->layer.input);
    conv.output = target.tensor->data;
    conv.epilogue = target.epilogue;
    FLOE_TRY(floe_layer_convolve(call, &attrs->layer, &conv));
  }
  return floe_tail_end(call, &attrs->tail, &attrs->layer, &target);
}

static double convolution_flops(const floe_call *call) {
  const floe_linear_attrs *attrs = call->attrs;
  int64_t depth = floe_shape_span(floe_call_shape(call, 1), 0, attrs->layer.depthwise ? 2 : 3);
  return 2 * (double)depth * (double)call->out[0]->count;
}

#define TRAITS (FLOE_OP_OWN_RESULTS | FLOE_OP_LAZY)

const floe_op floe_linear_ops[] = {
    {FLOE_PRODUCT_OP, product_shape, multiply, TRAITS, product_fields, prepare_product,
     .flops = product_flops},
    {FLOE_CONVOLUTION_OP, convolution_shape, convolve, TRAITS, convolution_fields,
     prepare_convolution, .flops = convolution_flops},
    {0},
};
