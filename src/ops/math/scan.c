// Running sums and products along an axis.

#include <math.h>

#include "ops/math/numbers.h"
#include "tensor/convert.h"

typedef struct {
  bool exclusive;
  bool reverse;
} scan_attrs;

static const floe_attr_field fields[] = {
    FLOE_FIELD(scan_attrs, exclusive), FLOE_FIELD(scan_attrs, reverse), {0}};

static floe_status scan_shape(floe_call *call) {
  int64_t wanted;
  int axis;
  FLOE_TRY(floe_call_require_rank(call, 1, 0));
  FLOE_TRY(floe_call_int(call, 1, &wanted, NULL));
  FLOE_TRY(floe_normalize_axis(wanted, floe_call_shape(call, 0)->rank, &axis));
  return floe_shape_of_first(call);
}

static floe_status scan_with(const floe_call *call, const floe_reducer *reducer, const char *in,
                             char *out) {
  const scan_attrs *attrs = call->attrs;
  const floe_shape *shape = floe_call_shape(call, 0);
  int axis;
  FLOE_TRY(floe_normalize_axis(floe_tensor_integer(call->in[1], 0), shape->rank, &axis));
  int64_t length = shape->dims[axis];
  int64_t inner = floe_shape_span(shape, axis + 1, shape->rank);
  int64_t row_size = inner * (int64_t)reducer->size;
  int64_t step = attrs->reverse ? -row_size : row_size;
  int64_t count = attrs->exclusive ? length - 1 : length;
  for (int64_t outer = 0; outer < floe_shape_span(shape, 0, axis); outer++) {
    int64_t start = (outer * length + (attrs->reverse ? length - 1 : 0)) * row_size;
    if (attrs->exclusive) {
      reducer->clear(out + start, inner);
    }
    if (count == 0) {
      continue;
    }
    char *target = out + start + (attrs->exclusive ? step : 0);
    if (inner == 1 && reducer->scan) {
      reducer->scan(target, in + start, count, attrs->reverse ? -1 : 1);
      continue;
    }
    reducer->clear(target, inner);
    reducer->combine(target, target, in + start, inner);
    for (int64_t i = 1; i < count; i++) {
      reducer->combine(target + i * step, target + (i - 1) * step, in + start + i * step, inner);
    }
  }
  return FLOE_OK;
}

static floe_status scan(floe_call *call) {
  floe_reducer reducer;
  FLOE_TRY(floe_call_reducer(call, *(const floe_reduction *)call->kernel->op->variant,
                             call->in[0]->dtype, &reducer));
  return scan_with(call, &reducer, call->in[0]->data, call->out[0]->data);
}

static void clear_logarithms(void *out, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    ((double *)out)[i] = -INFINITY;
  }
}

static void add_logarithms(void *out, const void *a, const void *b, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    double x = ((const double *)a)[i];
    double y = ((const double *)b)[i];
    // The order of these comparisons gives what TensorFlow gives for NaN.
    double larger = x < y ? y : x;
    double smaller = y < x ? y : x;
    ((double *)out)[i] = isinf(larger) ? larger : larger + log1p(exp(smaller - larger));
  }
}

static floe_status scan_logarithms(floe_call *call) {
  static const floe_reducer reducer = {sizeof(double), clear_logarithms, add_logarithms};
  floe_tensor *result = call->out[0];
  const void *in;
  double *out;
  FLOE_TRY(floe_call_elements(call, call->in[0], FLOE_FLOAT64, &in));
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), out, (size_t)result->count));
  FLOE_TRY(scan_with(call, &reducer, in, (char *)out));
  floe_convert(result->dtype, result->data, FLOE_FLOAT64, out, result->count);
  return FLOE_OK;
}

const floe_op floe_scan_ops[] = {
    {"Cumsum", scan_shape, scan, FLOE_OP_WIDENS, fields, NULL,
     &(const floe_reduction){FLOE_REDUCE_SUM}},
    {"Cumprod", scan_shape, scan, FLOE_OP_WIDENS, fields, NULL,
     &(const floe_reduction){FLOE_REDUCE_PRODUCT}},
    {"CumulativeLogsumexp", scan_shape, scan_logarithms, 0, fields},
    {0},
};
