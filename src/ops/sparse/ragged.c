// Ops on ragged tensors: values, and for each ragged axis the splits that group them into rows.

#include <math.h>

#include "ops/math/numbers.h"
#include "ops/sparse/coordinates.h"
#include "tensor/convert.h"

typedef struct {
  floe_attr_value row_partition_types;
} ragged_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(ragged_attrs, row_partition_types), {0}};

typedef struct {
  int levels;
  floe_ints splits[FLOE_MAX_RANK];
  floe_tensor *values;
} ragged;

// From the first `levels` operands and the one after them.
static floe_status read_ragged(const floe_call *call, int levels, ragged *tensor) {
  tensor->levels = levels;
  tensor->values = call->in[levels];
  FLOE_TRY(floe_call_require_axes(call, levels, 1));
  FLOE_TRY(floe_shape_of_rank(FLOE_SCALAR, levels + tensor->values->shape.rank));
  int64_t items = tensor->values->shape.dims[0];
  for (int level = levels - 1; level >= 0; level--) {
    FLOE_TRY(floe_read_splits(call, level, items, &tensor->splits[level]));
    items = tensor->splits[level].count - 1;
  }
  return FLOE_OK;
}

static int64_t longest_row(floe_ints splits) {
  int64_t longest = 0;
  for (int64_t i = 1; i < splits.count; i++) {
    longest = FLOE_MAX(longest, splits.items[i] - splits.items[i - 1]);
  }
  return longest;
}

// The smallest dense shape that holds the tensor.
static floe_shape bounding_shape(const ragged *tensor) {
  floe_shape shape = {1, {tensor->splits[0].count - 1}};
  for (int level = 0; level < tensor->levels; level++) {
    shape.dims[shape.rank++] = longest_row(tensor->splits[level]);
  }
  for (int axis = 1; axis < tensor->values->shape.rank; axis++) {
    shape.dims[shape.rank++] = tensor->values->shape.dims[axis];
  }
  return shape;
}

static floe_status sparse_shape(floe_call *call) {
  const floe_shape *values = floe_call_shape(call, call->in_count - 1);
  floe_sparse_result_shapes(call, 0, 1, floe_shape_count(values),
                            floe_dim_add(values->rank, call->in_count - 1));
  return FLOE_OK;
}

static floe_status to_sparse(floe_call *call) {
  ragged tensor;
  FLOE_TRY(read_ragged(call, call->in_count - 1, &tensor));
  floe_shape shape = bounding_shape(&tensor);
  FLOE_TRY(floe_call_allocate(call, 0, &call->shapes[0]));
  FLOE_TRY(floe_call_view(call, 1, tensor.values, 0, &call->shapes[1]));
  int64_t rows[FLOE_MAX_RANK] = {0}; // At each level, the one that holds the current value.
  int64_t *index = call->out[0]->data;
  for (int64_t i = 0; i < tensor.values->count; i++, index += shape.rank) {
    int64_t item = i;
    for (int axis = shape.rank - 1; axis > tensor.levels; axis--) {
      index[axis] = item % shape.dims[axis];
      item /= shape.dims[axis];
    }
    for (int level = tensor.levels - 1; level >= 0; level--) {
      const int64_t *splits = tensor.splits[level].items;
      while (splits[rows[level] + 1] <= item) {
        rows[level]++;
      }
      index[level + 1] = item - splits[rows[level]];
      item = rows[level];
    }
    index[0] = item;
  }
  return floe_result_integers(call, 2, &call->shapes[2], shape.dims);
}

static bool partition_is(const floe_call *call, int index, const char *kind) {
  const floe_attr_value *kinds = &((const ragged_attrs *)call->attrs)->row_partition_types;
  return (size_t)index < kinds->list.count && floe_bytes_is(kinds->list.items[index].string, kind);
}

// The number of rows comes first where they are given by row ids.
static int first_partition(const floe_call *call) {
  return 3 + partition_is(call, 0, "FIRST_DIM_SIZE");
}

