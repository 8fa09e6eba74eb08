#include "ops/fused/layer.h"

#include <math.h>

#include "ops/nn/convolution.h"
#include "tensor/convert.h"

static const struct {
  const char *name;
  int64_t arg_count;
} activations[] = {
    [FLOE_ACTIVATION_NONE] = {"none"},      [FLOE_ACTIVATION_RELU] = {"relu"},
    [FLOE_ACTIVATION_CLAMP] = {"clamp", 2}, [FLOE_ACTIVATION_LEAKY_RELU] = {"leaky_relu", 1},
    [FLOE_ACTIVATION_SWISH] = {"swish"},    [FLOE_ACTIVATION_HARD_SWISH] = {"hard_swish"},
    [FLOE_ACTIVATION_GELU] = {"gelu"},      [FLOE_ACTIVATION_GELU_TANH] = {"gelu_tanh"},
    [FLOE_ACTIVATION_TANH] = {"tanh"},      [FLOE_ACTIVATION_SIGMOID] = {"sigmoid"},
};

const char *floe_activation_spell(const floe_epilogue *epilogue, float args[2], size_t *arg_count) {
  args[0] = epilogue->activation == FLOE_ACTIVATION_CLAMP ? epilogue->low : epilogue->slope;
  args[1] = epilogue->high;
  *arg_count = (size_t)activations[epilogue->activation].arg_count;
  return activations[epilogue->activation].name;
}

static floe_status read_activation(floe_layer *layer) {
  size_t index = 0;
  while (index < FLOE_COUNT(activations) &&
         !floe_text_equal(activations[index].name, layer->activation)) {
    index++;
  }
  FLOE_REQUIRE(index < FLOE_COUNT(activations), "there is no activation '%s'", layer->activation);
  floe_floats args = layer->activation_args;
  FLOE_REQUIRE(args.count == activations[index].arg_count,
               "the activation '%s' takes %" PRId64 " arguments, not %" PRId64, layer->activation,
               activations[index].arg_count, args.count);
  layer->epilogue.activation = (floe_activation)index;
  if (index == FLOE_ACTIVATION_CLAMP) {
    layer->epilogue.low = args.items[0];
    layer->epilogue.high = args.items[1];
  } else if (index == FLOE_ACTIVATION_LEAKY_RELU) {
    layer->epilogue.slope = args.items[0];
  }
  return FLOE_OK;
}

floe_status floe_range_check(floe_range_attrs range, floe_dtype dtype, const char *name) {
  bool may_be_zero = dtype != FLOE_UINT8;
  FLOE_REQUIRE((range.scale > 0 && range.scale < INFINITY) || (range.scale == 0 && may_be_zero),
               "'%s_scale' must be a positive number, not %g", name, range.scale);
  FLOE_REQUIRE(range.zero_point >= 0 && range.zero_point <= UINT8_MAX,
               "'%s_zero_point' must be from 0 to 255, not %" PRId64, name, range.zero_point);
  return FLOE_OK;
}

static const struct {
  const char *name;
  floe_dtype dtype;
} precisions[] = {
    [FLOE_PRECISION_FLOAT32] = {"float32", FLOE_FLOAT32},
    [FLOE_PRECISION_BFLOAT16] = {"bfloat16", FLOE_BFLOAT16},
    [FLOE_PRECISION_INT8] = {"int8", FLOE_UINT8},
};

const char *floe_precision_name(floe_precision precision) {
  return precisions[precision].name;
}

floe_dtype floe_precision_dtype(floe_precision precision) {
  return precisions[precision].dtype;
}

bool floe_precision_parse(const char *name, floe_precision *precision) {
  for (size_t i = 0; i < FLOE_COUNT(precisions); i++) {
    if (floe_text_equal(precisions[i].name, name)) {
      *precision = (floe_precision)i;
      return true;
    }
  }
  return false;
}

floe_dtype floe_layer_packed_type(const floe_layer *layer) {
  return floe_precision_dtype(layer->operands.precision);
}

static floe_status read_precision(floe_layer *layer) {
  FLOE_TRY(floe_range_check(layer->input, FLOE_FLOAT32, "input"));
  floe_precision precision = FLOE_PRECISION_FLOAT32;
  FLOE_REQUIRE(!layer->precision || floe_precision_parse(layer->precision, &precision),
               "there is no precision '%s'", layer->precision);
  layer->operands = floe_format_of(floe_precision_dtype(precision), layer->input);
  return FLOE_OK;
}

