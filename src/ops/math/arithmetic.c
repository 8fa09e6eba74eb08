// Arithmetic on two or more operands.

#include <tgmath.h>

#include "kernels/math/broadcast.h"
#include "ops/data_format.h"
#include "ops/math/elementwise.h"
#include "ops/state/variants.h"
#include "tensor/convert.h"

FLOE_LOOP(add, DOUBLES(BINARY, x + y) WRAPPING(BINARY, x + y) COMPLEXES(BINARY, x + y))
FLOE_LOOP(subtract, DOUBLES(BINARY, x - y) WRAPPING(BINARY, x - y) COMPLEXES(BINARY, x - y))
// As in TensorFlow. C's own product mends infinities, which keeps it from becoming vector code.
#define COMPLEX_PRODUCT(a, b)                                                                      \
  __builtin_complex(__real__(a) * __real__(b) - __imag__(a) * __imag__(b),                         \
                    __real__(a) * __imag__(b) + __imag__(a) * __real__(b))
FLOE_LOOP(multiply, DOUBLES(BINARY, (x * y)) WRAPPING(BINARY, (x * y))
                        COMPLEXES(BINARY, COMPLEX_PRODUCT(x, y)))
FLOE_LOOP(multiply_no_nan,
          DOUBLES(BINARY, y == 0 ? 0 : x * y) COMPLEXES(BINARY, y == 0 ? 0 : x * y))
FLOE_LOOP(squared_difference, DOUBLES(BINARY, (x - y) * (x - y)) WRAPPING(BINARY, (x - y) * (x - y))
                                  COMPLEXES(BINARY, conj(x - y) * (x - y)))
FLOE_LOOP(maximum, DOUBLES(BINARY, isnan(x) || x > y ? x : y) INTEGERS(BINARY, FLOE_MAX(x, y)))
FLOE_LOOP(minimum, DOUBLES(BINARY, isnan(x) || x < y ? x : y) INTEGERS(BINARY, FLOE_MIN(x, y)))
FLOE_LOOP(clip, DOUBLES(TERNARY, FLOE_MAX(y, FLOE_MIN(z, x)))
                    INTEGERS(TERNARY, FLOE_MAX(y, FLOE_MIN(z, x))))

// The processor traps on the lowest integer divided by -1, where TensorFlow wraps.
#define QUOTIENT (y == -1 ? -x : x / y)
#define REMAINDER (y == -1 ? 0 : x % y)
// Whether rounding a quotient down differs from rounding it toward zero.
#define ROUNDS_DOWN(remainder) ((remainder) != 0 && ((remainder) < 0) != (y < 0))
#define FLOORED(remainder) (ROUNDS_DOWN(remainder) ? (remainder) + y : (remainder))

FLOE_LOOP(divide, DOUBLES(BINARY, x / y) SIGNED(BINARY, QUOTIENT) UNSIGNED(BINARY, x / y)
                      COMPLEXES(BINARY, x / y))
