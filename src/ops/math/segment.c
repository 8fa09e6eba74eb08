// Ops that reduce the rows of a tensor in groups, which a list of segment ids assigns.

#include <float.h>
#include <math.h>

#include "ops/math/numbers.h"
#include "ops/xla_rules.h"
#include "tensor/convert.h"

// The elements that make it worth waking a thread.
#define GRAIN 32768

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
  if (op->form != UNSORTED) {
    FLOE_TRY(floe_call_require_rank(call, ids_operand(call), 1));
  }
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

typedef struct {
  const floe_call *call;
  const floe_reducer *reducer;
  floe_ints ids;
  int64_t width;
  floe_ints indices; // Of the sparse form.
} segments;

static int64_t segment_end(floe_ints ids, int64_t begin) {
  int64_t end = begin;
  while (end < ids.count && ids.items[end] == ids.items[begin]) {
    end++;
  }
  return end;
}

static char *row_of(const segments *job, const floe_tensor *tensor, int64_t row) {
  return (char *)tensor->data + (size_t)(row * job->width) * job->reducer->size;
}

static void divide_segment(const segments *job, char *target, int64_t count) {
  const segment_op *op = job->call->kernel->op->variant;
  if (op->divisor != BY_NOTHING && count > 1) {
    double divisor = op->divisor == BY_ROOT ? sqrt((double)count) : (double)count;
    floe_divide_elements(job->call->in[0]->dtype, target, job->width, divisor);
  }
}

// Reduces the segments that start among these ids.
static void reduce_listed_rows(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const segments *job = argument;
  while (begin > 0 && begin < end && job->ids.items[begin] == job->ids.items[begin - 1]) {
    begin++;
  }
  for (int64_t next; begin < end; begin = next) {
    char *target = row_of(job, job->call->out[0], job->ids.items[begin]);
    next = segment_end(job->ids, begin);
    for (int64_t i = begin; i < next; i++) {
      job->reducer->combine(target, target, row_of(job, job->call->in[0], job->indices.items[i]),
                            job->width);
    }
    divide_segment(job, target, next - begin);
  }
}

static floe_status reduce_sparse(floe_call *call, segments *job) {
  int64_t rows = call->in[0]->shape.dims[0];
  FLOE_TRY(floe_call_ints(call, 1, &job->indices));
  for (int64_t i = 0; i < job->indices.count; i++) {
    int64_t row = job->indices.items[i];
    FLOE_REQUIRE(row >= 0 && row < rows, "the index %" PRId64 " is not in [0, %" PRId64 ")", row,
                 rows);
  }
  floe_parallel(floe_call_machine(call)->threads, job->ids.count, 1 + GRAIN / job->width,
                reduce_listed_rows, job);
  return FLOE_OK;
}

static floe_status reduce_sorted(floe_call *call, segments *job) {
  const segment_op *op = call->kernel->op->variant;
  floe_ints ids = job->ids;
  for (int64_t i = 0; i < ids.count; i++) {
    FLOE_REQUIRE(i + 1 == ids.count || ids.items[i + 1] >= ids.items[i],
                 "'segment_ids' must be sorted");
    FLOE_TRY(check_id(call, ids.items[i]));
  }
  if (op->form == SPARSE) {
    return reduce_sparse(call, job);
  }
  for (int64_t begin = 0, end; begin < ids.count; begin = end) {
    char *target = row_of(job, call->out[0], ids.items[begin]);
    end = segment_end(ids, begin);
    FLOE_TRY(floe_reduce(floe_call_machine(call), job->reducer, target,
                         row_of(job, call->in[0], begin), 1, end - begin, job->width));
    divide_segment(job, target, end - begin);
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
    return reduce_sorted(call, &(segments){call, &reducer, ids, width});
  }
  size_t row_size = (size_t)width * reducer.size;
  for (int64_t i = 0; i < ids.count; i++) {
    // A negative id drops its row. Under XLA, so does one that is too large.
    bool is_dropped =
        ids.items[i] < 0 || (ids.items[i] >= result->shape.dims[0] && floe_call_follows_xla(call));
    if (!is_dropped) {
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