floe_status floe_layer_prepare(floe_kernel *kernel, floe_layer *layer, int *operand) {
  layer->weights = *operand;
  *operand += floe_layer_operand_count(layer);
  const floe_value *weights = floe_node_input(kernel->node, layer->weights);
  layer->constant = weights ? floe_value_constant(weights) : NULL;
  FLOE_TRY(read_activation(layer));
  FLOE_TRY(read_precision(layer));
  return floe_weights_slot_prepare(kernel, &layer->slot);
}

floe_status floe_layer_prepare_convolution(floe_kernel *kernel, floe_layer *layer, int *operand) {
  static const int64_t no_strides[] = {1, 1, 1, 1};
  floe_window_attrs *window = &layer->window;
  if (!window->strides.count) {
    window->strides = (floe_ints){no_strides, FLOE_COUNT(no_strides)};
  }
  FLOE_TRY(floe_window_prepare(window, 4));
  FLOE_TRY(floe_window_check_list(window, window->strides, "strides"));
  return floe_layer_prepare(kernel, layer, operand);
}

floe_status floe_layer_check_vectors(const floe_call *call, const floe_layer *layer,
                                     int64_t channels) {
  for (int i = 1; i < floe_layer_operand_count(layer); i++) {
    const floe_tensor *vector = call->in[layer->weights + i];
    FLOE_REQUIRE(floe_dim_compatible(vector->count, channels),
                 "input %d, of shape %s, must have a number for each of %" PRId64 " channels",
                 layer->weights + i, floe_shape_show(&vector->shape).text, channels);
  }
  return FLOE_OK;
}

floe_status floe_layer_measure_convolution(const floe_call *call, const floe_layer *layer,
                                           floe_shape *shape, floe_conv *conv) {
  FLOE_REQUIRE(shape->rank == 4, "the input must have rank 4, not shape %s",
               floe_shape_show(shape).text);
  FLOE_TRY(floe_call_require_rank(call, layer->weights, 4));
  floe_im2col_conv sizes = {0};
  FLOE_TRY(floe_convolution_measure(&layer->window, layer->depthwise, shape,
                                    floe_call_shape(call, layer->weights), &sizes));
  *conv = floe_convolution_planar(&sizes);
  conv->is_exact = layer->exact;
  conv->operands = layer->operands;
  *shape = floe_window_shape(&layer->window, &sizes.window, sizes.output_channels);
  return floe_layer_check_vectors(call, layer, sizes.output_channels);
}

floe_status floe_layer_epilogue(const floe_call *call, const floe_layer *layer,
                                floe_epilogue *epilogue) {
  floe_tensor *const *vector = &call->in[layer->weights + 1];
  *epilogue = layer->epilogue;
  if (layer->has_scale) {
    FLOE_TRY(floe_tensor_load(*vector));
    epilogue->scale = (*vector++)->data;
  }
  if (layer->has_bias) {
    FLOE_TRY(floe_tensor_load(*vector));
    epilogue->bias = (*vector)->data;
  }
  return FLOE_OK;
}

static floe_status find_cached(const floe_call *call, floe_layer *layer, floe_weight_layout layout,
                               int64_t division, floe_cached_weights **cached) {
  *cached = NULL;
  if (!floe_layer_has_constant_weights(call, layer)) {
    return FLOE_OK;
  }
  floe_packing packing = {
      {call->in[layer->weights]}, layout, division, floe_layer_packed_type(layer)};
  return floe_weights_find(call, &layer->slot, &packing, cached);
}

floe_status floe_weights_as_float32(const floe_tensor *weights, floe_arena *scratch,
                                    const floe_tensor **floats) {
  *floats = weights;
  if (weights->dtype == FLOE_FLOAT32) {
    return FLOE_OK;
  }
  const void *elements;
  floe_tensor *made;
  char *aligned;
  FLOE_TRY(floe_weights_borrow(weights, scratch, &elements));
  FLOE_TRY(FLOE_RESERVE(scratch, aligned, floe_tensor_size(weights)));
  floe_copy(aligned, elements, floe_tensor_size(weights));
  FLOE_TRY(floe_weights_give_back(weights));
  FLOE_TRY(floe_tensor_new(FLOE_FLOAT32, &weights->shape, &made));
  floe_convert(FLOE_FLOAT32, made->data, weights->dtype, aligned, weights->count);
  *floats = made;
  return floe_arena_own(scratch, made, floe_tensor_disown);
}

