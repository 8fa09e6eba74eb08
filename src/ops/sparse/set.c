// Set operations. A tensor, dense or sparse, holds a set along its last axis at each other place.

#include <stdlib.h>

#include "ops/array/gather.h"
#include "ops/sparse/coordinates.h"

// On which sides a value was found.
enum {
  FIRST = 1,
  SECOND = 2,
  BOTH = FIRST | SECOND
};

typedef struct {
  const char *set_operation;
  bool validate_indices;
  unsigned kept; // Bit i: whether the result has the values whose sides are i.
} set_attrs;

static const floe_attr_field fields[] = {
    FLOE_FIELD(set_attrs, set_operation), FLOE_FIELD(set_attrs, validate_indices), {0}};

static floe_status prepare(floe_kernel *kernel) {
  set_attrs *attrs = kernel->attrs;
  const char *name = attrs->set_operation;
  bool is_union = floe_text_equal(name, "union");
  attrs->kept = (unsigned)(is_union || floe_text_equal(name, "a-b")) << FIRST |
                (unsigned)(is_union || floe_text_equal(name, "b-a")) << SECOND |
                (unsigned)(is_union || floe_text_equal(name, "intersection")) << BOTH;
  FLOE_REQUIRE(attrs->kept, "'%s' is no set operation", name);
  return FLOE_OK;
}

typedef struct {
  int64_t set;
  int64_t number;  // 0 for strings.
  floe_bytes text; // Empty for numbers.
  const void *element;
  unsigned sides;
} member;

typedef FLOE_VECTOR(member) members;

static int compare_members(const void *first, const void *second) {
  const member *a = first;
  const member *b = second;
  if (a->set != b->set) {
    return a->set < b->set ? -1 : 1;
  }
  return a->number != b->number ? (a->number < b->number ? -1 : 1)
                                : floe_bytes_compare(a->text, b->text);
}

// Adds the members of the tensor that starts at `operand`, and merges its shape into `sets`.
static floe_status read_side(const floe_call *call, int operand, bool is_sparse, members *all,
                             floe_shape *sets) {
  floe_tensor *dense = call->in[operand];
  floe_sparse tensor = {NULL, dense->count, dense, dense->shape};
  int64_t *places = NULL;
  if (is_sparse) {
    FLOE_TRY(floe_sparse_read(call, operand, 1, &tensor));
    FLOE_TRY(floe_sparse_check(&tensor, ((const set_attrs *)call->attrs)->validate_indices));
    FLOE_TRY(floe_flatten_tuples(call, tensor.indices, tensor.count, tensor.shape.rank,
                                 &tensor.shape, &places));
  }
  FLOE_REQUIRE(tensor.shape.rank >= 2 && floe_shape_count(&tensor.shape) < INT64_MAX,
               "a tensor of shape %s holds no sets", floe_shape_show(&tensor.shape).text);
  int64_t width = tensor.shape.dims[--tensor.shape.rank];
  FLOE_TRY(floe_shape_merge(sets, &tensor.shape));
  for (int64_t i = 0; i < tensor.count; i++) {
    member found = {(places ? places[i] : i) / width, floe_tensor_integer(tensor.values, i),
                    .element = floe_element(tensor.values, i), .sides = operand ? SECOND : FIRST};
    if (tensor.values->dtype == FLOE_STRING) {
      found.text = *(const floe_bytes *)found.element;
    }
    FLOE_TRY(FLOE_PUSH(floe_call_scratch(call), all, found));
  }
  return FLOE_OK;
}

static floe_status give_members(floe_call *call, const member *items, int64_t count,
                                floe_shape shape) {
  int last = shape.rank;
  FLOE_TRY(floe_shape_append(&shape, 0));
  FLOE_TRY(floe_call_allocate(call, 0, FLOE_SHAPE(count, shape.rank)));
  FLOE_TRY(floe_call_allocate(call, 1, FLOE_SHAPE(count)));
  int64_t *index = call->out[0]->data;
  for (int64_t i = 0; i < count; i++, index += shape.rank) {
    index[last] = i && items[i].set == items[i - 1].set ? index[-1] + 1 : 0;
    shape.dims[last] = FLOE_MAX(shape.dims[last], index[last] + 1);
    int64_t set = items[i].set;
    for (int axis = last - 1; axis >= 0; axis--) {
      index[axis] = set % shape.dims[axis];
      set /= shape.dims[axis];
    }
    memcpy(floe_element(call->out[1], i), items[i].element, floe_dtype_size(call->out_types[1]));
  }
  return floe_result_integers(call, 2, FLOE_SHAPE(shape.rank), shape.dims);
}

// A dense tensor is one operand, and a sparse one three.
static floe_status operation_shape(floe_call *call) {
  int64_t rank =
      call->in_count == 6 ? floe_operand_dim(call, 2, 0) : floe_call_shape(call, 0)->rank;
  floe_sparse_result_shapes(call, 0, 1, FLOE_UNKNOWN, rank);
  return FLOE_OK;
}

static floe_status operate(floe_call *call) {
  members all = {0};
  floe_shape sets = *FLOE_ANY_SHAPE;
  FLOE_TRY(read_side(call, 0, call->in_count == 6, &all, &sets));
  FLOE_TRY(read_side(call, call->in_count == 6 ? 3 : 1, call->in_count > 2, &all, &sets));
  if (all.count) {
    qsort(all.items, all.count, sizeof *all.items, compare_members);
  }
  int64_t count = 0;
  for (size_t i = 0; i < all.count;) {
    member merged = all.items[i++];
    for (; i < all.count && !compare_members(&merged, &all.items[i]); i++) {
      merged.sides |= all.items[i].sides;
    }
    all.items[count] = merged;
    count += ((const set_attrs *)call->attrs)->kept >> merged.sides & 1;
  }
  return give_members(call, all.items, count, sets);
}

#define SET_OPERATION                                                                              \
  operation_shape, operate, FLOE_OP_OWN_RESULTS | FLOE_OP_ANY_RANK, fields, prepare

const floe_op floe_set_ops[] = {
    {"DenseToDenseSetOperation", SET_OPERATION},
    {"DenseToSparseSetOperation", SET_OPERATION},
    {"SparseToSparseSetOperation", SET_OPERATION},
    {0},
};
