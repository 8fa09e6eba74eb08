// Ops that find the bin of each value, and those that count the values in each bin.

#include <math.h>

#include "ops/math/numbers.h"
#include "tensor/convert.h"

// The searches that make it worth waking a thread.
#define SEARCH_GRAIN 1024

typedef struct {
  floe_floats boundaries;
  bool binary_output;
} binning_attrs;

static const floe_attr_field fields[] = {
    FLOE_FIELD(binning_attrs, boundaries), FLOE_FIELD(binning_attrs, binary_output), {0}};

static floe_status prepare_buckets(floe_kernel *kernel) {
  floe_floats boundaries = ((const binning_attrs *)kernel->attrs)->boundaries;
  for (int64_t i = 1; i < boundaries.count; i++) {
    FLOE_REQUIRE(!(boundaries.items[i] < boundaries.items[i - 1]), "'boundaries' must be sorted");
  }
  return FLOE_OK;
}

static floe_status bucketize(floe_call *call) {
  floe_floats boundaries = ((const binning_attrs *)call->attrs)->boundaries;
  const floe_tensor *input = call->in[0];
  // TensorFlow rounds an integer to a float before it compares.
  bool is_double = input->dtype == FLOE_FLOAT64;
  const void *values;
  FLOE_TRY(floe_call_elements(call, input, is_double ? FLOE_FLOAT64 : FLOE_FLOAT32, &values));
  for (int64_t i = 0; i < input->count; i++) {
    double value = is_double ? ((const double *)values)[i] : ((const float *)values)[i];
    int64_t bucket = 0;
    FLOE_BISECT(bucket, boundaries.items, boundaries.count, !(value < item))
    ((int32_t *)call->out[0]->data)[i] = (int32_t)bucket;
  }
  return FLOE_OK;
}

static floe_status bound_shape(floe_call *call) {
  FLOE_TRY(floe_call_require_rank(call, 0, 2));
  FLOE_TRY(floe_call_require_rank(call, 1, 2));
  call->shapes[0] = *FLOE_SHAPE(floe_call_shape(call, 0)->dims[0], FLOE_UNKNOWN);
  return floe_shape_merge(&call->shapes[0], floe_call_shape(call, 1));
}

typedef struct {
  const floe_call *call;
  int64_t *sorted;
  int64_t *values; // Each becomes its position.
} search;

static void search_rows(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const search *job = argument;
  const floe_call *call = job->call;
  bool is_upper = *(const bool *)call->kernel->op->variant;
  bool is_float = floe_dtype_is(call->in[1]->dtype, FLOE_KIND_FLOAT);
  int64_t length = call->in[0]->shape.dims[1];
  int64_t width = call->in[1]->shape.dims[1];
  for (int64_t i = begin; i < end; i++) {
    const int64_t *row = job->sorted + i / width * length;
    int64_t value = job->values[i];
    int64_t position = 0;
    FLOE_BISECT(position, row, length, is_upper ? item <= value : item < value)
    bool is_nan = is_float && value == INT64_MAX;
    job->values[i] = is_nan && !is_upper ? 0 : position;
  }
}

static floe_status bound(floe_call *call) {
  const floe_tensor *result = call->out[0];
  search job = {call};
  FLOE_TRY(floe_call_order_keys(call, call->in[0], &job.sorted));
  FLOE_TRY(floe_call_order_keys(call, call->in[1], &job.values));
  floe_parallel(floe_call_machine(call)->threads, result->count, SEARCH_GRAIN, search_rows, &job);
  floe_convert(result->dtype, result->data, FLOE_INT64, job.values, result->count);
  return FLOE_OK;
}

static floe_status count_shape(floe_call *call) {
  const floe_shape *values = floe_call_shape(call, 0);
  const floe_shape *weights = floe_call_shape(call, 2);
  int64_t size;
  FLOE_TRY(floe_call_require_rank(call, 1, 0));
  FLOE_TRY(floe_call_size(call, 1, "size", &size));
  FLOE_REQUIRE(floe_shape_count(weights) <= 0 || floe_shape_compatible(values, weights),
               "'weights' must be empty or have shape %s, not %s", floe_shape_show(values).text,
               floe_shape_show(weights).text);
  bool keeps_rows = *(const bool *)call->kernel->op->variant && values->rank >= 2;
  if (keeps_rows) {
    FLOE_TRY(floe_call_require_rank(call, 0, 2));
  }
  call->shapes[0] = keeps_rows ? *FLOE_SHAPE(values->dims[0], size) : *FLOE_SHAPE(size);
  return FLOE_OK;
}

// The elements of a tensor of int32 or int64.
typedef struct {
  const void *data;
  bool is_narrow;
} bin_list;

static inline int64_t bin_at(bin_list bins, int64_t i) {
  return bins.is_narrow ? ((const int32_t *)bins.data)[i] : ((const int64_t *)bins.data)[i];
}

static floe_status refuse_negative(int64_t bin) {
  return floe_fail(FLOE_INVALID, "the value %" PRId64 " is negative", bin);
}

