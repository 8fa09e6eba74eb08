#include "ops/math/numbers.h"

#include <stdlib.h>

#include "tensor/convert.h"

floe_status floe_call_reducer(const floe_call *call, floe_reduction reduction, floe_dtype dtype,
                              floe_reducer *reducer) {
  return floe_reducer_for(floe_call_machine(call)->isa, reduction, dtype, reducer)
             ? FLOE_OK
             : floe_fail_type(dtype);
}

floe_status floe_call_elements(const floe_call *call, const floe_tensor *tensor, floe_dtype dtype,
                               const void **elements) {
  *elements = tensor->data;
  if (tensor->dtype != dtype) {
    char *copy;
    size_t size = (size_t)tensor->count * floe_dtype_size(dtype);
    FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), copy, size));
    floe_convert(dtype, copy, tensor->dtype, tensor->data, tensor->count);
    *elements = copy;
  }
  return FLOE_OK;
}

#define DIVIDE(dtype, type, by)                                                                    \
  case dtype:                                                                                      \
    for (int64_t i = 0; i < count; i++) {                                                          \
      ((type *)elements)[i] /= (by);                                                               \
    }                                                                                              \
    break;
#define DIVIDE_FRACTIONS(dtype, type, name) DIVIDE(dtype, type, (type)divisor)
#define DIVIDE_INTEGERS(dtype, type, name) DIVIDE(dtype, type, (int64_t)divisor)

void floe_divide_elements(floe_dtype dtype, void *elements, int64_t count, double divisor) {
  switch (dtype) {
    FLOE_FLOAT_TYPES(DIVIDE_FRACTIONS)
    FLOE_COMPLEX_TYPES(DIVIDE_FRACTIONS)
    FLOE_INTEGER_TYPES(DIVIDE_INTEGERS)
  default:
    break;
  }
}

#define FLOAT32_INFINITY_BITS INT64_C(0x7f800000)
#define FLOAT64_INFINITY_BITS INT64_C(0x7ff0000000000000)

// Without its sign, a float's bits order as its magnitude does, and those of NaN lie above
// infinity.
static inline int64_t order_key(bool is_negative, int64_t magnitude, int64_t infinity) {
  int64_t key = is_negative ? -magnitude : magnitude;
  return magnitude > infinity ? INT64_MAX : key;
}

floe_status floe_call_order_keys(const floe_call *call, const floe_tensor *tensor, int64_t **keys) {
  if (!floe_dtype_converts(tensor->dtype) || floe_dtype_is(tensor->dtype, FLOE_KIND_COMPLEX)) {
    return floe_fail_type(tensor->dtype);
  }
  int64_t count = tensor->count;
  int64_t *items;
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), items, (size_t)count));
  *keys = items;
  if (tensor->dtype == FLOE_FLOAT32) {
    for (int64_t i = 0; i < count; i++) {
      int32_t bits;
      memcpy(&bits, (const float *)tensor->data + i, sizeof bits);
      items[i] = order_key(bits < 0, bits & INT32_MAX, FLOAT32_INFINITY_BITS);
    }
    return FLOE_OK;
  }
  bool is_float = floe_dtype_is(tensor->dtype, FLOE_KIND_FLOAT);
  floe_convert(is_float ? FLOE_FLOAT64 : FLOE_INT64, items, tensor->dtype, tensor->data, count);
  for (int64_t i = 0; is_float && i < count; i++) {
    items[i] = order_key(items[i] < 0, items[i] & INT64_MAX, FLOAT64_INFINITY_BITS);
  }
  for (int64_t i = 0; tensor->dtype == FLOE_UINT64 && i < count; i++) {
    items[i] ^= INT64_MIN; // Moves the unsigned range down onto the signed one.
  }
  return FLOE_OK;
}

floe_status floe_call_require_axes(const floe_call *call, int operand, int rank) {
  const floe_shape *shape = floe_call_shape(call, operand);
  FLOE_REQUIRE(shape->rank < 0 || shape->rank >= rank,
               "input %d must have at least rank %d, not shape %s", operand, rank,
               floe_shape_show(shape).text);
  return FLOE_OK;
}

floe_status floe_call_size(const floe_call *call, int operand, const char *name, int64_t *size) {
  bool is_known;
  FLOE_TRY(floe_call_int(call, operand, size, &is_known));
  FLOE_REQUIRE(*size >= 0, "'%s' must not be negative, but is %" PRId64, name, *size);
  *size = is_known ? *size : FLOE_UNKNOWN;
  return FLOE_OK;
}

floe_status floe_call_doubles(const floe_call *call, int operand, const double **numbers) {
  const floe_tensor *tensor = call->in[operand];
  if (floe_dtype_is(tensor->dtype, FLOE_KIND_COMPLEX)) {
    return floe_fail_type(tensor->dtype);
  }
  const void *elements = NULL;
  FLOE_TRY(floe_call_elements(call, tensor, FLOE_FLOAT64, &elements));
  *numbers = elements;
  return FLOE_OK;
}

floe_status floe_result_sums(const floe_call *call, int result, double **sums) {
  return FLOE_NEW(floe_call_scratch(call), *sums, (size_t)call->out[result]->count);
}

void floe_store_sums(const floe_call *call, int result, const double *sums) {
  const floe_tensor *tensor = call->out[result];
  floe_convert(tensor->dtype, tensor->data, FLOE_FLOAT64, sums, tensor->count);
}

static int compare_integers(const void *a, const void *b) {
  int64_t first = *(const int64_t *)a;
  int64_t second = *(const int64_t *)b;
  return (first > second) - (first < second);
}

floe_status floe_call_distinct(const floe_call *call, floe_ints integers, floe_ints *distinct) {
  int64_t *items;
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), items, (size_t)integers.count));
  floe_copy(items, integers.items, (size_t)integers.count * sizeof *items);
  qsort(items, (size_t)integers.count, sizeof *items, compare_integers);
  int64_t count = 0;
  for (int64_t i = 0; i < integers.count; i++) {
    if (count == 0 || items[i] != items[count - 1]) {
      items[count++] = items[i];
    }
  }
  *distinct = (floe_ints){items, count};
  return FLOE_OK;
}
