// Arithmetic on sparse tensors.

#include <complex.h>
#include <math.h>

#include "ops/array/gather.h"
#include "ops/array/scatter.h"
#include "ops/math/numbers.h"
#include "ops/sparse/coordinates.h"
#include "tensor/convert.h"

#define COMPUTES (FLOE_OP_OWN_RESULTS | FLOE_OP_WIDENS | FLOE_OP_ANY_RANK)

typedef struct {
  bool adjoint_a;
  bool adjoint_b;
  bool keep_dims;
  bool binary_output;
} math_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(math_attrs, adjoint_a),
                                         FLOE_FIELD(math_attrs, adjoint_b),
                                         FLOE_FIELD(math_attrs, keep_dims),
                                         FLOE_FIELD(math_attrs, binary_output),
                                         {0}};

static floe_status sum_shape(floe_call *call) {
  floe_sparse_result_shapes(call, 0, 1, FLOE_UNKNOWN, floe_operand_dim(call, 2, 0));
  return floe_call_require_rank(call, 6, 0);
}

// Which of entry `i` of `a` and entry `j` of `b` comes first, as strcmp says it. A tensor that has
// no entry left comes last.
static int compare_next_entries(const floe_sparse *a, int64_t i, const floe_sparse *b, int64_t j) {
  if (i == a->count) {
    return 1;
  }
  if (j == b->count) {
    return -1;
  }
  return floe_compare_indices(floe_sparse_index(a, i), floe_sparse_index(b, j), a->shape.rank, ~0U);
}

// Merges two sorted tensors. A sum of two values that is below the threshold is left out.
static floe_status add(floe_call *call) {
  floe_sparse a;
  floe_sparse b;
  FLOE_TRY(floe_sparse_read(call, 0, 1, &a));
  FLOE_TRY(floe_sparse_read(call, 3, 1, &b));
  FLOE_TRY(floe_shape_merge(&a.shape, &b.shape));
  int rank = a.shape.rank;
  floe_dtype dtype = a.values->dtype;
  int64_t *indices;
  char *values;
  size_t size = floe_dtype_size(dtype);
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), indices, (size_t)((a.count + b.count) * rank)));
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), values, (size_t)(a.count + b.count) * size));
  int64_t count = 0;
  for (int64_t i = 0, j = 0; i < a.count || j < b.count; count++) {
    int order = compare_next_entries(&a, i, &b, j);
    const floe_sparse *first = order <= 0 ? &a : &b;
    int64_t entry = order <= 0 ? i++ : j++;
    char *value = values + count * size;
    memcpy(indices + count * rank, floe_sparse_index(first, entry), (size_t)rank * sizeof *indices);
    memcpy(value, floe_element(first->values, entry), size);
    if (order == 0) {
      double complex sum;
      FLOE_TRY(floe_combine(FLOE_COMBINE_ADD, dtype, value, floe_element(b.values, j++), 1));
      floe_convert(FLOE_COMPLEX128, &sum, dtype, value, 1);
      bool reaches_threshold = cabs(sum) >= floe_tensor_number(call->in[6], 0);
      if (!reaches_threshold) {
        count--; // The next entry takes its place.
      }
    }
  }
  FLOE_TRY(floe_result_integers(call, 0, FLOE_SHAPE(count, rank), indices));
  FLOE_TRY(floe_call_allocate(call, 1, FLOE_SHAPE(count)));
  memcpy(call->out[1]->data, values, (size_t)count * size);
  floe_call_forward(call, 2, call->in[2]);
  return FLOE_OK;
}

static floe_status dense_sum_shape(floe_call *call) {
  call->shapes[0] = *floe_call_shape(call, 3);
  return FLOE_OK;
}

static floe_status add_to_dense(floe_call *call) {
  floe_sparse a;
  int64_t *places;
  FLOE_TRY(floe_sparse_read(call, 0, 1, &a));
  FLOE_TRY(floe_shape_merge(&a.shape, &call->shapes[0]));
  FLOE_TRY(floe_flatten_tuples(call, a.indices, a.count, a.shape.rank, &a.shape, &places));
  FLOE_TRY(floe_result_to_change(call, 3));
  return floe_scatter(FLOE_COMBINE_ADD, call->out[0], (floe_ints){places, a.count}, 1, a.values);
}