// A quotient of 16-bit floats is rounded to 16 bits before it is made whole: 1 / 0.1 is 10, not 9.
#define WHOLE_QUOTIENT(dtype, name, make_whole)                                                    \
  BINARY(dtype, uint16_t,                                                                          \
         floe_float_to_##name(make_whole(floe_##name##_to_float(                                   \
             floe_float_to_##name(floe_##name##_to_float(x) / floe_##name##_to_float(y))))))
#define WHOLE_QUOTIENTS(make_whole)                                                                \
  WHOLE_QUOTIENT(FLOE_FLOAT16, float16, make_whole)                                                \
  WHOLE_QUOTIENT(FLOE_BFLOAT16, bfloat16, make_whole)

FLOE_LOOP(truncate_divide, WHOLE_QUOTIENTS(truncf) FLOATS(BINARY, trunc(x / y))
                               SIGNED(BINARY, QUOTIENT) UNSIGNED(BINARY, x / y))
FLOE_LOOP(floor_divide,
          WHOLE_QUOTIENTS(floorf) DOUBLES(BINARY, floor(x / y))
              SIGNED(BINARY, QUOTIENT - ROUNDS_DOWN(REMAINDER)) UNSIGNED(BINARY, x / y))
FLOE_LOOP(divide_no_nan, DOUBLES(BINARY, y == 0 ? 0 : x / y) COMPLEXES(BINARY, y == 0 ? 0 : x / y))
// With a quotient this small, every step is exact in double precision.
static inline float float_remainder(float x, float y) {
  double quotient = (double)x / y;
  bool is_exact = fabs(quotient) < 0x1p24 && isfinite(y);
  return is_exact ? copysignf((float)(x - (double)(int32_t)quotient * y), x) : fmodf(x, y);
}
#define FMOD _Generic(x, float : float_remainder, double : (fmod))(x, y)

FLOE_LOOP(truncate_modulo, FLOATS(BINARY, FMOD) SIGNED(BINARY, REMAINDER))
FLOE_LOOP(floor_modulo, FLOATS(BINARY, (x = FMOD, FLOORED(x))) SIGNED(BINARY, FLOORED(REMAINDER))
                            UNSIGNED(BINARY, x % y))

static uint64_t integer_power(uint64_t base, uint64_t exponent) {
  uint64_t result = 1;
  for (; exponent; exponent >>= 1) {
    result *= exponent & 1 ? base : 1;
    base *= base;
  }
  return result;
}

FLOE_LOOP(power, DOUBLES(BINARY, pow(x, y)) WRAPPING(BINARY, integer_power(x, y))
                     COMPLEXES(BINARY, pow(x, y)))
FLOE_LOOP(arctangent, DOUBLES(BINARY, atan2(x, y)))
FLOE_LOOP(next_after, FLOATS(BINARY, nextafter(x, y)))
FLOE_LOOP(x_log_y,
          FLOATS(BINARY, x == 0 ? 0 : x * log(y)) COMPLEXES(BINARY, x == 0 ? 0 : x * log(y)))
FLOE_LOOP(x_log1p_y,
          FLOATS(BINARY, x == 0 ? 0 : x * log1p(y)) COMPLEXES(BINARY, x == 0 ? 0 : x * log(1 + y)))
FLOE_LOOP(x_over_y, FLOATS(BINARY, x == 0 ? 0 : x / y) COMPLEXES(BINARY, x == 0 ? 0 : x / y))

#define SEARCH(dtype, type, name)                                                                  \
  case dtype:                                                                                      \
    for (int64_t i = 0; i < tensor->count; i++) {                                                  \
      is_found |= ((((const type *)tensor->data)[i] & (type)mask) != 0) == is_set;                 \
    }                                                                                              \
    break;

// Whether an integer tensor has an element with some of the bits of `mask` set, or with none.
static inline bool has_element(const floe_tensor *tensor, uint64_t mask, bool is_set) {
  bool is_found = false;
  switch (tensor->dtype) {
    FLOE_INTEGER_TYPES(SEARCH)
  default:
    break;
  }
  return is_found;
}

static floe_status check_divisors(const floe_call *call) {
  FLOE_REQUIRE(!has_element(call->in[1], UINT64_MAX, false), "integer division by zero");
  return FLOE_OK;
}

static floe_status check_exponents(const floe_call *call) {
  const floe_tensor *exponents = call->in[1];
  FLOE_REQUIRE(
      !floe_dtype_is(exponents->dtype, FLOE_KIND_SIGNED) ||
          !has_element(exponents, UINT64_C(1) << (8 * floe_dtype_size(exponents->dtype) - 1), true),
      "an integer cannot be raised to a negative power");
  return FLOE_OK;
}

static floe_status concatenate(floe_call *call) {
  floe_tensor *result = call->out[0];
  floe_broadcast readers[2];
  for (int k = 0; k < 2; k++) {
    FLOE_TRY(floe_broadcast_open(&readers[k], call->in[k], result, floe_call_scratch(call)));
  }
  for (int64_t i = 0; i < result->count; i++) {
    floe_bytes buffers[2];
    const floe_bytes *x = floe_broadcast_read(&readers[0], i, 1, &buffers[0]);
    const floe_bytes *y = floe_broadcast_read(&readers[1], i, 1, &buffers[1]);
    char *text;
    FLOE_TRY(FLOE_NEW(floe_call_scratch(call), text, x->size + y->size));
    floe_copy(text, x->data, x->size);
    floe_copy(text + x->size, y->data, y->size);
    ((floe_bytes *)result->data)[i] = (floe_bytes){text, x->size + y->size};
  }
  return FLOE_OK;
}

static floe_status add_or_concatenate(floe_call *call) {
  return call->in[0]->dtype == FLOE_STRING ? concatenate(call) : floe_elementwise_evaluate(call);
}

static floe_status prepare_add_many(floe_kernel *kernel) {
  ((floe_elementwise_attrs *)kernel->attrs)->is_irregular = kernel->in_count != 2;
  return floe_elementwise_prepare(kernel);
}

static floe_status add_many(floe_call *call) {
  if (call->out_types[0] == FLOE_VARIANT) {
    return floe_variant_sum(call);
  }
  floe_tensor *sum = call->out[0];
  floe_tensor *so_far = call->in[0];
  for (int i = 1; i < call->in_count; i++) {
    FLOE_TRY(floe_elementwise_apply(call, (floe_tensor *[]){so_far, call->in[i]}, 2));
    so_far = sum;
  }
  if (so_far != sum) {
    memcpy(sum->data, so_far->data, floe_tensor_size(sum));
  }
  return FLOE_OK;
}

static floe_status clip_shape(floe_call *call) {
  call->shapes[0] = *floe_call_shape(call, 0);
  for (int i = 1; i < call->in_count; i++) {
    if (floe_call_shape(call, i)->rank > 0) {
      FLOE_TRY(floe_shape_merge(&call->shapes[0], floe_call_shape(call, i)));
    }
  }
  return FLOE_OK;
}

static floe_status prepare_bias(floe_kernel *kernel) {
  floe_elementwise_attrs *attrs = kernel->attrs;
  attrs->is_irregular = floe_is_channels_first(attrs->data_format);
  return floe_elementwise_prepare(kernel);
}

static floe_status bias_shape(floe_call *call) {
  const floe_elementwise_attrs *attrs = call->attrs;
  floe_shape *result = &call->shapes[0];
  const floe_shape *bias = floe_call_shape(call, 1);
  *result = *floe_call_shape(call, 0);
  FLOE_TRY(floe_call_require_rank(call, 1, 1));
  FLOE_REQUIRE(result->rank < 0 || result->rank >= 2,
               "'value' must have at least rank 2, not shape %s", floe_shape_show(result).text);
  if (result->rank > 0 && bias->rank > 0) {
    int64_t *channels = &result->dims[floe_call_channel_axis(call, attrs->data_format)];
    FLOE_REQUIRE(floe_dim_compatible(*channels, bias->dims[0]),
                 "there are %" PRId64 " biases for %" PRId64 " channels", bias->dims[0], *channels);
    *channels = FLOE_MAX(*channels, bias->dims[0]);
  }
  return FLOE_OK;
}

static floe_status add_bias(floe_call *call) {
  const floe_elementwise_attrs *attrs = call->attrs;
  int axis = floe_call_channel_axis(call, attrs->data_format);
  return axis == call->in[0]->shape.rank - 1 ? floe_elementwise_evaluate(call)
                                             : floe_elementwise_apply_along(call, 1, axis);
}

const floe_op floe_arithmetic_ops[] = {
    FLOE_ELEMENTWISE_WITH("BiasAdd", bias_shape, add_bias, prepare_bias, FLOE_DO_ADD, add),
    FLOE_ELEMENTWISE_WITH("BiasAddV1", bias_shape, add_bias, prepare_bias, FLOE_DO_ADD, add),
    FLOE_ELEMENTWISE_WITH("Add", floe_shape_broadcasts, add_or_concatenate,
                          floe_elementwise_prepare, FLOE_DO_ADD, add),
    {"AddN", floe_shape_same, add_many, FLOE_OP_WIDENS | FLOE_OP_ANY_RANK | FLOE_OP_ANY_TYPE,
     floe_elementwise_fields, prepare_add_many, &(const floe_elementwise_op){FLOE_DO_ADD, add}},
    {"AccumulateNV2", floe_shape_same, add_many, FLOE_OP_WIDENS | FLOE_OP_ANY_RANK,
     floe_elementwise_fields, prepare_add_many, &(const floe_elementwise_op){FLOE_DO_ADD, add}},
    FLOE_ELEMENTWISE("ClipByValue", clip_shape, FLOE_DO_CLIP, clip),
    FLOE_BROADCASTING("AddV2", FLOE_DO_ADD, add),
    FLOE_BROADCASTING("Sub", FLOE_DO_SUBTRACT, subtract),
    FLOE_BROADCASTING("Mul", FLOE_DO_MULTIPLY, multiply),
    FLOE_BROADCASTING("MulNoNan", FLOE_DO_MULTIPLY_NO_NAN, multiply_no_nan),
    FLOE_BROADCASTING("SquaredDifference", FLOE_DO_SQUARED_DIFFERENCE, squared_difference),
    FLOE_BROADCASTING("Maximum", FLOE_DO_MAXIMUM, maximum),
    FLOE_BROADCASTING("Minimum", FLOE_DO_MINIMUM, minimum),
    FLOE_BROADCASTING("Div", FLOE_DO_DIVIDE, divide, check_divisors),
    FLOE_BROADCASTING("RealDiv", FLOE_DO_DIVIDE, divide, check_divisors),
    FLOE_BROADCASTING("DivNoNan", FLOE_DO_DIVIDE_NO_NAN, divide_no_nan),
    {"TruncateDiv", floe_shape_broadcasts, floe_elementwise_evaluate,
     FLOE_OP_IN_PLACE | FLOE_OP_ANY_RANK, floe_elementwise_fields, floe_elementwise_prepare,
     &(const floe_elementwise_op){FLOE_DO_NOTHING, truncate_divide, check_divisors}},
    FLOE_BROADCASTING("FloorDiv", FLOE_DO_FLOOR_DIVIDE, floor_divide, check_divisors),
    FLOE_BROADCASTING("Mod", FLOE_DO_NOTHING, truncate_modulo, check_divisors),
    FLOE_BROADCASTING("TruncateMod", FLOE_DO_NOTHING, truncate_modulo, check_divisors),
    FLOE_BROADCASTING("FloorMod", FLOE_DO_NOTHING, floor_modulo, check_divisors),
    FLOE_BROADCASTING("Pow", FLOE_DO_POWER, power, check_exponents),
    FLOE_BROADCASTING("Atan2", FLOE_DO_ATAN2, arctangent),
    FLOE_BROADCASTING("NextAfter", FLOE_DO_NOTHING, next_after),
    FLOE_BROADCASTING("Xlogy", FLOE_DO_NOTHING, x_log_y),
    FLOE_BROADCASTING("Xlog1py", FLOE_DO_NOTHING, x_log1p_y),
    FLOE_BROADCASTING("Xdivy", FLOE_DO_NOTHING, x_over_y),
    {0},
};
