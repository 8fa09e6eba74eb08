// Evenly spaced numbers.

#include <math.h>

#include "ops/math/numbers.h"
#include "tensor/convert.h"

static floe_status count_integers(int64_t start, int64_t limit, int64_t delta, int64_t *count) {
  uint64_t distance = (uint64_t)(delta > 0 ? limit - start : start - limit);
  uint64_t step = (uint64_t)(delta > 0 ? delta : -delta);
  FLOE_REQUIRE(delta > 0 ? start <= limit : start >= limit, "'delta' leads away from 'limit'");
  *count = (int64_t)FLOE_MIN(distance / step + (distance % step != 0), (uint64_t)INT64_MAX);
  return FLOE_OK;
}

static floe_status count_range(const floe_tensor *const *bounds, int64_t *count) {
  if (floe_dtype_is(bounds[0]->dtype, FLOE_KIND_INTEGER)) {
    int64_t delta = floe_tensor_integer(bounds[2], 0);
    FLOE_REQUIRE(delta != 0, "'delta' must not be 0");
    return count_integers(floe_tensor_integer(bounds[0], 0), floe_tensor_integer(bounds[1], 0),
                          delta, count);
  }
  double distance = floe_tensor_number(bounds[1], 0) - floe_tensor_number(bounds[0], 0);
  double delta = floe_tensor_number(bounds[2], 0);
  FLOE_REQUIRE(delta != 0, "'delta' must not be 0");
  // The rounding of the operands' own type decides whether there is one element more.
  double steps =
      bounds[0]->dtype == FLOE_FLOAT64 ? distance / delta : (float)distance / (float)delta;
  FLOE_REQUIRE(steps >= 0, "'delta' leads away from 'limit'");
  *count = steps < 0x1p62 ? (int64_t)ceil(steps) : INT64_MAX;
  return FLOE_OK;
}

static floe_status range_shape(floe_call *call) {
  const floe_tensor *bounds[3];
  bool is_known = true;
  for (int i = 0; i < 3; i++) {
    const floe_shape *shape = floe_call_shape(call, i);
    FLOE_REQUIRE(shape->rank <= 1 && floe_dim_compatible(floe_shape_count(shape), 1),
                 "input %d must be a scalar, not of shape %s", i, floe_shape_show(shape).text);
    FLOE_TRY(floe_call_value(call, i, &bounds[i]));
    is_known &= bounds[i] != NULL;
  }
  call->shapes[0] = *FLOE_SHAPE(FLOE_UNKNOWN);
  return is_known ? count_range(bounds, &call->shapes[0].dims[0]) : FLOE_OK;
}

#define COUNT_UP(dtype, type, name)                                                                \
  case dtype:                                                                                      \
    for (int64_t i = 0; i < count; i++) {                                                          \
      ((type *)out)[i] = *(const type *)start + (type)i * *(const type *)delta;                    \
    }                                                                                              \
    break;

static void count_up(floe_dtype dtype, void *restrict out, int64_t count, const void *start,
                     const void *delta) {
  switch ((int)dtype) { FLOE_REAL_TYPES(COUNT_UP) }
}

static floe_status range(floe_call *call) {
  const floe_tensor *result = call->out[0];
  count_up(result->dtype, result->data, result->count, call->in[0]->data, call->in[2]->data);
  return FLOE_OK;
}

static floe_status linear_space_shape(floe_call *call) {
  for (int i = 0; i < 3; i++) {
    FLOE_TRY(floe_call_require_rank(call, i, 0));
  }
  call->shapes[0].rank = 1;
  FLOE_TRY(floe_call_size(call, 2, "num", &call->shapes[0].dims[0]));
  FLOE_REQUIRE(call->shapes[0].dims[0] != 0, "'num' must not be 0");
  return FLOE_OK;
}

static floe_status linear_space(floe_call *call) {
  const floe_tensor *result = call->out[0];
  size_t size = floe_dtype_size(result->dtype);
  int64_t steps = result->count - 1;
  double distance = floe_tensor_number(call->in[1], 0) - floe_tensor_number(call->in[0], 0);
  double delta[1];
  floe_convert(result->dtype, delta, FLOE_FLOAT64, &distance, 1);
  floe_divide_elements(result->dtype, delta, 1, (double)FLOE_MAX(steps, 1));
  count_up(result->dtype, result->data, steps, call->in[0]->data, delta);
  memcpy((char *)result->data + (size_t)steps * size, call->in[steps > 0]->data, size);
  return FLOE_OK;
}

const floe_op floe_sequence_ops[] = {
    {"Range", range_shape, range, FLOE_OP_WIDENS | FLOE_OP_ANY_RANK},
    {"LinSpace", linear_space_shape, linear_space, FLOE_OP_WIDENS | FLOE_OP_ANY_RANK},
    {0},
};