static floe_status values_shape(floe_call *call) {
  call->shapes[0] = *FLOE_SHAPE(floe_operand_dim(call, 1, 0));
  return FLOE_OK;
}

static floe_status combine_with_dense(floe_call *call) {
  floe_sparse a;
  floe_region dense;
  FLOE_TRY(floe_sparse_read(call, 0, 1, &a));
  FLOE_TRY(floe_sparse_check(&a, false));
  FLOE_TRY(floe_region_broadcast(&dense, floe_call_shape(call, 3), &a.shape));
  FLOE_TRY(floe_result_to_change(call, 1));
  for (int64_t i = 0; i < a.count; i++) {
    int64_t place = 0;
    for (int axis = 0; axis < a.shape.rank; axis++) {
      place += floe_sparse_index(&a, i)[axis] * dense.strides[axis];
    }
    FLOE_TRY(floe_combine(floe_call_combination(call), a.values->dtype,
                          floe_element(call->out[0], i), floe_element(call->in[3], place), 1));
  }
  return FLOE_OK;
}

static floe_status product_shape(floe_call *call) {
  const math_attrs *attrs = call->attrs;
  floe_shape a;
  FLOE_TRY(floe_call_require_rank(call, 3, 2));
  FLOE_TRY(floe_call_dims(call, 2, &a));
  FLOE_TRY(floe_shape_merge(&a, FLOE_SHAPE(FLOE_UNKNOWN, FLOE_UNKNOWN)));
  FLOE_REQUIRE(
      floe_dim_compatible(a.dims[!attrs->adjoint_a], floe_operand_dim(call, 3, attrs->adjoint_b)),
      "matrices of shapes %s and %s cannot be multiplied", floe_shape_show(&a).text,
      floe_shape_show(floe_call_shape(call, 3)).text);
  call->shapes[0] =
      *FLOE_SHAPE(a.dims[attrs->adjoint_a], floe_operand_dim(call, 3, !attrs->adjoint_b));
  return FLOE_OK;
}

// Adds to a row of the product, for each entry, a multiple of a row or a column of operand 3.
#define DEFINE_PRODUCT(name, type, conjugate)                                                      \
  static void name(const floe_call *call, const floe_sparse *a) {                                  \
    const math_attrs *attrs = call->attrs;                                                         \
    int64_t width = call->out[0]->shape.dims[1];                                                   \
    int64_t depth = a->shape.dims[!attrs->adjoint_a];                                              \
    const type *b = call->in[3]->data;                                                             \
    for (int64_t i = 0; i < a->count; i++) {                                                       \
      type *restrict row =                                                                         \
          (type *)call->out[0]->data + a->indices[2 * i + attrs->adjoint_a] * width;               \
      int64_t k = a->indices[2 * i + !attrs->adjoint_a];                                           \
      type value = ((const type *)a->values->data)[i];                                             \
      value = attrs->adjoint_a ? conjugate(value) : value;                                         \
      int64_t transposed = attrs->adjoint_b ? width : 0;                                           \
      for (int64_t j = 0; j < transposed; j++) {                                                   \
        row[j] += value * conjugate(b[j * depth + k]);                                             \
      }                                                                                            \
      for (int64_t j = transposed; j < width; j++) {                                               \
        row[j] += value * b[k * width + j];                                                        \
      }                                                                                            \
    }                                                                                              \
  }
DEFINE_PRODUCT(multiply_float32, float, +)
DEFINE_PRODUCT(multiply_float64, double, +)
DEFINE_PRODUCT(multiply_int32, int32_t, +)
DEFINE_PRODUCT(multiply_complex64, float complex, conjf)
DEFINE_PRODUCT(multiply_complex128, double complex, conj)

static floe_status multiply(floe_call *call) {
  static void (*const loops[FLOE_DTYPE_COUNT])(const floe_call *, const floe_sparse *) = {
      [FLOE_FLOAT32] = multiply_float32,       [FLOE_FLOAT64] = multiply_float64,
      [FLOE_INT32] = multiply_int32,           [FLOE_COMPLEX64] = multiply_complex64,
      [FLOE_COMPLEX128] = multiply_complex128,
  };
  floe_sparse a;
  FLOE_TRY(floe_sparse_read(call, 0, 1, &a));
  FLOE_TRY(floe_sparse_check(&a, false));
  if (!loops[a.values->dtype]) {
    return floe_fail_type(a.values->dtype);
  }
  FLOE_TRY(floe_result_zeros(call, 0, &call->shapes[0]));
  loops[a.values->dtype](call, &a);
  return FLOE_OK;
}

