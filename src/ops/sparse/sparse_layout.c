// Ops that rearrange sparse tensors, or make them dense.

#include "ops/array/gather.h"
#include "ops/array/scatter.h"
#include "ops/sparse/coordinates.h"

#define ARRANGES (FLOE_OP_OWN_RESULTS | FLOE_OP_ANY_RANK)

typedef struct {
  bool validate_indices;
  int64_t concat_dim;
} layout_attrs;

static const floe_attr_field fields[] = {
    FLOE_FIELD(layout_attrs, validate_indices), FLOE_FIELD(layout_attrs, concat_dim), {0}};

static floe_status dense_shape(floe_call *call) {
  FLOE_TRY(floe_call_require_rank(call, 1, 1));
  FLOE_TRY(floe_call_require_rank(call, 3, 0));
  return floe_call_dims(call, 1, &call->shapes[0]);
}

// The indices may be a scalar or a vector if the result is a vector, and one value may serve all.
static floe_status to_dense(floe_call *call) {
  const floe_shape *listed = floe_call_shape(call, 0);
  floe_ints indices;
  FLOE_TRY(floe_call_ints(call, 0, &indices));
  floe_sparse sparse = {indices.items, listed->rank ? listed->dims[0] : 1, call->in[2],
                        call->shapes[0]};
  FLOE_REQUIRE(listed->rank <= 2 && sparse.shape.rank == (listed->rank == 2 ? listed->dims[1] : 1),
               "indices of shape %s do not suit shape %s", floe_shape_show(listed).text,
               floe_shape_show(&sparse.shape).text);
  FLOE_REQUIRE(!sparse.values->shape.rank ||
                   floe_shape_equal(&sparse.values->shape, FLOE_SHAPE(sparse.count)),
               "there must be one value, or %" PRId64, sparse.count);
  FLOE_TRY(floe_sparse_check(&sparse, ((const layout_attrs *)call->attrs)->validate_indices));
  int64_t *places;
  FLOE_TRY(floe_flatten_tuples(call, sparse.indices, sparse.count, sparse.shape.rank, &sparse.shape,
                               &places));
  FLOE_TRY(floe_call_allocate(call, 0, &sparse.shape));
  floe_fill_elements(call, call->out[0], call->in[3]->data);
  return floe_scatter(FLOE_COMBINE_REPLACE, call->out[0], (floe_ints){places, sparse.count}, 1,
                      sparse.values);
}

static floe_status reshape_shape(floe_call *call) {
  for (int i = 0; i < 3; i++) {
    FLOE_TRY(floe_call_require_rank(call, i, i ? 1 : 2));
  }
  FLOE_REQUIRE(floe_dim_compatible(floe_operand_dim(call, 0, 1), floe_operand_dim(call, 1, 0)),
               "the indices and the shape differ in rank");
  call->shapes[0] = *FLOE_SHAPE(floe_operand_dim(call, 0, 0), floe_operand_dim(call, 2, 0));
  call->shapes[1] = *FLOE_SHAPE(floe_operand_dim(call, 2, 0));
  return FLOE_OK;
}

static floe_status solve_shape(const floe_call *call, const floe_shape *from, floe_shape *to) {
  floe_ints sizes;
  FLOE_TRY(floe_call_ints(call, 2, &sizes));
  to->rank = 0;
  FLOE_TRY(floe_shape_extend(to, sizes.items, sizes.count));
  int64_t count = floe_shape_count(from);
  for (int axis = 0; axis < to->rank; axis++) {
    if (to->dims[axis] == -1) {
      to->dims[axis] = 1;
      int64_t others = floe_shape_count(to);
      to->dims[axis] = others > 0 ? count / others : FLOE_UNKNOWN;
    }
  }
  FLOE_REQUIRE(floe_shape_is_known(to) && floe_shape_count(to) == count && count < INT64_MAX,
               "a sparse tensor of shape %s cannot be given the shape %s",
               floe_shape_show(from).text, floe_shape_show(to).text);
  return FLOE_OK;
}

static floe_status reshape(floe_call *call) {
  floe_shape from;
  floe_shape to;
  FLOE_TRY(floe_call_dims(call, 1, &from));
  FLOE_TRY(solve_shape(call, &from, &to));
  FLOE_TRY(floe_result_integers(call, 1, &call->shapes[1], to.dims));
  if (floe_shape_equal(&from, &to)) {
    floe_call_forward(call, 0, call->in[0]);
    return FLOE_OK;
  }
  int64_t count = call->shapes[0].dims[0];
  FLOE_REQUIRE(!count || floe_shape_count(&to), "an empty shape cannot hold values");
  FLOE_TRY(floe_call_allocate(call, 0, &call->shapes[0]));
  for (int64_t i = 0; to.rank && i < count; i++) {
    int64_t place = 0;
    for (int axis = 0; axis < from.rank; axis++) {
      place = place * from.dims[axis] + ((const int64_t *)call->in[0]->data)[i * from.rank + axis];
    }
    int64_t *index = (int64_t *)call->out[0]->data + i * to.rank;
    for (int axis = to.rank - 1; axis > 0; axis--) {
      index[axis] = place % to.dims[axis];
      place /= to.dims[axis];
    }
    index[0] = place;
  }
  return FLOE_OK;
}

