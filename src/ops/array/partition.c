// Ops that deal slices out to several tensors, and collect them again.

#include "ops/array/region.h"
#include "ops/array/scatter.h"

// Data has a slice for each index. Gives the shape of any number of such slices.
static floe_status rows_shape(const floe_shape *data, const floe_shape *indices, floe_shape *rows) {
  floe_shape start = *data;
  start.rank = FLOE_MIN(data->rank, indices->rank);
  FLOE_REQUIRE(floe_shape_compatible(&start, indices), "shape %s does not start with %s",
               floe_shape_show(data).text, floe_shape_show(indices).text);
  *rows = *FLOE_SHAPE(FLOE_UNKNOWN);
  return floe_shape_extend(rows, data->dims + indices->rank, data->rank - indices->rank);
}

static floe_status partition_shape(floe_call *call) {
  for (int i = 0; i < call->out_count; i++) {
    FLOE_TRY(rows_shape(floe_call_shape(call, 0), floe_call_shape(call, 1), &call->shapes[i]));
  }
  return FLOE_OK;
}

static floe_status partition(floe_call *call) {
  floe_ints parts;
  int64_t *counts;
  FLOE_TRY(floe_call_ints(call, 1, &parts));
  FLOE_TRY(floe_check_indices(parts, call->out_count));
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), counts, (size_t)call->out_count));
  for (int64_t i = 0; i < parts.count; i++) {
    counts[parts.items[i]]++;
  }
  for (int i = 0; i < call->out_count; i++) {
    call->shapes[i].dims[0] = counts[i];
    FLOE_TRY(floe_call_allocate(call, i, &call->shapes[i]));
  }
  int64_t width = floe_shape_span(&call->shapes[0], 1, call->shapes[0].rank);
  size_t size = (size_t)width * floe_dtype_size(call->out_types[0]);
  for (int64_t i = parts.count - 1; i >= 0; i--) {
    int64_t part = parts.items[i];
    memcpy((char *)call->out[part]->data + --counts[part] * size,
           (const char *)call->in[0]->data + i * size, size);
  }
  return FLOE_OK;
}

static floe_status stitch_shape(floe_call *call) {
  int count = call->in_count / 2;
  int64_t rows = 0;
  for (int i = 0; i < count; i++) {
    floe_shape shape;
    floe_ints indices;
    FLOE_TRY(rows_shape(floe_call_shape(call, count + i), floe_call_shape(call, i), &shape));
    FLOE_TRY_IN(floe_shape_merge(&call->shapes[0], &shape), "part %d", i);
    FLOE_TRY(floe_call_ints(call, i, &indices));
    rows = indices.items || !indices.count ? rows : FLOE_UNKNOWN;
    for (int64_t k = 0; rows >= 0 && k < indices.count; k++) {
      FLOE_REQUIRE(indices.items[k] >= 0, "the index %" PRId64 " is negative", indices.items[k]);
      rows = FLOE_MAX(rows, indices.items[k] + 1);
    }
  }
  call->shapes[0].dims[0] = rows;
  return FLOE_OK;
}

static floe_status stitch(floe_call *call) {
  floe_tensor *result = call->out[0];
  int count = call->in_count / 2;
  int64_t width = floe_shape_span(&result->shape, 1, result->shape.rank);
  floe_fill_elements(call, result, floe_zero_element(result->dtype));
  for (int i = 0; i < count; i++) {
    floe_ints rows;
    FLOE_TRY(floe_call_ints(call, i, &rows));
    FLOE_TRY(floe_scatter(FLOE_COMBINE_REPLACE, result, rows, width, call->in[count + i]));
  }
  return FLOE_OK;
}

const floe_op floe_partition_ops[] = {
    {"DynamicPartition", partition_shape, partition},
    {"DynamicStitch", stitch_shape, stitch},
    {"ParallelDynamicStitch", stitch_shape, stitch},
    {0},
};
