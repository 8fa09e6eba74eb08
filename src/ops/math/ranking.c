// Ops that pick the elements of each row by their rank.

#include <math.h>

#include "ops/math/numbers.h"
#include "tensor/convert.h"

#define ELEMENTS_PER_THREAD 16384

typedef struct {
  int64_t k;
  bool reverse;
  bool is_max_k;
  bool aggregate_to_topk;
  int64_t reduction_dimension;
} ranking_attrs;

static const floe_attr_field fields[] = {
    FLOE_FIELD(ranking_attrs, k),
    FLOE_FIELD(ranking_attrs, reverse),
    FLOE_FIELD(ranking_attrs, is_max_k),
    FLOE_FIELD(ranking_attrs, aggregate_to_topk),
    FLOE_FIELD(ranking_attrs, reduction_dimension),
    {0},
};

typedef struct {
  const int64_t *keys;
  int64_t *indices; // k for each row.
  int64_t length;
  int64_t k;
} selection;

// Of equal elements, the later ranks lower.
static inline bool ranks_lower(const int64_t *keys, int64_t a, int64_t b) {
  return (keys[a] < keys[b]) | ((keys[a] == keys[b]) & (a > b));
}

// Puts `index` at or below `hole`, in a heap whose root ranks lowest.
static void sift(const int64_t *keys, int64_t *heap, int64_t size, int64_t hole, int64_t index) {
  for (int64_t child = 2 * hole + 1; child < size; child = 2 * hole + 1) {
    child += child + 1 < size && ranks_lower(keys, heap[child + 1], heap[child]);
    if (ranks_lower(keys, index, heap[child])) {
      break;
    }
    heap[hole] = heap[child];
    hole = child;
  }
  heap[hole] = index;
}

static void select_rows(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const selection job = *(const selection *)argument;
  for (int64_t row = begin; row < end; row++) {
    const int64_t *keys = job.keys + row * job.length;
    int64_t *heap = job.indices + row * job.k;
    for (int64_t i = job.k - 1; i >= 0; i--) {
      sift(keys, heap, job.k, i, i);
    }
    int64_t threshold = keys[heap[0]];
    for (int64_t i = job.k; i < job.length; i++) {
      if (keys[i] > threshold) {
        sift(keys, heap, job.k, 0, i);
        threshold = keys[heap[0]];
      }
    }
    for (int64_t size = job.k - 1; size > 0; size--) {
      int64_t lowest = heap[0];
      sift(keys, heap, size, 0, heap[size]);
      heap[size] = lowest;
    }
  }
}

// The indices of each row's k largest elements, or smallest, in order. Result 0 gets the elements
// of the last `kept` of them.
static floe_status pick(floe_call *call, int64_t k, bool takes_smallest, int64_t kept,
                        int64_t **indices) {
  const floe_tensor *input = call->in[0];
  int64_t length = input->shape.dims[input->shape.rank - 1];
  int64_t rows = input->count / length;
  int64_t *keys;
  FLOE_TRY(floe_call_order_keys(call, input, &keys));
  for (int64_t i = 0; takes_smallest && i < input->count; i++) {
    keys[i] = ~keys[i];
  }
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), *indices, (size_t)(rows * k)));
  floe_parallel(floe_call_machine(call)->threads, rows, ELEMENTS_PER_THREAD / (length + 32 * k) + 1,
                select_rows, &(selection){keys, *indices, length, k});
  size_t size = floe_dtype_size(input->dtype);
  char *target = call->out[0]->data;
  for (int64_t row = 0; row < rows; row++) {
    for (int64_t i = k - kept; i < k; i++, target += size) {
      size_t source = (size_t)(row * length + (*indices)[row * k + i]);
      memcpy(target, (const char *)input->data + source * size, size);
    }
  }
  return FLOE_OK;
}

static floe_status top_shape(floe_call *call) {
  int64_t k = ((const ranking_attrs *)call->attrs)->k;
  FLOE_TRY(floe_call_require_axes(call, 0, 1));
  if (call->in_count > 1) {
    FLOE_TRY(floe_call_require_rank(call, 1, 0));
    FLOE_TRY(floe_call_size(call, 1, "k", &k));
  }
  floe_shape shape = *floe_call_shape(call, 0);
  int64_t *length = &shape.dims[shape.rank - 1];
  FLOE_REQUIRE(*length < 0 || k <= *length, "'k' is %" PRId64 ", but a row has only %" PRId64, k,
               *length);
  *length = k;
  call->shapes[0] = call->shapes[1] = shape;
  return FLOE_OK;
}

