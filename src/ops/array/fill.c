// Ops that repeat a value or a tensor.

#include "ops/array/region.h"
#include "ops/state/variants.h"
#include "tensor/convert.h"

static floe_status spelled_shape(floe_call *call) {
  return floe_call_dims(call, 0, &call->shapes[0]);
}

// Old graphs give the value as a vector of one element.
static floe_status fill_shape(floe_call *call) {
  const floe_shape *value = floe_call_shape(call, 1);
  FLOE_REQUIRE(value->rank <= 1 && floe_dim_compatible(floe_shape_count(value), 1),
               "'value' must be a scalar, not of shape %s", floe_shape_show(value).text);
  return spelled_shape(call);
}

static floe_status fill(floe_call *call) {
  floe_fill_elements(call, call->out[0], call->in[1]->data);
  return FLOE_OK;
}

// Inference may ask for a tensor like one whose shape it knows only in part.
static floe_status fill_result(floe_call *call, const void *value) {
  FLOE_REQUIRE(call->out[0], "the shape of the result is not known");
  floe_fill_elements(call, call->out[0], value);
  return FLOE_OK;
}

static floe_status zeros(floe_call *call) {
  return floe_dtype_is(call->out_types[0], FLOE_KIND_HANDLE)
             ? floe_variant_zeros(call)
             : fill_result(call, floe_zero_element(call->out_types[0]));
}

static floe_status ones(floe_call *call) {
  if (!floe_dtype_converts(call->out_types[0])) {
    return floe_fail_type(call->out_types[0]);
  }
  double _Complex one;
  floe_convert(call->out_types[0], &one, FLOE_INT32, &(int32_t){1}, 1);
  return fill_result(call, &one);
}

static floe_status broadcast_shape(floe_call *call) {
  const floe_shape *input = floe_call_shape(call, 0);
  floe_shape *result = &call->shapes[0];
  FLOE_TRY(floe_call_require_rank(call, 1, 1));
  FLOE_TRY(floe_call_dims(call, 1, result));
  for (int back = 1; result->rank >= 0 && back <= input->rank; back++) {
    int64_t dim = input->dims[input->rank - back];
    FLOE_REQUIRE(back <= result->rank &&
                     (dim == 1 || floe_dim_compatible(dim, result->dims[result->rank - back])),
                 "shape %s does not broadcast to %s", floe_shape_show(input).text,
                 floe_shape_show(result).text);
    if (dim > 1) {
      result->dims[result->rank - back] = dim;
    }
  }
  return FLOE_OK;
}

static floe_status broadcast(floe_call *call) {
  floe_region from;
  FLOE_TRY(floe_region_broadcast(&from, floe_call_shape(call, 0), &call->shapes[0]));
  return floe_region_result(call, 0, call->in[0], &from);
}

static floe_status tile_shape(floe_call *call) {
  floe_shape *result = &call->shapes[0];
  const floe_shape *input = floe_call_shape(call, 0);
  FLOE_TRY(floe_call_require_rank(call, 1, 1));
  FLOE_TRY(floe_call_dims(call, 1, result));
  FLOE_REQUIRE(floe_dim_compatible(input->rank, result->rank),
               "there are %d multiples for a tensor of shape %s", result->rank,
               floe_shape_show(input).text);
  if (result->rank < 0) {
    FLOE_TRY(floe_shape_of_rank(result, input->rank));
  }
  for (int axis = 0; axis < result->rank; axis++) {
    result->dims[axis] = floe_dim_multiply(result->dims[axis], floe_operand_dim(call, 0, axis));
  }
  return FLOE_OK;
}

static floe_status tile(floe_call *call) {
  floe_tensor *input = call->in[0];
  const floe_shape *shape = &call->shapes[0];
  if (floe_shape_equal(shape, &input->shape)) {
    floe_call_forward(call, 0, input);
    return FLOE_OK;
  }
  FLOE_TRY(floe_call_allocate(call, 0, shape));
  if (!call->out[0]->count) {
    return FLOE_OK;
  }
  int64_t to[FLOE_MAX_RANK];
  int64_t from[FLOE_MAX_RANK];
  floe_shape_strides(shape, to);
  floe_shape_strides(&input->shape, from);
  floe_walk walk;
  floe_walk_start(&walk, floe_dtype_size(input->dtype));
  for (int axis = 0; axis < shape->rank; axis++) {
    int64_t dim = input->shape.dims[axis];
    floe_walk_add(&walk, shape->dims[axis] / dim, dim * to[axis], 0);
    floe_walk_add(&walk, dim, to[axis], from[axis]);
  }
  floe_walk_copy(floe_call_machine(call), &walk, call->out[0]->data, input->data);
  return FLOE_OK;
}

const floe_op floe_fill_ops[] = {
    {"Fill", fill_shape, fill, FLOE_OP_MOVES | FLOE_OP_ANY_RANK},
    {"Empty", spelled_shape, zeros, FLOE_OP_ANY_RANK},
    {"ZerosLike", floe_shape_of_first, zeros,
     FLOE_OP_LAZY | FLOE_OP_READS_SHAPES | FLOE_OP_ANY_TYPE},
    {"OnesLike", floe_shape_of_first, ones, FLOE_OP_LAZY | FLOE_OP_READS_SHAPES},
    {"BroadcastTo", broadcast_shape, broadcast, FLOE_OP_SELECTS | FLOE_OP_ANY_RANK},
    {"Tile", tile_shape, tile, FLOE_OP_SELECTS | FLOE_OP_ANY_RANK},
    {0},
};