static floe_status splits_from_row_ids(const floe_call *call, int operand, int64_t rows,
                                       floe_ints *splits) {
  floe_ints ids;
  int64_t *items;
  FLOE_TRY(floe_call_ints(call, operand, &ids));
  FLOE_TRY(floe_check_indices(ids, rows));
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), items, (size_t)rows + 1));
  for (int64_t row = 0, next = 0; row <= rows; row++) {
    items[row] = next;
    while (next < ids.count && ids.items[next] == row) {
      next++;
    }
  }
  FLOE_REQUIRE(items[rows] == ids.count, "the row ids are not sorted");
  *splits = (floe_ints){items, rows + 1};
  return FLOE_OK;
}

static floe_status read_partitions(const floe_call *call, ragged *tensor) {
  int first = first_partition(call);
  tensor->levels = call->in_count - first;
  tensor->values = call->in[1];
  int64_t rows = call->in[3]->count - 1;
  if (first > 3) {
    FLOE_TRY(floe_call_size(call, 3, "the number of rows", &rows));
  }
  for (int level = 0; level < tensor->levels; level++) {
    int operand = first + level;
    floe_ints *splits = &tensor->splits[level];
    if (rows >= 0 && partition_is(call, operand - 3, "VALUE_ROWIDS")) {
      FLOE_TRY(splits_from_row_ids(call, operand, rows, splits));
    } else {
      FLOE_REQUIRE(partition_is(call, operand - 3, "ROW_SPLITS") && rows >= 0 &&
                       call->in[operand]->count == rows + 1,
                   "partition %d must be row ids, or the splits of %" PRId64 " rows", level, rows);
      FLOE_TRY(
          floe_read_splits(call, operand, floe_tensor_integer(call->in[operand], rows), splits));
    }
    rows = splits->items[rows];
  }
  FLOE_REQUIRE(rows <= tensor->values->shape.dims[0], "the rows need %" PRId64 " values", rows);
  return FLOE_OK;
}

// The shape that is asked for is a scalar if it says nothing, and has -1 for "as long as needed".
static floe_status dense_shape(floe_call *call) {
  floe_shape *result = &call->shapes[0];
  const floe_shape *values = floe_call_shape(call, 1);
  int levels = call->in_count - first_partition(call);
  FLOE_REQUIRE(levels > 0 && values->rank > 0, "the tensor must have a ragged axis, and values");
  FLOE_TRY(floe_shape_of_rank(result, levels + 1));
  FLOE_TRY(floe_shape_extend(result, values->dims + 1, values->rank - 1));
  floe_ints sizes;
  floe_shape asked = {0};
  FLOE_TRY(floe_call_partial_ints(call, 0, &sizes));
  if (!floe_call_shape(call, 0)->rank || !sizes.items) {
    return FLOE_OK;
  }
  for (int64_t i = 0; i < sizes.count; i++) {
    FLOE_TRY(floe_shape_append(&asked, FLOE_MAX(sizes.items[i], FLOE_UNKNOWN)));
  }
  return floe_shape_merge(result, &asked);
}

// Copies what fits of a row into item `place` of the result's first `level + 1` axes.
static void copy_row(const ragged *tensor, floe_tensor *result, int level, int64_t row,
                     int64_t place) {
  const floe_shape *shape = &result->shape;
  int64_t begin = tensor->splits[level].items[row];
  int64_t count = FLOE_MIN(tensor->splits[level].items[row + 1] - begin, shape->dims[level + 1]);
  place *= shape->dims[level + 1];
  if (level == tensor->levels - 1) {
    int64_t width = floe_shape_span(shape, level + 2, shape->rank);
    memcpy(floe_element(result, place * width), floe_element(tensor->values, begin * width),
           (size_t)(count * width) * floe_dtype_size(result->dtype));
    return;
  }
  for (int64_t i = 0; i < count; i++) {
    copy_row(tensor, result, level + 1, begin + i, place + i);
  }
}

