#include "ops/fused/layer.h"

#include "kernels/elementwise.h"
#include "kernels/panel.h"
#include "ops/array/reshape.h"
#include "ops/fused/weights.h"
#include "ops/nn/window.h"

typedef struct {
  floe_tensor *weights;
  floe_tensor *scale;
  floe_tensor *bias;
  int64_t shape;
  int64_t residual;
  int64_t squeezed;
  int64_t activation;
  float low;
  float high;
  float slope;
  // Of a convolution.
  floe_ints strides;
  floe_ints dilations;
  floe_ints explicit_paddings;
  const char *padding;
  bool is_depthwise;
  floe_window_attrs window;
  // Of a product.
  floe_shape summed;
  floe_shape columns;
  int64_t least_rank;
  int64_t most_rank;
  bool is_transposed;
} layer;

static const floe_attr_field layer_fields[] = {
    FLOE_FIELD(layer, weights),
    FLOE_FIELD(layer, scale),
    FLOE_FIELD(layer, bias),
    FLOE_FIELD(layer, shape),
    FLOE_FIELD(layer, residual),
    FLOE_FIELD(layer, squeezed),
    FLOE_FIELD(layer, activation),
    FLOE_FIELD(layer, low),
    FLOE_FIELD(layer, high),
    FLOE_FIELD(layer, slope),
    FLOE_FIELD(layer, strides),
    FLOE_FIELD(layer, dilations),
    FLOE_FIELD(layer, explicit_paddings),
    FLOE_FIELD(layer, padding),
    FLOE_FIELD(layer, is_depthwise),
    FLOE_FIELD(layer, summed),
    FLOE_FIELD(layer, columns),
    FLOE_FIELD(layer, least_rank),
    FLOE_FIELD(layer, most_rank),
    FLOE_FIELD(layer, is_transposed),
    {0},
};

// Turns the shape of the linear part's result into the one that meets the residual.
static floe_status rearrange(const floe_call *call, floe_shape *shape) {
  const layer *self = call->attrs;
  for (int axis = shape->rank - 1; self->squeezed && axis >= 0; axis--) {
    if (self->squeezed >> axis & 1) {
      FLOE_REQUIRE(floe_dim_compatible(shape->dims[axis], 1),
                   "axis %d of shape %s cannot be squeezed", axis, floe_shape_show(shape).text);
      floe_shape_remove(shape, axis);
    }
  }
  if (!self->shape) {
    return FLOE_OK;
  }
  floe_shape before = *shape;
  return floe_reshape_shape(call, &before, (int)self->shape, shape);
}

static floe_status finish_shape(floe_call *call) {
  const layer *self = call->attrs;
  floe_shape *shape = &call->shapes[0];
  FLOE_TRY(rearrange(call, shape));
  return self->residual
             ? floe_shape_broadcast(shape, floe_call_shape(call, (int)self->residual), shape)
             : FLOE_OK;
}

// Where the linear part writes, and what it does on the way.
typedef struct {
  floe_tensor *target;
  floe_epilogue epilogue;
} destination;

static floe_epilogue activation_of(const layer *self) {
  return (floe_epilogue){.activation = (floe_activation)self->activation,
                         .low = self->low,
                         .high = self->high,
                         .slope = self->slope};
}

static floe_status open_destination(floe_call *call, floe_shape *linear, destination *place) {
  const layer *self = call->attrs;
  floe_tensor *residual = self->residual ? call->in[self->residual] : NULL;
  FLOE_TRY(residual ? rearrange(call, linear) : FLOE_OK);
  bool broadcasts = residual && !floe_shape_equal(linear, &residual->shape);
  if (residual && !broadcasts && residual != call->in[0] && floe_tensor_is_plain(residual) &&
      floe_call_owns(call, (int)self->residual)) {
    floe_call_forward(call, 0, residual);
  } else {
    FLOE_TRY(floe_call_allocate(call, 0, &call->shapes[0]));
  }
  place->target = call->out[0];
  place->epilogue = broadcasts ? (floe_epilogue){0} : activation_of(self);
  place->epilogue.scale = self->scale ? self->scale->data : NULL;
  place->epilogue.bias = self->bias ? self->bias->data : NULL;
  place->epilogue.residual = residual && !broadcasts ? residual->data : NULL;
  if (broadcasts && !floe_shape_equal(linear, &call->shapes[0])) {
    FLOE_TRY(floe_tensor_new(FLOE_FLOAT32, linear, &place->target));
    FLOE_TRY(floe_arena_own(floe_call_scratch(call), place->target, floe_tensor_disown));
  }
  return FLOE_OK;
}

// Adds a residual of another shape, which the epilogue could not.
static floe_status close_destination(const floe_call *call, const destination *place) {
  const layer *self = call->attrs;
  floe_tensor *result = call->out[0];
  if (!self->residual || place->epilogue.residual || !result->count) {
    return FLOE_OK;
  }
  static const floe_instruction add = {FLOE_DO_ADD, {0, 1, FLOE_IMMEDIATE}};
  static const floe_dtype types[] = {FLOE_FLOAT32, FLOE_FLOAT32};
  const floe_machine *machine = floe_call_machine(call);
  floe_element_program_source source = {&add, 1, types, 2, types, &(int){2}, 1};
  floe_element_program program;
  floe_tensor *terms[] = {place->target, call->in[self->residual]};
  FLOE_TRY(floe_element_program_compile(&source, machine->scratch, &program));
  FLOE_TRY(floe_element_program_run(&program, machine, terms, &result));
  floe_epilogue activation = activation_of(self);
  if (activation.activation) {
    FLOE_PICK_TUNED(machine->isa, floe_finish_row)
    (result->data, result->data, result->count, &activation);
  }
  return FLOE_OK;
}