// Where the run of sorted entries that agree with entry `begin` on the axes ends.
static int64_t group_end(const floe_sparse *sparse, const int64_t *order, int64_t begin,
                         unsigned axes) {
  int64_t end = begin + 1;
  while (end < sparse->count &&
         !floe_compare_indices(floe_sparse_index(sparse, order[begin]),
                               floe_sparse_index(sparse, order[end]), sparse->shape.rank, axes)) {
    end++;
  }
  return end;
}

static floe_status reduced_shape(const floe_call *call, const floe_shape *input, unsigned *kept,
                                 floe_shape *result) {
  floe_ints axes;
  FLOE_TRY(floe_call_ints(call, 3, &axes));
  *kept = ~0U;
  result->rank = input->rank >= 0 && (axes.items || !axes.count) ? 0 : FLOE_UNKNOWN;
  for (int64_t i = 0; !result->rank && i < axes.count; i++) {
    int axis;
    FLOE_TRY(floe_normalize_axis(axes.items[i], input->rank, &axis));
    *kept &= ~(1U << axis);
  }
  for (int axis = 0; result->rank >= 0 && axis < input->rank; axis++) {
    if (floe_has_bit(*kept, axis) || ((const math_attrs *)call->attrs)->keep_dims) {
      result->dims[result->rank++] = floe_has_bit(*kept, axis) ? input->dims[axis] : 1;
    }
  }
  return FLOE_OK;
}

static floe_status reduction_shape(floe_call *call) {
  floe_shape input;
  unsigned kept;
  FLOE_TRY(floe_call_dims(call, 2, &input));
  return reduced_shape(call, &input, &kept, &call->shapes[0]);
}

// Only the values that are there take part. Where there are none, the result is 0.
static floe_status reduce(floe_call *call) {
  floe_sparse a;
  floe_shape shape;
  unsigned kept;
  bool *is_started;
  FLOE_TRY(floe_sparse_read(call, 0, 1, &a));
  FLOE_TRY(floe_sparse_check(&a, false));
  FLOE_TRY(reduced_shape(call, &a.shape, &kept, &shape));
  FLOE_TRY(floe_result_zeros(call, 0, &shape));
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), is_started, (size_t)call->out[0]->count));
  for (int64_t i = 0; i < a.count; i++) {
    int64_t place = 0;
    for (int axis = 0; axis < a.shape.rank; axis++) {
      place = floe_has_bit(kept, axis) ? place * a.shape.dims[axis] + floe_sparse_index(&a, i)[axis]
                                       : place;
    }
    FLOE_TRY(floe_combine(is_started[place] ? floe_call_combination(call) : FLOE_COMBINE_REPLACE,
                          a.values->dtype, floe_element(call->out[0], place),
                          floe_element(a.values, i), 1));
    is_started[place] = true;
  }
  return FLOE_OK;
}

// Along the last axis. The results are in the order of the sorted indices.
static floe_status softmax(floe_call *call) {
  floe_sparse a;
  int64_t *order;
  double *shares;
  FLOE_TRY(floe_sparse_read(call, 0, 1, &a));
  FLOE_REQUIRE(a.shape.rank >= 2, "the tensor must have rank 2 or more");
  FLOE_TRY(floe_sparse_sort(call, &a, ~0U, &order));
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), shares, (size_t)a.count));
  for (int64_t begin = 0, end; begin < a.count; begin = end) {
    end = group_end(&a, order, begin, ~(1U << (a.shape.rank - 1)));
    double largest = -INFINITY;
    double sum = 0;
    for (int64_t i = begin; i < end; i++) {
      shares[i] = floe_tensor_number(a.values, order[i]);
      largest = fmax(largest, shares[i]);
    }
    for (int64_t i = begin; i < end; i++) {
      shares[i] = exp(shares[i] - largest);
      sum += shares[i];
    }
    for (int64_t i = begin; i < end; i++) {
      shares[i] /= sum;
    }
  }
  FLOE_TRY(floe_call_allocate(call, 0, &call->shapes[0]));
  floe_convert(call->out_types[0], call->out[0]->data, FLOE_FLOAT64, shares, a.count);
  return FLOE_OK;
}

