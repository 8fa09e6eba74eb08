// Ops that join tensors along an axis, and ops that cut one apart.

#include "ops/array/region.h"

#define JOINS (FLOE_OP_SELECTS | FLOE_OP_ANY_RANK)

typedef struct {
  int64_t axis;
} stack_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(stack_attrs, axis), {0}};

// The variant of the ops whose axis is their first operand. The others have it last.
static const bool axis_comes_first = true;

static int first_value(const floe_call *call) {
  return call->kernel->op->variant ? 1 : 0;
}

static int axis_operand(const floe_call *call) {
  return call->kernel->op->variant ? 0 : call->in_count - 1;
}

// Each of the parts is a matrix with a row for every place before `axis`, and so is the result.
static floe_status join(floe_call *call, floe_tensor **parts, int count, int axis) {
  const floe_shape *shape = &call->shapes[0];
  int64_t total = floe_shape_count(shape);
  for (int i = 0; i < count; i++) {
    if (parts[i]->count == total) {
      return floe_call_view(call, 0, parts[i], 0, shape);
    }
  }
  FLOE_TRY(floe_call_allocate(call, 0, shape));
  int64_t rows = floe_shape_span(shape, 0, axis);
  int64_t size = (int64_t)floe_dtype_size(call->out_types[0]);
  int64_t step = floe_shape_span(shape, axis, shape->rank) * size;
  char *next = call->out[0]->data;
  for (int i = 0; i < count; i++) {
    int64_t width = floe_shape_span(&parts[i]->shape, axis, parts[i]->shape.rank) * size;
    floe_copy_rows(floe_call_machine(call), rows, width, next, step, parts[i]->data, width);
    next += width;
  }
  return FLOE_OK;
}

static floe_status stack_axis(const floe_call *call, int rank, int *axis) {
  return floe_normalize_axis(((const stack_attrs *)call->attrs)->axis, rank, axis);
}

static floe_status pack_shape(floe_call *call) {
  floe_shape *result = &call->shapes[0];
  *result = *floe_call_shape(call, 0);
  for (int i = 1; i < call->in_count; i++) {
    if (!floe_shape_equal(result, floe_call_shape(call, i))) {
      FLOE_TRY_IN(floe_shape_merge(result, floe_call_shape(call, i)), "input %d", i);
    }
  }
  if (result->rank < 0) {
    return FLOE_OK;
  }
  int axis;
  FLOE_TRY(stack_axis(call, result->rank + 1, &axis));
  return floe_shape_insert(result, axis, call->in_count);
}

static floe_status pack(floe_call *call) {
  int axis;
  FLOE_TRY(stack_axis(call, call->shapes[0].rank, &axis));
  return join(call, call->in, call->in_count, axis);
}

// Its parts are alike, and each is one row of the result.
static floe_status rows_shape(floe_call *call) {
  floe_shape *result = &call->shapes[0];
  *result = *floe_call_shape(call, 0);
  for (int i = 1; i < call->in_count; i++) {
    FLOE_TRY_IN(floe_shape_merge(result, floe_call_shape(call, i)), "input %d", i);
  }
  FLOE_REQUIRE(result->rank > 0 && floe_dim_compatible(result->dims[0], 1),
               "its parts must be one row each, not of shape %s", floe_shape_show(result).text);
  result->dims[0] = call->in_count;
  return FLOE_OK;
}

static floe_status join_rows(floe_call *call) {
  return join(call, call->in, call->in_count, 0);
}

static floe_status concat_shape(floe_call *call) {
  floe_tensor **parts = call->in + first_value(call);
  int rank = FLOE_UNKNOWN;
  for (int i = 0; rank < 0 && i < call->in_count - 1; i++) {
    rank = parts[i]->shape.rank;
  }
  FLOE_REQUIRE(rank != 0, "scalars cannot be concatenated");
  int axis;
  floe_shape *result = &call->shapes[0];
  FLOE_TRY(floe_operand_axis(call, axis_operand(call), rank, &axis));
  FLOE_TRY(floe_shape_of_rank(result, rank));
  int64_t length = 0;
  for (int i = 0; axis >= 0 && i < call->in_count - 1; i++) {
    const floe_shape *part = &parts[i]->shape;
    bool fits = floe_dim_compatible(part->rank, rank);
    for (int other = 0; fits && other < part->rank; other++) {
      fits = floe_dim_compatible(result->dims[other], part->dims[other]);
      if (fits && other != axis) {
        result->dims[other] = FLOE_MAX(result->dims[other], part->dims[other]);
      }
    }
    FLOE_REQUIRE(fits, "part %d has shape %s, where %s is expected", i, floe_shape_show(part).text,
                 floe_shape_show(result).text);
    length = floe_dim_add(length, part->rank < 0 ? FLOE_UNKNOWN : part->dims[axis]);
  }
  if (axis >= 0) {
    result->dims[axis] = length;
  }
  return FLOE_OK;
}

static floe_status concat(floe_call *call) {
  int axis;
  FLOE_TRY(floe_operand_axis(call, axis_operand(call), call->shapes[0].rank, &axis));
  return join(call, call->in + first_value(call), call->in_count - 1, axis);
}