static floe_status top(floe_call *call) {
  const floe_tensor *result = call->out[1];
  int64_t k = result->shape.dims[result->shape.rank - 1];
  int64_t *indices;
  FLOE_TRY(pick(call, k, ((const ranking_attrs *)call->attrs)->reverse, k, &indices));
  floe_convert(result->dtype, result->data, FLOE_INT64, indices, result->count);
  return FLOE_OK;
}

// The exact answer is as good as any approximate one, and what TensorFlow gives on a CPU.
static floe_status prepare_approximate(floe_kernel *kernel) {
  ranking_attrs *attrs = kernel->attrs;
  attrs->reverse = !attrs->is_max_k;
  if (!attrs->aggregate_to_topk) {
    return floe_fail(FLOE_UNSUPPORTED, "floe cannot run it without 'aggregate_to_topk'");
  }
  return FLOE_OK;
}

static floe_status approximate_shape(floe_call *call) {
  int64_t axis = ((const ranking_attrs *)call->attrs)->reduction_dimension;
  if (axis != -1 && axis != floe_call_shape(call, 0)->rank - 1) {
    return floe_fail(FLOE_UNSUPPORTED, "floe runs it only along the last axis");
  }
  return top_shape(call);
}

static floe_status nth_shape(floe_call *call) {
  int64_t n;
  FLOE_TRY(floe_call_require_axes(call, 0, 1));
  FLOE_TRY(floe_call_require_rank(call, 1, 0));
  FLOE_TRY(floe_call_size(call, 1, "n", &n));
  call->shapes[0] = *floe_call_shape(call, 0);
  int64_t length = call->shapes[0].dims[--call->shapes[0].rank];
  FLOE_REQUIRE(length < 0 || n < length, "'n' is %" PRId64 ", but a row has only %" PRId64, n,
               length);
  return FLOE_OK;
}

static floe_status nth(floe_call *call) {
  int64_t *indices;
  return pick(call, floe_tensor_integer(call->in[1], 0) + 1,
              !((const ranking_attrs *)call->attrs)->reverse, 1, &indices);
}

static floe_status in_top_shape(floe_call *call) {
  FLOE_TRY(floe_call_require_rank(call, 0, 2));
  if (call->in_count > 2) {
    FLOE_TRY(floe_call_require_rank(call, 2, 0));
  }
  call->shapes[0] = *FLOE_SHAPE(floe_call_shape(call, 0)->dims[0]);
  return floe_shape_merge(&call->shapes[0], floe_call_shape(call, 1));
}

// Ties are all in, and a row that is not finite has no top.
static floe_status in_top(floe_call *call) {
  const ranking_attrs *attrs = call->attrs;
  int64_t k = call->in_count > 2 ? floe_tensor_integer(call->in[2], 0) : attrs->k;
  int64_t classes = call->in[0]->shape.dims[1];
  for (int64_t row = 0; row < call->out[0]->count; row++) {
    const float *scores = (const float *)call->in[0]->data + row * classes;
    int64_t target = floe_tensor_integer(call->in[1], row);
    bool is_valid = target >= 0 && target < classes;
    int64_t better = 0;
    for (int64_t i = 0; is_valid && i < classes; i++) {
      is_valid = isfinite(scores[i]);
      better += scores[i] > scores[target];
    }
    ((bool *)call->out[0]->data)[row] = is_valid && better < k;
  }
  return FLOE_OK;
}

const floe_op floe_ranking_ops[] = {
    {"TopKV2", top_shape, top, 0, fields},
    {"TopK", top_shape, top, 0, fields},
    {"ApproxTopK", approximate_shape, top, 0, fields, prepare_approximate},
    {"NthElement", nth_shape, nth, 0, fields},
    {"InTopK", in_top_shape, in_top, 0, fields},
    {"InTopKV2", in_top_shape, in_top, 0, fields},
    {0},
};