// A ragged tensor has a vector of rows for its indices, and their number for its shape.
static floe_status filled_shape(floe_call *call) {
  bool is_ragged = call->kernel->op->variant;
  int64_t count = floe_operand_dim(call, 0, 0);
  int64_t rank = is_ragged ? 1 : floe_operand_dim(call, 0, 1);
  FLOE_TRY(floe_call_require_rank(call, 0, is_ragged ? 1 : 2));
  FLOE_TRY(floe_call_require_rank(call, 3, 0));
  FLOE_REQUIRE(rank != 0 && floe_shape_compatible(floe_call_shape(call, 1), FLOE_SHAPE(count)) &&
                   floe_shape_compatible(floe_call_shape(call, 2),
                                         is_ragged ? FLOE_SCALAR : FLOE_SHAPE(rank)),
               "the indices, the values and the shape do not suit each other");
  floe_shape shape;
  FLOE_TRY(floe_call_dims(call, 2, &shape));
  floe_sparse_result_shapes(call, 0, 1, FLOE_UNKNOWN, rank);
  call->shapes[0].rank -= is_ragged;
  call->shapes[2] = *FLOE_SHAPE(shape.rank > 0 ? shape.dims[0] : FLOE_UNKNOWN);
  call->shapes[3] = *FLOE_SHAPE(count);
  return FLOE_OK;
}

static floe_status fill_empty_rows(floe_call *call) {
  const int64_t *indices = call->in[0]->data;
  int64_t count = call->in[1]->count;
  int64_t rank = call->in[2]->count;
  int64_t rows = call->shapes[2].dims[0];
  int64_t *next; // First how many values each row has, and then where its next one goes.
  FLOE_TRY(floe_call_allocate(call, 2, &call->shapes[2]));
  FLOE_TRY(floe_call_allocate(call, 3, &call->shapes[3]));
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), next, (size_t)rows));
  int64_t total = count + rows;
  for (int64_t i = 0; i < count; i++) {
    int64_t row = indices[i * rank];
    FLOE_REQUIRE(row >= 0 && row < rows, "row %" PRId64 " is not in [0, %" PRId64 ")", row, rows);
    total -= !next[row]++;
  }
  for (int i = 0; i < 2; i++) {
    call->shapes[i].dims[0] = total;
    FLOE_TRY(floe_result_zeros(call, i, &call->shapes[i]));
  }
  floe_fill_elements(call, call->out[1], call->in[3]->data);
  int64_t *filled = call->out[0]->data;
  int64_t *places = call->out[3]->data;
  for (int64_t row = 0, start = 0; row < rows; row++) {
    int64_t length = FLOE_MAX(next[row], 1);
    ((bool *)call->out[2]->data)[row] = !next[row];
    filled[start * rank] = row;
    next[row] = start;
    start += length;
  }
  for (int64_t i = 0; i < count; i++) {
    places[i] = next[indices[i * rank]]++;
    memcpy(filled + places[i] * rank, indices + i * rank, (size_t)rank * sizeof *filled);
  }
  return floe_scatter(FLOE_COMBINE_REPLACE, call->out[1], (floe_ints){places, count}, 1,
                      call->in[1]);
}

static floe_status reorder_shape(floe_call *call) {
  floe_sparse_result_shapes(call, 0, 1, floe_operand_dim(call, 0, 0), floe_operand_dim(call, 0, 1));
  return FLOE_OK;
}

static floe_status give_sorted(floe_call *call, const floe_sparse *sparse) {
  int64_t *order;
  FLOE_TRY(floe_sparse_sort(call, sparse, ~0U, &order));
  return floe_sparse_select(call, 0, 1, sparse, (floe_ints){order, sparse->count});
}

static floe_status reorder(floe_call *call) {
  floe_sparse sparse;
  FLOE_TRY(floe_sparse_read(call, 0, 1, &sparse));
  return give_sorted(call, &sparse);
}

static floe_status concat_shape(floe_call *call) {
  int64_t count = 0;
  for (int i = 0; i < call->in_count / 3; i++) {
    count = floe_dim_add(count, floe_operand_dim(call, i, 0));
  }
  floe_sparse_result_shapes(call, 0, 1, count, floe_operand_dim(call, 0, 1));
  return FLOE_OK;
}

