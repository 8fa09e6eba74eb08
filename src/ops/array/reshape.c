// Ops that give the same bytes under another shape or type.

#include "ops/array/reshape.h"

#include "ops/array/region.h"

typedef struct {
  floe_ints squeeze_dims;
  floe_shape shape;
} reshape_attrs;

static const floe_attr_field fields[] = {
    FLOE_FIELD(reshape_attrs, squeeze_dims), FLOE_FIELD(reshape_attrs, shape), {0}};

static floe_status view(floe_call *call) {
  return floe_call_view(call, 0, call->in[0], 0, &call->shapes[0]);
}

// The product of all dimensions but `skipped` and those that are 0.
static int64_t count_without_zeros(const floe_shape *shape, int skipped) {
  int64_t product = shape->rank < 0 ? FLOE_UNKNOWN : 1;
  for (int axis = 0; axis < shape->rank; axis++) {
    if (axis != skipped && shape->dims[axis]) {
      product = floe_dim_multiply(product, shape->dims[axis]);
    }
  }
  return product;
}

// Works out the dimension `open`, if the input and all the others are known. Where another is 0,
// a -1 stands for what is left once the zeros are dropped from both shapes.
static void solve_dimension(const floe_shape *input, floe_shape *result, int open, bool is_wild) {
  int64_t others = count_without_zeros(result, open);
  bool has_zero = floe_shape_count(result) == 0;
  int64_t count = has_zero ? count_without_zeros(input, -1) : floe_shape_count(input);
  if (others > 0 && count >= 0 && (is_wild || !has_zero)) {
    result->dims[open] = count / others;
  }
}

floe_status floe_reshape_shape(const floe_call *call, const floe_shape *input, int operand,
                               floe_shape *result) {
  floe_ints sizes;
  FLOE_REQUIRE(floe_call_shape(call, operand)->rank <= 1,
               "'shape' must be a vector, not of shape %s",
               floe_shape_show(floe_call_shape(call, operand)).text);
  FLOE_TRY(floe_call_partial_ints(call, operand, &sizes));
  if (sizes.count < 0 || sizes.count > FLOE_MAX_RANK) {
    return floe_shape_of_rank(result, sizes.count);
  }
  result->rank = (int)sizes.count;
  int open = -1;
  int wild = -1;
  for (int axis = 0; axis < result->rank; axis++) {
    bool is_unknown = floe_item_is_unknown(call, sizes, axis);
    int64_t size = is_unknown ? FLOE_UNKNOWN : sizes.items[axis];
    FLOE_REQUIRE(size >= -1, "'shape' holds the negative dimension %" PRId64, size);
    FLOE_REQUIRE(is_unknown || size >= 0 || wild < 0, "only one dimension may be -1");
    open = size < 0 ? axis : open;
    wild = size < 0 && !is_unknown ? axis : wild;
    result->dims[axis] = size;
  }
  if (open >= 0) {
    solve_dimension(input, result, open, open == wild);
  }
  if (!floe_dim_compatible(floe_shape_count(input), floe_shape_count(result))) {
    if (open >= 0) {
      result->dims[open] = FLOE_UNKNOWN;
    }
    return floe_fail(FLOE_INVALID, "a tensor of shape %s cannot be given the shape %s",
                     floe_shape_show(input).text, floe_shape_show(result).text);
  }
  return FLOE_OK;
}

static floe_status reshape_shape(floe_call *call) {
  return floe_reshape_shape(call, floe_call_shape(call, 0), 1, &call->shapes[0]);
}

static floe_status expand_shape(floe_call *call) {
  const floe_shape *input = floe_call_shape(call, 0);
  int axis;
  FLOE_TRY(floe_operand_axis(call, 1, input->rank + 1, &axis));
  if (axis < 0) {
    return floe_shape_of_rank(&call->shapes[0], input->rank + 1);
  }
  call->shapes[0] = *input;
  return floe_shape_insert(&call->shapes[0], axis, 1);
}

static floe_status squeeze_shape(floe_call *call) {
  const floe_shape *input = floe_call_shape(call, 0);
  floe_ints listed = ((const reshape_attrs *)call->attrs)->squeeze_dims;
  if (!listed.count && !floe_shape_is_known(input)) {
    return FLOE_OK;
  }
  unsigned dropped = 0;
  for (int64_t i = 0; i < listed.count; i++) {
    int axis;
    FLOE_TRY(floe_normalize_axis(listed.items[i], input->rank, &axis));
    FLOE_REQUIRE(floe_dim_compatible(input->dims[axis], 1),
                 "axis %d of shape %s cannot be squeezed, since it is not 1", axis,
                 floe_shape_show(input).text);
    dropped |= 1U << axis;
  }
  floe_shape *result = &call->shapes[0];
  result->rank = 0;
  for (int axis = 0; axis < input->rank; axis++) {
    bool is_dropped = listed.count ? floe_has_bit(dropped, axis) : input->dims[axis] == 1;
    if (!is_dropped) {
      result->dims[result->rank++] = input->dims[axis];
    }
  }
  return FLOE_OK;
}

static floe_status ensure_shape(floe_call *call) {
  const floe_shape *expected = &((const reshape_attrs *)call->attrs)->shape;
  call->shapes[0] = *floe_call_shape(call, 0);
  FLOE_REQUIRE(floe_shape_compatible(&call->shapes[0], expected),
               "the tensor has shape %s, where %s is expected",
               floe_shape_show(&call->shapes[0]).text, floe_shape_show(expected).text);
  return floe_shape_merge(&call->shapes[0], expected);
}

static floe_status bitcast_shape(floe_call *call) {
  int64_t from = (int64_t)floe_dtype_size(call->kernel->in_types[0]);
  int64_t to = (int64_t)floe_dtype_size(call->out_types[0]);
  floe_shape *result = &call->shapes[0];
  *result = *floe_call_shape(call, 0);
  if (from >= to) {
    return from > to ? floe_shape_append(result, from / to) : FLOE_OK;
  }
  FLOE_REQUIRE(result->rank && floe_dim_compatible(result->dims[result->rank - 1], to / from),
               "to make %s, the last dimension of shape %s must be %" PRId64,
               floe_dtype_name(call->out_types[0]), floe_shape_show(result).text, to / from);
  result->rank--;
  return FLOE_OK;
}

// A view could be misaligned for its new type.
static floe_status bitcast(floe_call *call) {
  floe_copy_rows(floe_call_machine(call), 1, (int64_t)floe_tensor_size(call->out[0]),
                 call->out[0]->data, 0, call->in[0]->data, 0);
  return FLOE_OK;
}

const floe_op floe_reshape_ops[] = {
    {"Reshape", reshape_shape, view, FLOE_OP_VIEWS | FLOE_OP_ANY_RANK},
    {"ExpandDims", expand_shape, view, FLOE_OP_VIEWS},
    {"Squeeze", squeeze_shape, view, FLOE_OP_VIEWS, fields},
    {"EnsureShape", ensure_shape, view, FLOE_OP_VIEWS | FLOE_OP_ANY_RANK, fields},
    {"Bitcast", bitcast_shape, bitcast},
    {0},
};