// Both take the `length` values from `first` on, into a row of `size` bins.
static floe_status count_row(bin_list bins, int64_t first, int64_t length, int64_t *restrict row,
                             int64_t size) {
  for (int64_t i = first; i < first + length; i++) {
    int64_t bin = bin_at(bins, i);
    if ((uint64_t)bin < (uint64_t)size) {
      row[bin]++;
    } else if (bin < 0) {
      return refuse_negative(bin);
    }
  }
  return FLOE_OK;
}

static floe_status weigh_row(bin_list bins, int64_t first, int64_t length, char *row, int64_t size,
                             const floe_tensor *weights, const floe_reducer *sum) {
  const char *data = weights->data;
  bool is_float = weights->dtype == FLOE_FLOAT32;
  for (int64_t i = first; i < first + length; i++) {
    int64_t bin = bin_at(bins, i);
    if (bin < 0) {
      return refuse_negative(bin);
    }
    if (bin < size && is_float) {
      ((float *)row)[bin] += ((const float *)data)[i];
    } else if (bin < size) {
      char *total = row + (size_t)bin * sum->size;
      sum->combine(total, total, data + (size_t)i * sum->size, 1);
    }
  }
  return FLOE_OK;
}

static floe_status count_bins(floe_call *call) {
  const floe_tensor *result = call->out[0];
  const floe_tensor *weights = call->in[2];
  bool is_binary = ((const binning_attrs *)call->attrs)->binary_output;
  bin_list bins = {call->in[0]->data, call->in[0]->dtype == FLOE_INT32};
  if (!bins.is_narrow && call->in[0]->dtype != FLOE_INT64) {
    return floe_fail_type(call->in[0]->dtype);
  }
  floe_reducer sum;
  FLOE_TRY(floe_call_reducer(call, FLOE_REDUCE_SUM, result->dtype, &sum));
  int64_t size = result->shape.dims[result->shape.rank - 1];
  int64_t rows = result->count / size;
  int64_t length = call->in[0]->count / rows;
  if (weights->count && !is_binary) {
    sum.clear(result->data, result->count);
    for (int64_t row = 0; row < rows; row++) {
      char *totals = (char *)result->data + (size_t)(row * size) * sum.size;
      FLOE_TRY(weigh_row(bins, row * length, length, totals, size, weights, &sum));
    }
    return FLOE_OK;
  }
  int64_t *counts;
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), counts, (size_t)result->count));
  for (int64_t row = 0; row < rows; row++) {
    FLOE_TRY(count_row(bins, row * length, length, counts + row * size, size));
  }
  for (int64_t i = 0; is_binary && i < result->count; i++) {
    counts[i] = counts[i] > 0;
  }
  floe_convert(result->dtype, result->data, FLOE_INT64, counts, result->count);
  return FLOE_OK;
}

static floe_status histogram_shape(floe_call *call) {
  FLOE_REQUIRE(floe_shape_compatible(floe_call_shape(call, 1), FLOE_SHAPE(2)),
               "'value_range' must be two numbers");
  FLOE_TRY(floe_call_require_rank(call, 2, 0));
  call->shapes[0].rank = 1;
  FLOE_TRY(floe_call_size(call, 2, "nbins", &call->shapes[0].dims[0]));
  FLOE_REQUIRE(call->shapes[0].dims[0] != 0, "'nbins' must not be 0");
  return FLOE_OK;
}

static floe_status histogram(floe_call *call) {
  const floe_tensor *result = call->out[0];
  double low = floe_tensor_number(call->in[1], 0);
  double high = floe_tensor_number(call->in[1], 1);
  FLOE_REQUIRE(low < high, "'value_range' must rise, not go from %g to %g", low, high);
  const void *values;
  int64_t *counts;
  FLOE_TRY(floe_call_elements(call, call->in[0], FLOE_FLOAT64, &values));
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), counts, (size_t)result->count));
  double bins = (double)result->count;
  double step = high / bins - low / bins;
  for (int64_t i = 0; i < call->in[0]->count; i++) {
    double value = ((const double *)values)[i];
    FLOE_REQUIRE(!isnan(value), "'values' holds NaN");
    double bin = (value - low) / step;
    counts[bin > 0 ? (int64_t)FLOE_MIN(bin, bins - 1) : 0]++;
  }
  floe_convert(result->dtype, result->data, FLOE_INT64, counts, result->count);
  return FLOE_OK;
}

const floe_op floe_binning_ops[] = {
    {"Bucketize", floe_shape_of_first, bucketize, 0, fields, prepare_buckets},
    {"LowerBound", bound_shape, bound, .variant = &(const bool){false}},
    {"UpperBound", bound_shape, bound, .variant = &(const bool){true}},
    {"Bincount", count_shape, count_bins, 0, fields, .variant = &(const bool){false}},
    {"DenseBincount", count_shape, count_bins, 0, fields, .variant = &(const bool){true}},
    {"HistogramFixedWidth", histogram_shape, histogram, FLOE_OP_ANY_RANK},
    {0},
};
