// Ops that reduce the rows of a tensor in groups, which a list of segment ids assigns.

#include <float.h>
#include <math.h>

#include "ops/math/numbers.h"
#include "tensor/convert.h"

typedef enum {
  SORTED,
  SPARSE,
  UNSORTED
} segment_form;
typedef enum {
  BY_NOTHING,
  BY_COUNT,
  BY_ROOT
} segment_divisor;

// The operands are the data, its indices if the form is sparse, the ids, and maybe their number.
typedef struct {
  segment_form form;
  floe_reduction reduction;
  segment_divisor divisor;
} segment_op;

static int ids_operand(const floe_call *call) {
  return ((const segment_op *)call->kernel->op->variant)->form == SPARSE ? 2 : 1;
}

static bool has_segment_count(const floe_call *call) {
  return call->in_count > ids_operand(call) + 1;
}

static floe_status count_segments(const floe_call *call, int64_t *count) {
  if (has_segment_count(call)) {
    FLOE_TRY(floe_call_require_rank(call, call->in_count - 1, 0));
    return floe_call_size(call, call->in_count - 1, "num_segments", count);
  }
  const floe_tensor *ids;
  FLOE_TRY(floe_call_value(call, ids_operand(call), &ids));
  int64_t last = ids && ids->count ? floe_tensor_integer(ids, ids->count - 1) : 0;
  FLOE_REQUIRE(last >= 0, "the segment id %" PRId64 " is negative", last);
  *count = ids ? floe_dim_add(last, ids->count > 0) : FLOE_UNKNOWN;
  return FLOE_OK;
}

static floe_status segment_shape(floe_call *call) {
  const segment_op *op = call->kernel->op->variant;
  const floe_shape *data = floe_call_shape(call, 0);
  const floe_shape *ids = floe_call_shape(call, ids_operand(call));
  FLOE_TRY(op->form == UNSORTED ? FLOE_OK : floe_call_require_rank(call, ids_operand(call), 1));
  FLOE_TRY(floe_call_require_axes(call, 0, ids->rank));
  floe_shape labelled = op->form == SPARSE ? *floe_call_shape(call, 1) : *data;
  labelled.rank = op->form == SPARSE ? labelled.rank : ids->rank;
  FLOE_REQUIRE(floe_shape_compatible(&labelled, ids), "'segment_ids' must have shape %s, not %s",
               floe_shape_show(&labelled).text, floe_shape_show(ids).text);
  floe_shape *result = &call->shapes[0];
  result->rank = 1;
  FLOE_TRY(count_segments(call, &result->dims[0]));
  return floe_shape_extend(result, data->dims + ids->rank, data->rank - ids->rank);
}

// Where TensorFlow starts a maximum or a minimum of floats from the extreme finite number.
static void clear_finitely(const floe_call *call, const floe_reducer *reducer, bool is_maximum) {
  static const double limits[FLOE_DTYPE_COUNT] = {[FLOE_FLOAT16] = 65504,
                                                  [FLOE_BFLOAT16] = 0x1.fep127,
                                                  [FLOE_FLOAT32] = FLT_MAX,
                                                  [FLOE_FLOAT64] = DBL_MAX};
  const floe_tensor *result = call->out[0];
  double limit = limits[call->kernel->out_types[0]] * (is_maximum ? -1 : 1);
  floe_convert(result->dtype, result->data, FLOE_FLOAT64, &limit, 1);
  for (int64_t done = 1; done < result->count; done *= 2) {
    memcpy((char *)result->data + (size_t)done * reducer->size, result->data,
           (size_t)FLOE_MIN(done, result->count - done) * reducer->size);
  }
}

// Fills the result with what an empty segment gets.
static void clear_result(const floe_call *call, const floe_reducer *reducer) {
  const segment_op *op = call->kernel->op->variant;
  const floe_tensor *result = call->out[0];
  bool is_extreme = op->reduction == FLOE_REDUCE_MAXIMUM || op->reduction == FLOE_REDUCE_MINIMUM;
  if (is_extreme && op->form == SORTED && !has_segment_count(call)) {
    memset(result->data, 0, floe_tensor_size(result));
  } else if (is_extreme && floe_dtype_is(result->dtype, FLOE_KIND_FLOAT)) {
    clear_finitely(call, reducer, op->reduction == FLOE_REDUCE_MAXIMUM);
  } else {
    reducer->clear(result->data, result->count);
  }
}

static floe_status check_id(const floe_call *call, int64_t id) {
  int64_t count = call->out[0]->shape.dims[0];
  FLOE_REQUIRE(id >= 0 && id < count, "the segment id %" PRId64 " is not in [0, %" PRId64 ")", id,
               count);
  return FLOE_OK;
}

// Reduces the rows that `indices` lists into `target`.
static floe_status reduce_listed_rows(const floe_tensor *data, const floe_reducer *reducer,
                                      floe_ints indices, int64_t width, char *target) {
  size_t row_size = (size_t)width * reducer->size;
  for (int64_t i = 0; i < indices.count; i++) {
    int64_t row = indices.items[i];
    FLOE_REQUIRE(row >= 0 && row < data->shape.dims[0],
                 "the index %" PRId64 " is not in [0, %" PRId64 ")", row, data->shape.dims[0]);
    reducer->combine(target, target, (const char *)data->data + (size_t)row * row_size, width);
  }
  return FLOE_OK;
}

