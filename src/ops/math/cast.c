// Changes of type: Cast, and the making and taking apart of complex numbers.

#include <tgmath.h>

#include "ops/math/elementwise.h"
#include "ops/xla_rules.h"
#include "tensor/convert.h"
#include "tensor/small_types.h"

#define ELEMENTS_PER_THREAD 16384
#define LARGEST_GROUP 32

static void convert_range(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  floe_tensor *const *pair = argument;
  const floe_tensor *from = pair[0];
  const floe_tensor *to = pair[1];
  floe_convert(to->dtype, (char *)to->data + (size_t)begin * floe_dtype_size(to->dtype),
               from->dtype, (const char *)from->data + (size_t)begin * floe_dtype_size(from->dtype),
               end - begin);
}

// The stored bits of a significand, or 0 for a type that has none.
static int fraction_bits(floe_dtype dtype) {
  static const int bits[FLOE_DTYPE_COUNT] = {
      [FLOE_BFLOAT16] = 7,   [FLOE_FLOAT16] = 10, [FLOE_FLOAT32] = 23,
      [FLOE_COMPLEX64] = 23, [FLOE_FLOAT64] = 52, [FLOE_COMPLEX128] = 52,
  };
  return dtype < FLOE_DTYPE_COUNT ? bits[dtype] : 0;
}

// A copy of the operand without the bits that the result's type lacks, so that nothing rounds up.
static floe_status truncate_fractions(floe_call *call, int kept_bits, floe_tensor **copy) {
  floe_tensor *source = call->in[0];
  bool is_complex = floe_dtype_is(source->dtype, FLOE_KIND_COMPLEX);
  FLOE_TRY(floe_tensor_new(is_complex ? FLOE_COMPLEX128 : FLOE_FLOAT64, &source->shape, copy));
  convert_range((floe_tensor *[]){source, *copy}, 0, source->count, 0);
  double *values = (*copy)->data;
  for (int64_t i = 0; i < source->count * (is_complex ? 2 : 1); i++) {
    uint64_t bits;
    memcpy(&bits, &values[i], sizeof bits);
    bits &= isnan(values[i]) ? UINT64_MAX : UINT64_MAX << (fraction_bits(FLOE_FLOAT64) - kept_bits);
    memcpy(&values[i], &bits, sizeof bits);
  }
  return FLOE_OK;
}

// TensorFlow casts floats to integers a group at a time, with instructions that saturate. Those
// after the last whole group are cast one by one, and wrap: a lone 300.0 becomes the byte 44.
static void wrap_last_elements(const floe_tensor *source, floe_tensor *result) {
  floe_dtype to = floe_dtype_storage(result->dtype);
  bool saturates = floe_dtype_size(to) < sizeof(int32_t) || to == FLOE_UINT32;
  if (!floe_dtype_is(source->dtype, FLOE_KIND_FLOAT) || !floe_dtype_is(to, FLOE_KIND_INTEGER) ||
      !saturates) {
    return;
  }
  int64_t group = source->dtype == FLOE_FLOAT32 ? LARGEST_GROUP : 16;
  if (source->dtype == FLOE_BFLOAT16 || to == FLOE_UINT32) {
    group = 8;
  }
  int64_t count = source->count % group;
  size_t first = (size_t)(source->count - count);
  floe_dtype wide_type = to == FLOE_UINT32 ? FLOE_INT64 : FLOE_INT32;
  int64_t wide[LARGEST_GROUP];
  floe_convert(wide_type, wide, source->dtype,
               (const char *)source->data + first * floe_dtype_size(source->dtype), count);
  floe_convert(to, (char *)result->data + first * floe_dtype_size(to), wide_type, wide, count);
}

// The bits of the integer that XLA makes of a float. It saturates, except that a negative number
// wraps on its way to an unsigned type.
static uint64_t xla_integer(double number, floe_dtype dtype) {
  bool is_signed = floe_dtype_is(dtype, FLOE_KIND_SIGNED);
  int bits = 8 * (int)floe_dtype_size(dtype) - is_signed;
  double lowest = -ldexp(1.0, is_signed ? bits : 63);
  if (isnan(number)) {
    return 0;
  }
  if (number >= ldexp(1.0, bits)) {
    return UINT64_MAX >> (64 - bits);
  }
  return number >= 0 ? (uint64_t)number : (uint64_t)(int64_t)fmax(number, lowest);
}

static void cast_like_xla(const floe_tensor *source, floe_tensor *result) {
  size_t size = floe_dtype_size(result->dtype);
  for (int64_t i = 0; i < source->count; i++) {
    uint64_t bits = xla_integer(floe_tensor_number(source, i), result->dtype);
    floe_convert(result->dtype, (char *)result->data + (size_t)i * size, FLOE_UINT64, &bits, 1);
  }
}