static floe_status concat(floe_call *call) {
  int parts = call->in_count / 3;
  floe_sparse whole;
  int axis;
  int64_t *indices;
  FLOE_SCOPED_TENSOR(values);
  FLOE_TRY(floe_sparse_read(call, 0, parts, &whole));
  int rank = whole.shape.rank;
  FLOE_TRY(floe_normalize_axis(((const layout_attrs *)call->attrs)->concat_dim, rank, &axis));
  FLOE_TRY(floe_tensor_new(call->out_types[1], &call->shapes[1], &values));
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), indices, (size_t)(values->count * rank)));
  whole = (floe_sparse){indices, 0, values, whole.shape};
  int64_t length = 0;
  for (int i = 0; i < parts; i++) {
    floe_sparse part;
    FLOE_TRY(floe_sparse_read(call, i, parts, &part));
    whole.shape.dims[axis] = FLOE_UNKNOWN;
    FLOE_TRY_IN(floe_shape_merge(&whole.shape, &part.shape), "part %d", i);
    FLOE_REQUIRE(part.count <= values->count - whole.count, "the indices are not matrices");
    memcpy(floe_element(values, whole.count), part.values->data, floe_tensor_size(part.values));
    memcpy(indices + whole.count * rank, part.indices,
           (size_t)(part.count * rank) * sizeof *indices);
    for (int64_t k = 0; k < part.count; k++) {
      indices[whole.count++ * rank + axis] += length;
    }
    length = floe_dim_add(length, part.shape.dims[axis]);
  }
  whole.shape.dims[axis] = length;
  FLOE_TRY(give_sorted(call, &whole));
  return floe_result_integers(call, 2, FLOE_SHAPE(rank), whole.shape.dims);
}

// Sets a sparse result to the entries in a box, which is cut to the tensor's shape.
static floe_status give_box(floe_call *call, int first, int step, const floe_sparse *sparse,
                            const floe_shape *start, floe_shape size, int64_t *entries) {
  int rank = sparse->shape.rank;
  for (int axis = 0; axis < rank; axis++) {
    int64_t room = FLOE_MAX(sparse->shape.dims[axis] - start->dims[axis], 0);
    size.dims[axis] = FLOE_MIN(size.dims[axis], room);
  }
  int64_t count = 0;
  for (int64_t i = 0; i < sparse->count; i++) {
    bool is_inside = true;
    for (int axis = 0; axis < rank; axis++) {
      int64_t index = floe_sparse_index(sparse, i)[axis];
      is_inside &= index >= start->dims[axis] && index - start->dims[axis] < size.dims[axis];
    }
    entries[count] = i;
    count += is_inside;
  }
  FLOE_TRY(floe_sparse_select(call, first, step, sparse, (floe_ints){entries, count}));
  for (int64_t i = 0; i < count * rank; i++) {
    ((int64_t *)call->out[first]->data)[i] -= start->dims[i % rank];
  }
  return floe_result_integers(call, first + 2 * step, FLOE_SHAPE(rank), size.dims);
}

static floe_status boxes_shape(floe_call *call) {
  int parts = call->out_count / 3;
  // SparseSplit has its axis first, and so its shape is operand 3, like SparseSlice's start.
  for (int i = 0; i < parts; i++) {
    floe_sparse_result_shapes(call, i, parts, FLOE_UNKNOWN, floe_operand_dim(call, 3, 0));
  }
  return FLOE_OK;
}

static floe_status slice(floe_call *call) {
  floe_sparse sparse;
  floe_shape start;
  floe_shape size;
  int64_t *entries;
  FLOE_TRY(floe_sparse_read(call, 0, 1, &sparse));
  FLOE_TRY(floe_call_dims(call, 3, &start));
  FLOE_TRY(floe_call_dims(call, 4, &size));
  FLOE_REQUIRE(start.rank == sparse.shape.rank && size.rank == start.rank,
               "'start' and 'size' must each have %d numbers", sparse.shape.rank);
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), entries, (size_t)sparse.count));
  return give_box(call, 0, 1, &sparse, &start, size, entries);
}

// The first parts are the longer ones.
static floe_status split(floe_call *call) {
  int parts = call->out_count / 3;
  floe_sparse sparse;
  int axis;
  int64_t *entries;
  FLOE_TRY(floe_sparse_read(call, 1, 1, &sparse));
  FLOE_TRY(floe_operand_axis(call, 0, sparse.shape.rank, &axis));
  int64_t length = sparse.shape.dims[axis];
  FLOE_REQUIRE(parts <= length, "axis %d is too short for %d parts", axis, parts);
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), entries, (size_t)sparse.count));
  floe_shape start = {sparse.shape.rank};
  floe_shape size = sparse.shape;
  for (int i = 0; i < parts; i++) {
    size.dims[axis] = length / parts + (i < length % parts);
    FLOE_TRY(give_box(call, i, parts, &sparse, &start, size, entries));
    start.dims[axis] += size.dims[axis];
  }
  return FLOE_OK;
}

const floe_op floe_sparse_layout_ops[] = {
    {"SparseToDense", dense_shape, to_dense, ARRANGES, fields},
    {"SparseReshape", reshape_shape, reshape, ARRANGES},
    {"SparseFillEmptyRows", filled_shape, fill_empty_rows, ARRANGES},
    {"RaggedFillEmptyRows", filled_shape, fill_empty_rows, ARRANGES,
     .variant = &(const bool){true}},
    {"SparseReorder", reorder_shape, reorder, ARRANGES},
    {"SparseConcat", concat_shape, concat, ARRANGES, fields},
    {"SparseSlice", boxes_shape, slice, ARRANGES},
    {"SparseSplit", boxes_shape, split, ARRANGES},
    {0},
};
