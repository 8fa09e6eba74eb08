#include "ops/fused/linear.h"

#include "kernels/gemm/panel.h"
#include "kernels/math/elementwise.h"
#include "ops/array/reshape.h"
#include "ops/fused/block.h"

typedef struct {
  floe_tensor *layer;
  floe_tensor *block;
  int64_t shape;
  int64_t residual;
  int64_t is_alike;
  int64_t squeezed;
  floe_shape summed;
  floe_shape columns;
  int64_t least_rank;
  int64_t most_rank;
} linear_attrs;

static const floe_attr_field linear_fields[] = {
    FLOE_FIELD(linear_attrs, layer),
    FLOE_FIELD(linear_attrs, block),
    FLOE_FIELD(linear_attrs, shape),
    FLOE_FIELD(linear_attrs, residual),
    FLOE_FIELD(linear_attrs, squeezed),
    FLOE_FIELD(linear_attrs, summed),
    FLOE_FIELD(linear_attrs, columns),
    FLOE_FIELD(linear_attrs, least_rank),
    FLOE_FIELD(linear_attrs, most_rank),
    FLOE_FIELD(linear_attrs, is_alike),
    {0},
};

static const floe_layer *layer_of(const floe_call *call) {
  return (floe_layer *)((const linear_attrs *)call->attrs)->layer->object;
}

static floe_block_layers *block_of(const floe_call *call) {
  return (floe_block_layers *)((const linear_attrs *)call->attrs)->block->object;
}

// Turns the shape of the linear part's result into the one that meets the residual.
static floe_status rearrange(const floe_call *call, floe_shape *shape) {
  const linear_attrs *self = call->attrs;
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
  const linear_attrs *self = call->attrs;
  floe_shape *shape = &call->shapes[0];
  FLOE_TRY(rearrange(call, shape));
  if (!self->residual) {
    return FLOE_OK;
  }
  const floe_shape *residual = floe_call_shape(call, (int)self->residual);
  return self->is_alike ? floe_shape_merge(shape, residual)
                        : floe_shape_broadcast(shape, residual, shape);
}

// Where the linear part writes, and what it does on the way.
typedef struct {
  floe_tensor *target;
  floe_epilogue epilogue;
} destination;

static floe_status open_destination(floe_call *call, floe_shape *linear, destination *place) {
  const linear_attrs *self = call->attrs;
  floe_tensor *residual = self->residual ? call->in[self->residual] : NULL;
  if (residual) {
    FLOE_TRY(rearrange(call, linear));
  }
  bool broadcasts = residual && !floe_shape_equal(linear, &residual->shape);
  if (residual && !broadcasts && residual != call->in[0] && floe_tensor_is_plain(residual) &&
      floe_call_owns(call, (int)self->residual)) {
    floe_call_forward(call, 0, residual);
  } else {
    FLOE_TRY(floe_call_allocate(call, 0, &call->shapes[0]));
  }
  place->target = call->out[0];
  place->epilogue = floe_layer_epilogue(layer_of(call));
  place->epilogue.activation = broadcasts ? FLOE_ACTIVATION_NONE : place->epilogue.activation;
  place->epilogue.residual = residual && !broadcasts ? residual->data : NULL;
  if (broadcasts && !floe_shape_equal(linear, &call->shapes[0])) {
    FLOE_TRY(floe_tensor_new(FLOE_FLOAT32, linear, &place->target));
    FLOE_TRY(floe_arena_own(floe_call_scratch(call), place->target, floe_tensor_disown));
  }
  return FLOE_OK;
}

// Adds a residual of another shape, which the epilogue could not.
static floe_status close_destination(const floe_call *call, const destination *place) {
  const linear_attrs *self = call->attrs;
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
  FLOE_PICK_TUNED(machine->isa, floe_apply_epilogue)
  (result->data, result->data, result->count, &layer_of(call)->epilogue);
  return FLOE_OK;
}

static floe_status convolution_shape(floe_call *call) {
  floe_conv conv;
  call->shapes[0] = *floe_call_shape(call, 0);
  FLOE_TRY(floe_layer_describe(layer_of(call), &call->shapes[0], &conv));
  return finish_shape(call);
}