// Counts value `entry` of operand 1 in a row of the result. The weights are the last operand.
static floe_status count_value(const floe_call *call, int64_t row, int64_t entry) {
  floe_tensor *result = call->out[0];
  const floe_tensor *weights = call->in[call->in_count - 1];
  int64_t bins = result->shape.dims[result->shape.rank - 1];
  int64_t bin = floe_tensor_integer(call->in[1], entry);
  FLOE_REQUIRE(bin >= 0, "the value %" PRId64 " is negative", bin);
  FLOE_REQUIRE(!weights->count || weights->count == call->in[1]->count,
               "there must be a weight for each value, or none");
  if (bin >= bins) {
    return FLOE_OK;
  }
  bool is_binary = ((const math_attrs *)call->attrs)->binary_output;
  double complex one;
  floe_convert(result->dtype, &one, FLOE_INT32, &(int32_t){1}, 1);
  return floe_combine(is_binary ? FLOE_COMBINE_REPLACE : FLOE_COMBINE_ADD, result->dtype,
                      floe_element(result, row * bins + bin),
                      is_binary || !weights->count ? (void *)&one : floe_element(weights, entry),
                      1);
}

static floe_status sparse_counts_shape(floe_call *call) {
  floe_shape input;
  int64_t bins;
  FLOE_TRY(floe_call_dims(call, 2, &input));
  FLOE_TRY(floe_call_size(call, 3, "size", &bins));
  FLOE_REQUIRE(input.rank != 0 && input.rank <= 2, "the tensor must have rank 1 or 2");
  if (input.rank > 0) {
    input.dims[input.rank - 1] = bins;
    call->shapes[0] = input;
  }
  return FLOE_OK;
}

static floe_status count_sparse(floe_call *call) {
  floe_sparse a;
  FLOE_TRY(floe_sparse_read(call, 0, 1, &a));
  FLOE_TRY(floe_sparse_check(&a, false));
  FLOE_TRY(floe_result_zeros(call, 0, &call->shapes[0]));
  for (int64_t i = 0; i < a.count; i++) {
    FLOE_TRY(count_value(call, a.shape.rank == 2 ? a.indices[2 * i] : 0, i));
  }
  return FLOE_OK;
}

static floe_status ragged_counts_shape(floe_call *call) {
  int64_t splits = floe_operand_dim(call, 0, 0);
  call->shapes[0] = *FLOE_SHAPE(splits > 0 ? splits - 1 : FLOE_UNKNOWN, 0);
  return floe_call_size(call, 2, "size", &call->shapes[0].dims[1]);
}

static floe_status count_ragged(floe_call *call) {
  floe_ints splits;
  FLOE_TRY(floe_read_splits(call, 0, call->in[1]->count, &splits));
  FLOE_TRY(floe_result_zeros(call, 0, &call->shapes[0]));
  for (int64_t row = 0; row < splits.count - 1; row++) {
    for (int64_t i = splits.items[row]; i < splits.items[row + 1]; i++) {
      FLOE_TRY(count_value(call, row, i));
    }
  }
  return FLOE_OK;
}

const floe_op floe_sparse_math_ops[] = {
    {"SparseAdd", sum_shape, add, COMPUTES},
    {"SparseTensorDenseAdd", dense_sum_shape, add_to_dense, COMPUTES},
    {"SparseDenseCwiseAdd", values_shape, combine_with_dense, COMPUTES, FLOE_COMBINES(ADD)},
    {"SparseDenseCwiseMul", values_shape, combine_with_dense, COMPUTES, FLOE_COMBINES(MULTIPLY)},
    {"SparseDenseCwiseDiv", values_shape, combine_with_dense, COMPUTES, FLOE_COMBINES(DIVIDE)},
    {"SparseTensorDenseMatMul", product_shape, multiply, COMPUTES, fields},
    {"SparseReduceSum", reduction_shape, reduce, COMPUTES, fields, FLOE_COMBINES(ADD)},
    {"SparseReduceMax", reduction_shape, reduce, COMPUTES, fields, FLOE_COMBINES(MAXIMUM)},
    {"SparseSoftmax", values_shape, softmax, COMPUTES},
    {"SparseBincount", sparse_counts_shape, count_sparse, COMPUTES, fields},
    {"RaggedBincount", ragged_counts_shape, count_ragged, COMPUTES, fields},
    {0},
};