static floe_status to_dense(floe_call *call) {
  ragged tensor;
  FLOE_TRY(read_partitions(call, &tensor));
  floe_shape bounds = bounding_shape(&tensor);
  floe_shape *shape = &call->shapes[0];
  for (int axis = 0; axis < shape->rank; axis++) {
    shape->dims[axis] = shape->dims[axis] < 0 ? bounds.dims[axis] : shape->dims[axis];
  }
  floe_region padding;
  floe_region whole;
  FLOE_REQUIRE(floe_call_shape(call, 2)->rank < tensor.values->shape.rank,
               "'default_value' must have a lower rank than the values");
  FLOE_TRY(floe_region_broadcast(&padding, floe_call_shape(call, 2), shape));
  FLOE_TRY(floe_call_allocate(call, 0, shape));
  floe_region_whole(&whole, shape);
  floe_region_copy(call, call->out[0], &whole, call->in[2]->data, &padding);
  int64_t rows = call->out[0]->count ? FLOE_MIN(bounds.dims[0], shape->dims[0]) : 0;
  for (int64_t row = 0; row < rows; row++) {
    copy_row(&tensor, call->out[0], 0, row, row);
  }
  return FLOE_OK;
}

static floe_status range_shape(floe_call *call) {
  floe_shape rows = *FLOE_ANY_SHAPE;
  for (int i = 0; i < call->in_count; i++) {
    const floe_shape *shape = floe_call_shape(call, i);
    FLOE_REQUIRE(shape->rank <= 1, "input %d must be a scalar or a vector", i);
    if (shape->rank) {
      FLOE_TRY(floe_shape_merge(&rows, shape));
    }
  }
  call->shapes[0] = *FLOE_SHAPE(rows.rank < 0 ? 2 : floe_dim_add(rows.dims[0], 1));
  call->shapes[1] = *FLOE_SHAPE(FLOE_UNKNOWN);
  return FLOE_OK;
}

static int64_t entry_for_row(const floe_call *call, int operand, int64_t row) {
  return floe_call_shape(call, operand)->rank ? row : 0;
}

static floe_status range_length(const floe_call *call, int64_t row, int64_t *length) {
  double reals[3];
  int64_t integers[3];
  for (int i = 0; i < 3; i++) {
    reals[i] = floe_tensor_number(call->in[i], entry_for_row(call, i, row));
    integers[i] = floe_tensor_integer(call->in[i], entry_for_row(call, i, row));
  }
  FLOE_REQUIRE(reals[2] != 0, "a step is 0");
  double steps = (reals[1] - reals[0]) / reals[2];
  if (call->out_types[1] == FLOE_FLOAT32) {
    steps = ((float)reals[1] - (float)reals[0]) / (float)reals[2];
  } else if (call->out_types[1] != FLOE_FLOAT64) {
    steps = (double)((__int128)integers[1] - integers[0]) / reals[2];
  }
  FLOE_REQUIRE(steps <= INT32_MAX, "row %" PRId64 " is too long", row);
  *length = steps > 0 ? (int64_t)ceil(steps) : 0;
  return FLOE_OK;
}

static void fill_range(const floe_call *call, int64_t row, int64_t begin, int64_t end) {
  switch (call->out_types[1]) {
#define COUNT(dtype, type, name)                                                                   \
  case dtype: {                                                                                    \
    type value = ((const type *)call->in[0]->data)[entry_for_row(call, 0, row)];                   \
    type step = ((const type *)call->in[2]->data)[entry_for_row(call, 2, row)];                    \
    for (int64_t i = begin; i < end; i++, value += step) {                                         \
      ((type *)call->out[1]->data)[i] = value;                                                     \
    }                                                                                              \
    break;                                                                                         \
  }
    FLOE_REAL_TYPES(COUNT)
#undef COUNT
  default:
    break;
  }
}