static floe_status prepare_convolution(floe_kernel *kernel) {
  layer *self = kernel->attrs;
  self->window = (floe_window_attrs){.strides = self->strides,
                                     .dilations = self->dilations,
                                     .explicit_paddings = self->explicit_paddings,
                                     .padding = self->padding};
  FLOE_TRY(floe_window_prepare(&self->window, 4));
  return floe_window_check_list(&self->window, self->strides, "strides");
}

static floe_status describe_convolution(const floe_call *call, floe_conv *conv, floe_shape *shape) {
  const layer *self = call->attrs;
  const int64_t *filter = floe_weights_shape(floe_weights_of(self->weights))->dims;
  floe_window window;
  FLOE_TRY(floe_ranked_shape(call, 0, 4, shape));
  FLOE_TRY(floe_window_measure(&self->window, shape, filter, &window));
  int64_t channels = window.channels < 0 ? filter[2] : window.channels;
  int64_t groups = self->is_depthwise ? channels : channels / filter[2];
  FLOE_REQUIRE(self->is_depthwise ? channels == filter[2]
                                  : groups && channels % filter[2] == 0 && filter[3] % groups == 0,
               "the input has %" PRId64 " channels, but the filter is for %" PRId64, channels,
               filter[2]);
  *conv = (floe_conv){window.batch,
                      window.axes[FLOE_HEIGHT],
                      window.axes[FLOE_WIDTH],
                      channels,
                      self->is_depthwise ? channels * filter[3] : filter[3],
                      groups};
  *shape = floe_window_shape(&self->window, &window, conv->output_channels);
  return FLOE_OK;
}

static floe_status convolution_shape(floe_call *call) {
  floe_conv conv;
  FLOE_TRY(describe_convolution(call, &conv, &call->shapes[0]));
  return finish_shape(call);
}

static floe_status convolve(floe_call *call) {
  const layer *self = call->attrs;
  floe_conv conv;
  floe_shape shape;
  destination place;
  FLOE_TRY(describe_convolution(call, &conv, &shape));
  FLOE_TRY(open_destination(call, &shape, &place));
  conv.input = call->in[0]->data;
  conv.output = place.target->data;
  conv.epilogue = place.epilogue;
  if (call->out[0]->count) {
    FLOE_TRY(floe_weights_convolve(floe_weights_of(self->weights), floe_call_machine(call), &conv));
  }
  return close_destination(call, &place);
}

static floe_status describe_product(const floe_call *call, floe_shape *shape) {
  const layer *self = call->attrs;
  floe_shape_copy(shape, floe_call_shape(call, 0));
  bool fits = shape->rank >= self->least_rank && shape->rank <= self->most_rank;
  shape->rank -= self->summed.rank;
  for (int i = 0; fits && i < self->summed.rank; i++) {
    fits = floe_dim_compatible(shape->dims[shape->rank + i], self->summed.dims[i]);
  }
  FLOE_REQUIRE(fits, "an input of shape %s cannot be multiplied by weights of shape %s",
               floe_shape_show(floe_call_shape(call, 0)).text,
               floe_shape_show(floe_weights_shape(floe_weights_of(self->weights))).text);
  return floe_shape_extend(shape, self->columns.dims, self->columns.rank);
}

static floe_status product_shape(floe_call *call) {
  FLOE_TRY(describe_product(call, &call->shapes[0]));
  return finish_shape(call);
}

static floe_status multiply(floe_call *call) {
  const layer *self = call->attrs;
  const floe_tensor *input = call->in[0];
  floe_shape shape;
  destination place;
  FLOE_TRY(self->residual ? describe_product(call, &shape) : FLOE_OK);
  FLOE_TRY(open_destination(call, &shape, &place));
  int64_t depth = floe_shape_count(&self->summed);
  int64_t columns = floe_shape_count(&self->columns);
  floe_gemm gemm = {.rows =
                        floe_shape_span(&input->shape, 0, input->shape.rank - self->summed.rank),
                    .columns = columns,
                    .depth = depth,
                    .a = input->data,
                    .a_stride = depth,
                    .b_stride = self->is_transposed ? depth : columns,
                    .transpose_b = self->is_transposed,
                    .c = place.target->data,
                    .c_stride = columns,
                    .epilogue = place.epilogue};
  if (call->out[0]->count) {
    FLOE_TRY(floe_weights_multiply(floe_weights_of(self->weights), floe_call_machine(call), &gemm));
  }
  return close_destination(call, &place);
}

// Each result is a sum over the weights of its channel.
static double layer_flops(const floe_call *call) {
  const layer *self = call->attrs;
  const floe_shape *filter = floe_weights_shape(floe_weights_of(self->weights));
  int64_t depth = self->padding ? floe_shape_span(filter, 0, self->is_depthwise ? 2 : 3)
                                : floe_shape_count(&self->summed);
  return 2 * (double)depth * (double)call->out[0]->count;
}

const floe_op floe_layer_ops[] = {
    {FLOE_CONVOLUTION_OP, convolution_shape, convolve, FLOE_OP_OWN_RESULTS, layer_fields,
     prepare_convolution, .flops = layer_flops},
    {FLOE_PRODUCT_OP, product_shape, multiply, FLOE_OP_OWN_RESULTS, layer_fields,
     .flops = layer_flops},
    {0},
};