static floe_status convolve(floe_call *call) {
  floe_shape shape = *floe_call_shape(call, 0);
  floe_conv conv;
  destination place;
  FLOE_TRY(floe_layer_describe(layer_of(call), &shape, &conv));
  FLOE_TRY(open_destination(call, &shape, &place));
  conv.input = call->in[0]->data;
  conv.output = place.target->data;
  conv.epilogue = place.epilogue;
  if (call->out[0]->count) {
    FLOE_TRY(floe_layer_weights_convolve(layer_of(call)->weights, floe_call_machine(call), &conv));
  }
  return close_destination(call, &place);
}

static floe_status block_shape(floe_call *call) {
  floe_inverted_residual block;
  call->shapes[0] = *floe_call_shape(call, 0);
  FLOE_TRY(floe_block_layers_describe(block_of(call), &call->shapes[0], &block));
  return finish_shape(call);
}

static floe_status run_block(floe_call *call) {
  floe_shape shape = *floe_call_shape(call, 0);
  floe_inverted_residual block;
  destination place;
  FLOE_TRY(floe_block_layers_describe(block_of(call), &shape, &block));
  FLOE_TRY(open_destination(call, &shape, &place));
  block.input = call->in[0]->data;
  block.output = place.target->data;
  block.stages[FLOE_STAGE_PROJECT].epilogue = place.epilogue;
  if (call->out[0]->count) {
    FLOE_TRY(floe_block_layers_run(block_of(call), floe_call_machine(call), &block));
  }
  return close_destination(call, &place);
}

static floe_status describe_product(const floe_call *call, floe_shape *shape) {
  const linear_attrs *self = call->attrs;
  *shape = *floe_call_shape(call, 0);
  bool fits = shape->rank >= self->least_rank && shape->rank <= self->most_rank;
  shape->rank -= self->summed.rank;
  for (int i = 0; fits && i < self->summed.rank; i++) {
    fits = floe_dim_compatible(shape->dims[shape->rank + i], self->summed.dims[i]);
  }
  FLOE_REQUIRE(fits, "an input of shape %s cannot be multiplied by weights of shape %s",
               floe_shape_show(floe_call_shape(call, 0)).text,
               floe_shape_show(&layer_of(call)->weights->tensor->shape).text);
  return floe_shape_extend(shape, self->columns.dims, self->columns.rank);
}

static floe_status product_shape(floe_call *call) {
  FLOE_TRY(describe_product(call, &call->shapes[0]));
  return finish_shape(call);
}

static floe_status multiply(floe_call *call) {
  const linear_attrs *self = call->attrs;
  const floe_tensor *input = call->in[0];
  floe_shape shape;
  destination place;
  if (self->residual) {
    FLOE_TRY(describe_product(call, &shape));
  }
  FLOE_TRY(open_destination(call, &shape, &place));
  if (call->out[0]->count) {
    FLOE_TRY(floe_layer_multiply(
        layer_of(call), floe_call_machine(call), &place.epilogue,
        floe_shape_span(&input->shape, 0, input->shape.rank - self->summed.rank), input->data,
        place.target->data));
  }
  return close_destination(call, &place);
}

static double layer_flops(const floe_call *call) {
  return 2 * (double)layer_of(call)->depth * (double)call->out[0]->count;
}

static double block_flops(const floe_call *call) {
  floe_shape shape = *floe_call_shape(call, 0);
  double flops = 0;
  for (int i = 0; i < FLOE_STAGE_COUNT; i++) {
    const floe_layer *layer = block_of(call)->stages[i];
    if (layer) {
      floe_status_free(floe_layer_describe(layer, &shape, &(floe_conv){0}));
      flops += 2 * (double)layer->depth * (double)floe_shape_count(&shape);
    }
  }
  return flops;
}

#define LINEAR(name, shape, evaluate, count)                                                       \
  { name, shape, evaluate, FLOE_OP_OWN_RESULTS, linear_fields, .flops = (count) }

const floe_op floe_linear_ops[] = {
    LINEAR(FLOE_CONVOLUTION_OP, convolution_shape, convolve, layer_flops),
    LINEAR(FLOE_PRODUCT_OP, product_shape, multiply, layer_flops),
    LINEAR(FLOE_BLOCK_OP, block_shape, run_block, block_flops),
    {0},
};
