// Ops that tell a tensor's shape, and arithmetic on such vectors.

#include "ops/array/region.h"

#define MEASURES (FLOE_OP_READS_SHAPES | FLOE_OP_LAZY | FLOE_OP_ANY_TYPE | FLOE_OP_ANY_RANK)

static floe_status store_sizes(floe_tensor *result, const int64_t *sizes) {
  for (int64_t i = 0; i < result->count; i++) {
    int64_t size = sizes[i] < 0 ? FLOE_UNKNOWN_VALUE : sizes[i];
    if (result->dtype == FLOE_INT64) {
      ((int64_t *)result->data)[i] = size;
    } else {
      FLOE_REQUIRE(size <= INT32_MAX, "the size %" PRId64 " does not fit into int32", size);
      ((int32_t *)result->data)[i] = (int32_t)size;
    }
  }
  return FLOE_OK;
}

static floe_status dims_shape(floe_call *call) {
  for (int i = 0; i < call->out_count; i++) {
    call->shapes[i].rank = 1;
    call->shapes[i].dims[0] = floe_call_shape(call, i)->rank;
  }
  return FLOE_OK;
}

static floe_status tell_dims(floe_call *call) {
  for (int i = 0; i < call->out_count; i++) {
    FLOE_REQUIRE(call->out[i], "the rank of input %d is not known", i);
    FLOE_TRY(store_sizes(call->out[i], floe_call_shape(call, i)->dims));
  }
  return FLOE_OK;
}

static floe_status tell_size(floe_call *call) {
  return store_sizes(call->out[0], &(int64_t){floe_shape_count(floe_call_shape(call, 0))});
}

static floe_status tell_rank(floe_call *call) {
  return store_sizes(call->out[0], &(int64_t){floe_call_shape(call, 0)->rank});
}

static floe_status require_vectors(const floe_call *call, int first) {
  for (int i = first; i < call->in_count; i++) {
    FLOE_TRY(floe_call_require_rank(call, i, 1));
  }
  return FLOE_OK;
}

static floe_status broadcast_args_shape(floe_call *call) {
  FLOE_TRY(require_vectors(call, 0));
  int64_t a = floe_operand_dim(call, 0, 0);
  int64_t b = floe_operand_dim(call, 1, 0);
  call->shapes[0] = *FLOE_SHAPE(a < 0 || b < 0 ? FLOE_UNKNOWN : FLOE_MAX(a, b));
  return FLOE_OK;
}

static floe_status read_broadcast(const floe_call *call, floe_shape shapes[2], floe_shape *joint) {
  FLOE_TRY(floe_call_dims(call, 0, &shapes[0]));
  FLOE_TRY(floe_call_dims(call, 1, &shapes[1]));
  return floe_shape_broadcast(&shapes[0], &shapes[1], joint);
}

static floe_status broadcast_args(floe_call *call) {
  floe_shape shapes[2];
  floe_shape joint;
  FLOE_TRY(read_broadcast(call, shapes, &joint));
  floe_store_integers(call->out[0], joint.dims);
  return FLOE_OK;
}

static floe_status gradient_args_shape(floe_call *call) {
  call->shapes[0] = call->shapes[1] = *FLOE_SHAPE(FLOE_UNKNOWN);
  return require_vectors(call, 0);
}

// The axes along which each operand is repeated. Equal shapes have none, not even their 1s.
static floe_status gradient_args(floe_call *call) {
  floe_shape shapes[2];
  floe_shape joint;
  FLOE_TRY(read_broadcast(call, shapes, &joint));
  bool differ = !floe_shape_equal(&shapes[0], &shapes[1]);
  for (int side = 0; side < 2; side++) {
    int64_t axes[FLOE_MAX_RANK];
    int64_t count = 0;
    int added = joint.rank - shapes[side].rank;
    for (int axis = 0; differ && axis < joint.rank; axis++) {
      if (axis < added || shapes[side].dims[axis - added] == 1) {
        axes[count++] = axis;
      }
    }
    FLOE_TRY(floe_result_integers(call, side, FLOE_SHAPE(count), axes));
  }
  return FLOE_OK;
}

static floe_status concat_offset_shape(floe_call *call) {
  FLOE_TRY(floe_call_require_rank(call, 0, 0));
  for (int i = 0; i < call->out_count; i++) {
    call->shapes[i] = *floe_call_shape(call, i + 1);
  }
  return require_vectors(call, 1);
}

static floe_status concat_offset(floe_call *call) {
  floe_shape first;
  int axis;
  int64_t offsets[FLOE_MAX_RANK] = {0};
  FLOE_TRY(floe_call_dims(call, 1, &first));
  FLOE_TRY(floe_operand_axis(call, 0, first.rank, &axis));
  first.dims[axis] = FLOE_UNKNOWN;
  for (int i = 0; i < call->out_count; i++) {
    floe_shape shape;
    FLOE_TRY(floe_call_dims(call, i + 1, &shape));
    FLOE_REQUIRE(floe_shape_compatible(&first, &shape), "shape %s does not match %s",
                 floe_shape_show(&shape).text, floe_shape_show(&first).text);
    floe_store_integers(call->out[i], offsets);
    offsets[axis] += shape.dims[axis];
  }
  return FLOE_OK;
}

const floe_op floe_shape_ops[] = {
    {"Shape", dims_shape, tell_dims, MEASURES},
    {"ShapeN", dims_shape, tell_dims, MEASURES},
    {"Size", floe_shape_scalars, tell_size, MEASURES},
    {"Rank", floe_shape_scalars, tell_rank, MEASURES},
    {"BroadcastArgs", broadcast_args_shape, broadcast_args, FLOE_OP_ANY_RANK},
    {"BroadcastGradientArgs", gradient_args_shape, gradient_args, FLOE_OP_ANY_RANK},
    {"ConcatOffset", concat_offset_shape, concat_offset, FLOE_OP_ANY_RANK},
    {0},
};
