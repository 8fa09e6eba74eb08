// Ops that put a tensor's elements into another order: transpositions, reversals and rolls.

#include "ops/array/region.h"

static floe_status transpose_shape(floe_call *call) {
  int rank = floe_call_shape(call, 0)->rank;
  floe_shape *result = &call->shapes[0];
  floe_ints order;
  FLOE_TRY(floe_call_require_rank(call, 1, 1));
  FLOE_TRY(floe_call_partial_ints(call, 1, &order));
  FLOE_REQUIRE(floe_dim_compatible(order.count, rank),
               "'perm' has %" PRId64 " axes for a tensor of rank %d", order.count, rank);
  FLOE_TRY(floe_shape_of_rank(result, FLOE_MAX(order.count, rank)));
  unsigned seen = 0;
  for (int i = 0; i < result->rank; i++) {
    if (!floe_item_is_unknown(call, order, i)) {
      int axis;
      FLOE_TRY(floe_normalize_axis(order.items[i], result->rank, &axis));
      FLOE_REQUIRE(!floe_has_bit(seen, axis), "'perm' has axis %d twice", axis);
      seen |= 1U << axis;
      result->dims[i] = floe_operand_dim(call, 0, axis);
    }
  }
  return FLOE_OK;
}

static floe_status transposed_region(const floe_call *call, floe_region *from) {
  floe_ints order;
  int64_t strides[FLOE_MAX_RANK];
  FLOE_TRY(floe_call_ints(call, 1, &order));
  floe_shape_strides(floe_call_shape(call, 0), strides);
  from->offset = 0;
  from->shape = call->shapes[0];
  for (int i = 0; i < order.count; i++) {
    int64_t axis = order.items[i] < 0 ? order.items[i] + order.count : order.items[i];
    from->strides[i] = strides[axis];
  }
  return FLOE_OK;
}

static floe_status transpose(floe_call *call) {
  floe_region from;
  FLOE_TRY(transposed_region(call, &from));
  return floe_region_result(call, 0, call->in[0], &from);
}

static floe_status conjugate_transpose(floe_call *call) {
  floe_tensor *result = call->out[0];
  floe_region from;
  floe_region to;
  FLOE_TRY(transposed_region(call, &from));
  floe_region_whole(&to, &result->shape);
  floe_region_copy(call, result, &to, call->in[0]->data, &from);
  for (int64_t i = 0; result->dtype == FLOE_COMPLEX64 && i < result->count; i++) {
    ((float _Complex *)result->data)[i] = ~((float _Complex *)result->data)[i];
  }
  for (int64_t i = 0; result->dtype == FLOE_COMPLEX128 && i < result->count; i++) {
    ((double _Complex *)result->data)[i] = ~((double _Complex *)result->data)[i];
  }
  return FLOE_OK;
}

static floe_status reverse_shape(floe_call *call) {
  FLOE_TRY(floe_call_require_rank(call, 1, 1));
  return floe_shape_of_first(call);
}

static void flip(floe_region *region, int axis, int64_t count) {
  floe_region_narrow(region, axis, count - 1, count, -1);
}

static floe_status reverse_by_flags(floe_call *call) {
  floe_region from;
  floe_region_whole(&from, floe_call_shape(call, 0));
  FLOE_REQUIRE(call->in[1]->count == from.shape.rank, "there are %" PRId64 " flags for rank %d",
               call->in[1]->count, from.shape.rank);
  for (int axis = 0; axis < from.shape.rank; axis++) {
    if (((const bool *)call->in[1]->data)[axis]) {
      flip(&from, axis, from.shape.dims[axis]);
    }
  }
  return floe_region_result(call, 0, call->in[0], &from);
}

static floe_status reverse(floe_call *call) {
  floe_ints axes;
  floe_region from;
  FLOE_TRY(floe_call_ints(call, 1, &axes));
  floe_region_whole(&from, floe_call_shape(call, 0));
  unsigned seen = 0;
  for (int64_t i = 0; from.shape.rank && i < axes.count; i++) {
    int axis;
    FLOE_TRY(floe_normalize_axis(axes.items[i], from.shape.rank, &axis));
    FLOE_REQUIRE(!floe_has_bit(seen, axis), "axis %d is given twice", axis);
    seen |= 1U << axis;
    flip(&from, axis, from.shape.dims[axis]);
  }
  return floe_region_result(call, 0, call->in[0], &from);
}

typedef struct {
  int64_t seq_dim;
  int64_t batch_dim;
} sequence_attrs;

static const floe_attr_field sequence_fields[] = {
    FLOE_FIELD(sequence_attrs, seq_dim), FLOE_FIELD(sequence_attrs, batch_dim), {0}};