static floe_status ranges(floe_call *call) {
  int64_t rows = call->out[0]->count - 1;
  int64_t *splits;
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), splits, (size_t)rows + 1));
  for (int64_t row = 0; row < rows; row++) {
    FLOE_TRY(range_length(call, row, &splits[row + 1]));
    splits[row + 1] = floe_dim_add(splits[row], splits[row + 1]);
  }
  floe_store_integers(call->out[0], splits);
  FLOE_TRY(floe_call_allocate(call, 1, FLOE_SHAPE(splits[rows])));
  for (int64_t row = 0; row < rows; row++) {
    fill_range(call, row, splits[row], splits[row + 1]);
  }
  return FLOE_OK;
}

static floe_status gather_shape(floe_call *call) {
  int last = call->out_count - 1;
  for (int i = 0; i < last; i++) {
    call->shapes[i] = *FLOE_SHAPE(FLOE_UNKNOWN);
  }
  call->shapes[last] = *floe_call_shape(call, call->in_count - 2);
  call->shapes[last].dims[0] = FLOE_UNKNOWN;
  return floe_call_require_axes(call, call->in_count - 2, 1);
}

// Gives the splits of the listed rows, and replaces the list by that of their items.
static floe_status gather_level(floe_call *call, floe_ints splits, floe_ints *rows,
                                floe_ints *new_splits) {
  int64_t *gathered;
  int64_t *items;
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), gathered, (size_t)rows->count + 1));
  for (int64_t i = 0; i < rows->count; i++) {
    const int64_t *row = &splits.items[rows->items[i]];
    gathered[i + 1] = floe_dim_add(gathered[i], row[1] - row[0]);
  }
  *new_splits = (floe_ints){gathered, rows->count + 1};
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), items, (size_t)gathered[rows->count]));
  for (int64_t i = 0; i < rows->count; i++) {
    for (int64_t k = gathered[i]; k < gathered[i + 1]; k++) {
      items[k] = splits.items[rows->items[i]] + k - gathered[i];
    }
  }
  *rows = (floe_ints){items, gathered[rows->count]};
  return FLOE_OK;
}

// Each axis of the indices after the first becomes a ragged one whose rows are all alike.
// A scalar index picks one row, whose result has one ragged axis fewer.
static floe_status gather(floe_call *call) {
  ragged tensor;
  floe_ints rows;
  const floe_shape *listed = floe_call_shape(call, call->in_count - 1);
  FLOE_TRY(read_ragged(call, call->in_count - 2, &tensor));
  FLOE_REQUIRE(call->out_count == listed->rank + tensor.levels,
               "the result's ragged rank does not suit indices of rank %d", listed->rank);
  FLOE_TRY(floe_call_ints(call, call->in_count - 1, &rows));
  FLOE_TRY(floe_check_indices(rows, tensor.splits[0].count - 1));
  int result = 0;
  for (; result < listed->rank - 1; result++) {
    int64_t count = floe_shape_span(listed, 0, result + 1) + 1;
    int64_t *splits;
    FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), splits, (size_t)count));
    for (int64_t i = 0; i < count; i++) {
      splits[i] = i * listed->dims[result + 1];
    }
    FLOE_TRY(floe_result_integers(call, result, FLOE_SHAPE(count), splits));
  }
  for (int level = 0; level < tensor.levels; level++) {
    floe_ints splits;
    FLOE_TRY(gather_level(call, tensor.splits[level], &rows, &splits));
    if (level > 0 || listed->rank > 0) {
      FLOE_TRY(floe_result_integers(call, result++, FLOE_SHAPE(splits.count), splits.items));
    }
  }
  return floe_result_rows(call, result, tensor.values, rows);
}

const floe_op floe_ragged_ops[] = {
    {"RaggedTensorToSparse", sparse_shape, to_sparse, FLOE_OP_OWN_RESULTS | FLOE_OP_ANY_RANK},
    {"RaggedTensorToTensor", dense_shape, to_dense, FLOE_OP_OWN_RESULTS, fields},
    {"RaggedRange", range_shape, ranges, FLOE_OP_WIDENS},
    {"RaggedGather", gather_shape, gather, FLOE_OP_ANY_RANK},
    {0},
};