static floe_status reduce_sorted(floe_call *call, const floe_reducer *reducer, floe_ints ids,
                                 int64_t width) {
  const segment_op *op = call->kernel->op->variant;
  const floe_tensor *data = call->in[0];
  size_t row_size = (size_t)width * reducer->size;
  floe_ints indices = {0};
  FLOE_TRY(op->form == SPARSE ? floe_call_ints(call, 1, &indices) : FLOE_OK);
  for (int64_t begin = 0, end = 0; begin < ids.count; begin = end) {
    int64_t id = ids.items[begin];
    while (end < ids.count && ids.items[end] == id) {
      end++;
    }
    FLOE_REQUIRE(end == ids.count || ids.items[end] > id, "'segment_ids' must be sorted");
    FLOE_TRY(check_id(call, id));
    char *target = (char *)call->out[0]->data + (size_t)id * row_size;
    int64_t count = end - begin;
    if (op->form == SPARSE) {
      floe_ints listed = {indices.items + begin, count};
      FLOE_TRY(reduce_listed_rows(data, reducer, listed, width, target));
    } else {
      const char *rows = (const char *)data->data + (size_t)begin * row_size;
      FLOE_TRY(floe_reduce(floe_call_machine(call), reducer, target, rows, 1, count, width));
    }
    if (op->divisor != BY_NOTHING && count > 1) {
      double divisor = op->divisor == BY_ROOT ? sqrt((double)count) : (double)count;
      floe_divide_elements(data->dtype, target, width, divisor);
    }
  }
  return FLOE_OK;
}

static floe_status reduce_segments(floe_call *call) {
  const segment_op *op = call->kernel->op->variant;
  const floe_tensor *result = call->out[0];
  int64_t width = result->count / result->shape.dims[0];
  floe_reducer reducer;
  floe_ints ids;
  FLOE_TRY(floe_call_reducer(call, op->reduction, result->dtype, &reducer));
  FLOE_TRY(floe_call_ints(call, ids_operand(call), &ids));
  clear_result(call, &reducer);
  if (op->form != UNSORTED) {
    return reduce_sorted(call, &reducer, ids, width);
  }
  size_t row_size = (size_t)width * reducer.size;
  for (int64_t i = 0; i < ids.count; i++) {
    // A negative id drops its row.
    if (ids.items[i] >= 0) {
      FLOE_TRY(check_id(call, ids.items[i]));
      char *target = (char *)result->data + (size_t)ids.items[i] * row_size;
      reducer.combine(target, target, (const char *)call->in[0]->data + i * row_size, width);
    }
  }
  return FLOE_OK;
}

#define SEGMENTS(...)                                                                              \
  segment_shape, reduce_segments, FLOE_OP_WIDENS, .variant = &(const segment_op) {                 \
    __VA_ARGS__                                                                                    \
  }

const floe_op floe_segment_ops[] = {
    {"SegmentSum", SEGMENTS(SORTED, FLOE_REDUCE_SUM)},
    {"SegmentMean", SEGMENTS(SORTED, FLOE_REDUCE_SUM, BY_COUNT)},
    {"SegmentProd", SEGMENTS(SORTED, FLOE_REDUCE_PRODUCT)},
    {"SegmentMax", SEGMENTS(SORTED, FLOE_REDUCE_MAXIMUM)},
    {"SegmentMin", SEGMENTS(SORTED, FLOE_REDUCE_MINIMUM)},
    {"SegmentSumV2", SEGMENTS(SORTED, FLOE_REDUCE_SUM)},
    {"SegmentProdV2", SEGMENTS(SORTED, FLOE_REDUCE_PRODUCT)},
    {"SegmentMaxV2", SEGMENTS(SORTED, FLOE_REDUCE_MAXIMUM)},
    {"SegmentMinV2", SEGMENTS(SORTED, FLOE_REDUCE_MINIMUM)},
    {"UnsortedSegmentSum", SEGMENTS(UNSORTED, FLOE_REDUCE_SUM)},
    {"UnsortedSegmentProd", SEGMENTS(UNSORTED, FLOE_REDUCE_PRODUCT)},
    {"UnsortedSegmentMax", SEGMENTS(UNSORTED, FLOE_REDUCE_MAXIMUM)},
    {"UnsortedSegmentMin", SEGMENTS(UNSORTED, FLOE_REDUCE_MINIMUM)},
    {"SparseSegmentSum", SEGMENTS(SPARSE, FLOE_REDUCE_SUM)},
    {"SparseSegmentMean", SEGMENTS(SPARSE, FLOE_REDUCE_SUM, BY_COUNT)},
    {"SparseSegmentSqrtN", SEGMENTS(SPARSE, FLOE_REDUCE_SUM, BY_ROOT)},
    {"SparseSegmentSumWithNumSegments", SEGMENTS(SPARSE, FLOE_REDUCE_SUM)},
    {"SparseSegmentMeanWithNumSegments", SEGMENTS(SPARSE, FLOE_REDUCE_SUM, BY_COUNT)},
    {"SparseSegmentSqrtNWithNumSegments", SEGMENTS(SPARSE, FLOE_REDUCE_SUM, BY_ROOT)},
    {0},
};