static floe_status sequence_shape(floe_call *call) {
  const sequence_attrs *attrs = call->attrs;
  floe_shape *result = &call->shapes[0];
  FLOE_TRY(reverse_shape(call));
  FLOE_REQUIRE(attrs->seq_dim != attrs->batch_dim &&
                   FLOE_MIN(attrs->seq_dim, attrs->batch_dim) >= 0 &&
                   FLOE_MAX(attrs->seq_dim, attrs->batch_dim) < result->rank,
               "'seq_dim' and 'batch_dim' must be two different axes of shape %s",
               floe_shape_show(result).text);
  int64_t *batch = &result->dims[attrs->batch_dim];
  int64_t lengths = floe_operand_dim(call, 1, 0);
  FLOE_REQUIRE(floe_dim_compatible(*batch, lengths),
               "there are %" PRId64 " lengths for %" PRId64 " sequences", lengths, *batch);
  *batch = FLOE_MAX(*batch, lengths);
  return FLOE_OK;
}

static floe_status reverse_sequences(floe_call *call) {
  const sequence_attrs *attrs = call->attrs;
  int axis = (int)attrs->seq_dim;
  int64_t dim = call->shapes[0].dims[axis];
  floe_ints lengths;
  FLOE_TRY(floe_call_ints(call, 1, &lengths));
  FLOE_TRY_IN(floe_check_indices(lengths, dim + 1), "'seq_lengths'");
  for (int64_t i = 0; i < lengths.count; i++) {
    floe_region rest;
    floe_region_whole(&rest, &call->shapes[0]);
    floe_region_narrow(&rest, (int)attrs->batch_dim, i, 1, 1);
    floe_region to = rest;
    floe_region from = rest;
    floe_region_narrow(&to, axis, 0, lengths.items[i], 1);
    flip(&from, axis, lengths.items[i]);
    floe_region_copy(call, call->out[0], &to, call->in[0]->data, &from);
    floe_region_narrow(&rest, axis, lengths.items[i], dim - lengths.items[i], 1);
    floe_region_copy(call, call->out[0], &rest, call->in[0]->data, &rest);
  }
  return FLOE_OK;
}

static floe_status roll_shape(floe_call *call) {
  const floe_shape *shifts = floe_call_shape(call, 1);
  FLOE_REQUIRE(floe_call_shape(call, 0)->rank != 0, "a scalar cannot be rolled");
  FLOE_REQUIRE(shifts->rank <= 1 && floe_shape_compatible(shifts, floe_call_shape(call, 2)),
               "'shift' and 'axis' must both be scalars, or vectors of one length");
  return floe_shape_of_first(call);
}

// Each shifted axis cuts the tensor in two, and the halves change places.
static void roll_from(const floe_call *call, const int64_t *shifts, int axis, const floe_region *to,
                      const floe_region *from) {
  if (axis == to->shape.rank) {
    floe_region_copy(call, call->out[0], to, call->in[0]->data, from);
    return;
  }
  int64_t shift = shifts[axis];
  int64_t rest = to->shape.dims[axis] - shift;
  for (int half = 0; half < (shift ? 2 : 1); half++) {
    floe_region to_half = *to;
    floe_region from_half = *from;
    floe_region_narrow(&to_half, axis, half ? 0 : shift, half ? shift : rest, 1);
    floe_region_narrow(&from_half, axis, half ? rest : 0, half ? shift : rest, 1);
    roll_from(call, shifts, axis + 1, &to_half, &from_half);
  }
}

static floe_status roll(floe_call *call) {
  floe_ints amounts;
  floe_ints axes;
  floe_region whole;
  int64_t shifts[FLOE_MAX_RANK] = {0};
  FLOE_TRY(floe_call_ints(call, 1, &amounts));
  FLOE_TRY(floe_call_ints(call, 2, &axes));
  floe_region_whole(&whole, &call->shapes[0]);
  for (int64_t i = 0; i < axes.count; i++) {
    int axis;
    FLOE_TRY(floe_normalize_axis(axes.items[i], whole.shape.rank, &axis));
    int64_t dim = whole.shape.dims[axis];
    shifts[axis] = (shifts[axis] + amounts.items[i] % dim + dim) % dim;
  }
  roll_from(call, shifts, 0, &whole, &whole);
  return FLOE_OK;
}

const floe_op floe_reorder_ops[] = {
    {"Transpose", transpose_shape, transpose, FLOE_OP_SELECTS | FLOE_OP_LAZY | FLOE_OP_ANY_RANK},
    {"ConjugateTranspose", transpose_shape, conjugate_transpose, FLOE_OP_ANY_RANK},
    {"Reverse", reverse_shape, reverse_by_flags, FLOE_OP_SELECTS | FLOE_OP_ANY_RANK},
    {"ReverseV2", reverse_shape, reverse, FLOE_OP_SELECTS | FLOE_OP_ANY_RANK},
    {"ReverseSequence", sequence_shape, reverse_sequences, 0, sequence_fields},
    {"Roll", roll_shape, roll, FLOE_OP_ANY_RANK},
    {0},
};