// The reverse of `join`.
static floe_status cut(floe_call *call, floe_tensor *whole, int axis) {
  int64_t rows = floe_shape_span(&whole->shape, 0, axis);
  int64_t size = (int64_t)floe_dtype_size(whole->dtype);
  int64_t step = floe_shape_span(&whole->shape, axis, whole->shape.rank) * size;
  int64_t offset = 0;
  for (int i = 0; i < call->out_count; i++) {
    const floe_shape *shape = &call->shapes[i];
    int64_t width = rows ? floe_shape_span(shape, axis, shape->rank) : 0;
    if (rows <= 1 || width * size == step) {
      FLOE_TRY(floe_call_view(call, i, whole, offset, shape));
    } else {
      FLOE_TRY(floe_call_allocate(call, i, shape));
      floe_copy_rows(floe_call_machine(call), rows, width * size, call->out[i]->data, width * size,
                     floe_element(whole, offset), step);
    }
    offset += width;
  }
  return FLOE_OK;
}

static floe_status unpack_shape(floe_call *call) {
  floe_shape shape = *floe_call_shape(call, 0);
  int axis;
  FLOE_TRY(stack_axis(call, shape.rank, &axis));
  FLOE_REQUIRE(floe_dim_compatible(shape.dims[axis], call->out_count),
               "axis %d of shape %s does not have %d items", axis, floe_shape_show(&shape).text,
               call->out_count);
  floe_shape_remove(&shape, axis);
  for (int i = 0; i < call->out_count; i++) {
    floe_shape_copy(&call->shapes[i], &shape);
  }
  return FLOE_OK;
}

static floe_status unpack(floe_call *call) {
  int axis;
  FLOE_TRY(stack_axis(call, floe_call_shape(call, 0)->rank, &axis));
  return cut(call, call->in[0], axis);
}

// Gives all results the shape of the whole, or only its rank if the axis is not known.
static floe_status start_split(floe_call *call, int *axis) {
  floe_shape shape;
  floe_shape_copy(&shape, floe_call_shape(call, first_value(call)));
  FLOE_TRY(floe_operand_axis(call, axis_operand(call), shape.rank, axis));
  if (*axis < 0) {
    FLOE_TRY(floe_shape_of_rank(&shape, shape.rank));
  }
  for (int i = 0; i < call->out_count; i++) {
    floe_shape_copy(&call->shapes[i], &shape);
  }
  return FLOE_OK;
}

static floe_status split_shape(floe_call *call) {
  int axis;
  FLOE_TRY(floe_call_require_rank(call, 0, 0));
  FLOE_TRY(start_split(call, &axis));
  int64_t length = axis < 0 ? FLOE_UNKNOWN : call->shapes[0].dims[axis];
  FLOE_REQUIRE(length < 0 || length % call->out_count == 0,
               "axis %d of shape %s does not divide into %d equal parts", axis,
               floe_shape_show(&call->shapes[0]).text, call->out_count);
  for (int i = 0; length >= 0 && i < call->out_count; i++) {
    call->shapes[i].dims[axis] = length / call->out_count;
  }
  return FLOE_OK;
}

static floe_status split_sizes_shape(floe_call *call) {
  int axis;
  floe_ints sizes;
  FLOE_TRY(start_split(call, &axis));
  FLOE_TRY(floe_call_require_rank(call, 1, 1));
  FLOE_TRY(floe_call_partial_ints(call, 1, &sizes));
  FLOE_REQUIRE(floe_dim_compatible(sizes.count, call->out_count),
               "there are %" PRId64 " sizes for %d parts", sizes.count, call->out_count);
  if (axis < 0) {
    return FLOE_OK;
  }
  int64_t length = call->shapes[0].dims[axis];
  int64_t sum = 0;
  int wild = -1;
  for (int i = 0; i < call->out_count; i++) {
    bool is_unknown = floe_item_is_unknown(call, sizes, i);
    int64_t size = is_unknown ? FLOE_UNKNOWN : sizes.items[i];
    call->shapes[i].dims[axis] = size;
    if (!is_unknown && size < 0) {
      FLOE_REQUIRE(size == -1 && wild < 0, "sizes cannot be negative, but for a single -1");
      wild = i;
    } else {
      sum = floe_dim_add(sum, size);
    }
  }
  if (length >= 0 && sum >= 0) {
    FLOE_REQUIRE(wild < 0 ? sum == length : sum <= length,
                 "the sizes add up to %" PRId64 ", but axis %d has %" PRId64 " items", sum, axis,
                 length);
    if (wild >= 0) {
      call->shapes[wild].dims[axis] = length - sum;
    }
  }
  return FLOE_OK;
}

static floe_status split(floe_call *call) {
  int axis;
  FLOE_TRY(floe_operand_axis(call, axis_operand(call), call->shapes[0].rank, &axis));
  return cut(call, call->in[first_value(call)], axis);
}

const floe_op floe_join_ops[] = {
    {"Pack", pack_shape, pack, JOINS, fields},
    {"Concat", concat_shape, concat, JOINS, .variant = &axis_comes_first},
    {"ConcatV2", concat_shape, concat, JOINS},
    {"ParallelConcat", rows_shape, join_rows, FLOE_OP_SELECTS},
    {"Unpack", unpack_shape, unpack, FLOE_OP_SELECTS, fields},
    {"Split", split_shape, split, JOINS, .variant = &axis_comes_first},
    {"SplitV", split_sizes_shape, split, JOINS},
    {0},
};