static bool is_small(floe_dtype dtype) {
  return floe_dtype_is_float8(dtype) || floe_dtype_is_int4(dtype);
}

static floe_status cast_small(floe_call *call) {
  FLOE_SCOPED_TENSOR(unpacked);
  const floe_tensor *source = call->in[0];
  floe_tensor *result = call->out[0];
  if (is_small(source->dtype)) {
    FLOE_TRY(floe_tensor_unpack(source, &unpacked));
    source = unpacked;
  }
  if (is_small(result->dtype)) {
    floe_tensor_pack(result, source);
  } else {
    floe_convert(result->dtype, result->data, source->dtype, source->data, source->count);
  }
  return FLOE_OK;
}

static bool can_cast(floe_dtype dtype) {
  return floe_dtype_converts(dtype) || is_small(dtype);
}

static floe_status cast(floe_call *call) {
  const floe_elementwise_attrs *attrs = call->attrs;
  floe_tensor *source = call->in[0];
  floe_dtype dtype = call->out_types[0];
  if (source->dtype == dtype) {
    floe_call_forward(call, 0, source);
    return FLOE_OK;
  }
  if (!can_cast(source->dtype) || !can_cast(dtype)) {
    return floe_fail(FLOE_UNSUPPORTED, "cannot cast %s to %s", floe_dtype_name(source->dtype),
                     floe_dtype_name(dtype));
  }
  FLOE_TRY(floe_call_allocate(call, 0, &source->shape));
  if (source->count == 0) {
    return FLOE_OK;
  }
  if (floe_dtype_is(source->dtype, FLOE_KIND_FLOAT) && floe_dtype_is(dtype, FLOE_KIND_INTEGER) &&
      floe_call_follows_xla(call)) {
    cast_like_xla(source, call->out[0]);
    return FLOE_OK;
  }
  if (is_small(source->dtype) || is_small(dtype)) {
    return cast_small(call);
  }
  FLOE_SCOPED_TENSOR(truncated);
  int kept_bits = attrs->Truncate ? fraction_bits(dtype) : 0;
  if (kept_bits && kept_bits < fraction_bits(source->dtype)) {
    FLOE_TRY(truncate_fractions(call, kept_bits, &truncated));
  }
  if (attrs->program.steps && !truncated) {
    FLOE_TRY(floe_elementwise_evaluate(call));
  } else {
    floe_parallel(floe_call_machine(call)->threads, source->count, ELEMENTS_PER_THREAD,
                  convert_range, (floe_tensor *[]){truncated ? truncated : source, call->out[0]});
  }
  wrap_last_elements(source, call->out[0]);
  return FLOE_OK;
}

#define PAIR(dtype, type, e) EACH(dtype, type, type _Complex, TWO_OPERANDS, e)

FLOE_LOOP(make_complex, FLOATS(PAIR, __builtin_complex(x, y)))
FLOE_LOOP(real_part, COMPLEXES(MEASURE, creal(x)))
FLOE_LOOP(imaginary_part, COMPLEXES(MEASURE, cimag(x)))
FLOE_LOOP(magnitude, COMPLEXES(MEASURE, fabs(x)))
FLOE_LOOP(angle, COMPLEXES(MEASURE, carg(x)))
FLOE_LOOP(conjugate, COMPLEXES(UNARY, conj(x)))

// The signatures let the two types vary freely.
static floe_status check_precisions(const floe_call *call) {
  floe_dtype from = call->in[0]->dtype;
  floe_dtype to = call->out[0]->dtype;
  FLOE_REQUIRE(fraction_bits(from) == fraction_bits(to), "it cannot make %s from %s",
               floe_dtype_name(to), floe_dtype_name(from));
  return FLOE_OK;
}

const floe_op floe_cast_ops[] = {
    {"Cast", floe_shape_of_first, cast, FLOE_OP_OWN_RESULTS | FLOE_OP_ANY_RANK,
     floe_elementwise_fields, floe_elementwise_prepare, &(const floe_elementwise_op){FLOE_DO_COPY}},
    FLOE_BROADCASTING("Complex", FLOE_DO_NOTHING, make_complex, check_precisions),
    FLOE_UNARY("Real", FLOE_DO_NOTHING, real_part, check_precisions),
    FLOE_UNARY("Imag", FLOE_DO_NOTHING, imaginary_part, check_precisions),
    FLOE_UNARY("ComplexAbs", FLOE_DO_NOTHING, magnitude, check_precisions),
    FLOE_UNARY("Angle", FLOE_DO_NOTHING, angle, check_precisions),
    FLOE_UNARY("Conj", FLOE_DO_NOTHING, conjugate),
    {0},
};