// Only float32 weights that are multiplied in float32 can be read where they lie.
static bool must_pack(const floe_tensor *weights, floe_format operands) {
  return weights->dtype != FLOE_FLOAT32 || operands.precision != FLOE_PRECISION_FLOAT32;
}

// Gives new packed weights to the cache if the caller claimed them, and else to this call alone.
static floe_status keep_packed(const floe_machine *machine, floe_cached_weights *cached,
                               bool is_claimed, floe_packed *packed) {
  if (is_claimed) {
    floe_weights_publish(cached, packed, floe_packed_free);
    return FLOE_OK;
  }
  return floe_arena_own(machine->scratch, packed, floe_packed_free);
}

floe_status floe_layer_convolve(const floe_call *call, floe_layer *layer, floe_conv *conv) {
  const floe_machine *machine = floe_call_machine(call);
  const floe_tensor *filter = call->in[layer->weights];
  floe_weight_layout layout = layer->exact ? FLOE_LAYOUT_EXACT_FILTER : FLOE_LAYOUT_FILTER;
  floe_cached_weights *cached;
  FLOE_TRY(find_cached(call, layer, layout, conv->groups, &cached));
  bool is_needed = must_pack(filter, layer->operands);
  int64_t pixels = conv->batch * conv->height.output * conv->width.output;
  bool is_claimed = floe_weights_claim_packing(cached, is_needed ? INT64_MAX : pixels);
  conv->packed = floe_weights_packed(cached);
  if (!conv->packed && (is_claimed || is_needed)) {
    floe_packed *packed;
    FLOE_TRY(floe_weights_as_float32(filter, machine->scratch, &filter));
    FLOE_TRY(floe_conv_pack(machine, conv, filter, &packed));
    FLOE_TRY(keep_packed(machine, cached, is_claimed, packed));
    conv->packed = packed;
  }
  if (conv->packed) {
    return floe_conv_run(machine, conv);
  }
  FLOE_TRY(floe_weights_borrow(filter, machine->scratch, &conv->filter));
  FLOE_TRY(floe_conv_run(machine, conv));
  return floe_weights_give_back(filter);
}

floe_status floe_layer_as_matrix(const floe_call *call, floe_layer *layer, int64_t depth,
                                 floe_layer_matrix *matrix) {
  matrix->weights = call->in[layer->weights];
  matrix->depth = depth;
  matrix->input_format = (floe_format){0};
  matrix->operands = layer->operands;
  matrix->channels = matrix->weights->count / depth;
  matrix->is_transposed = layer->transpose_weights;
  FLOE_TRY(floe_layer_epilogue(call, layer, &matrix->epilogue));
  floe_weight_layout layout =
      layer->transpose_weights ? FLOE_LAYOUT_TRANSPOSED_MATRIX : FLOE_LAYOUT_MATRIX;
  return find_cached(call, layer, layout, depth, &matrix->cached);
}

floe_status floe_layer_multiply(const floe_layer_matrix *matrix, const floe_machine *machine,
                                int64_t rows, const void *input, void *output) {
  floe_gemm gemm = {.rows = rows,
                    .columns = matrix->channels,
                    .depth = matrix->depth,
                    .a = input,
                    .a_stride = matrix->depth,
                    .b_stride = matrix->is_transposed ? matrix->depth : matrix->channels,
                    .transpose_b = matrix->is_transposed,
                    .c = output,
                    .c_stride = matrix->channels,
                    .epilogue = matrix->epilogue,
                    .a_format = matrix->input_format,
                    .operands = matrix->operands};
  bool is_needed = must_pack(matrix->weights, matrix->operands);
  bool is_claimed = floe_weights_claim_packing(matrix->cached, is_needed ? INT64_MAX : rows);
  gemm.packed = floe_weights_packed(matrix->cached);
  if (!gemm.packed && (is_claimed || is_needed)) {
    const floe_tensor *floats;
    floe_packed *packed;
    FLOE_TRY(floe_weights_as_float32(matrix->weights, machine->scratch, &floats));
    FLOE_TRY(floe_gemm_pack(machine, &gemm, floats, &packed));
    FLOE_TRY(keep_packed(machine, matrix->cached, is_claimed, packed));
    gemm.packed = packed;
  }
  if (gemm.packed) {
    return floe_gemm_run(machine, &gemm);
  }
  FLOE_TRY(floe_weights_borrow(matrix->weights, machine->scratch, &gemm.b));
  FLOE_TRY(floe_gemm_run(machine, &gemm));
  return floe_weights_give_back(matrix->weights);
}
