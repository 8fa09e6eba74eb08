// Elements are converted in two steps: first without loss to int64, uint64, double or complex, and
// from there to the target. For n types that takes 5n loops rather than n².

#include "tensor/convert.h"

#include <math.h>

#include "tensor/deferred.h"

#define BLOCK 256

typedef union {
  float value;
  uint32_t bits;
} float_bits;

// A float has this many more bits of fraction than a float16, and an exponent with a larger bias.
#define EXTRA_BITS 13
#define EXTRA_BIAS ((127u - 15u) << 23)

// Drops the lowest `count` bits. A tie goes to the even result.
static inline uint32_t shift_and_round(uint32_t bits, int count) {
  uint32_t under_half = (1u << (count - 1)) - 1;
  uint32_t is_odd = bits >> count & 1;
  return (bits + under_half + is_odd) >> count;
}

float floe_float16_to_float(uint16_t bits) {
  uint32_t magnitude = (uint32_t)(bits & 0x7fff) << EXTRA_BITS;
  float_bits result = {.bits = magnitude};
  if (magnitude >= 0x7c00u << EXTRA_BITS) { // Infinity or NaN.
    result.bits |= 0x7f800000;
  } else if (magnitude >= 0x0400u << EXTRA_BITS) { // A normal number.
    result.bits += EXTRA_BIAS;
  } else {
    result.value = (float)(bits & 0x3ff) * 0x1p-24f;
  }
  result.bits |= (uint32_t)(bits & 0x8000) << 16;
  return result.value;
}

uint16_t floe_float_to_float16(float value) {
  float_bits magnitude = {fabsf(value)};
  uint16_t sign = signbit(value) ? 0x8000 : 0;
  if (!(magnitude.value < 0x1p16f)) {
    return sign | (isnan(value) ? 0x7e00 : 0x7c00);
  }
  if (magnitude.value < 0x1p-14f) {
    // Beside 0.5, a float's last bit is worth that of a subnormal half, so the sum does the
    // rounding.
    magnitude.value += 0.5f;
    return sign | (uint16_t)(magnitude.bits - 0x3f000000);
  }
  return sign | (uint16_t)shift_and_round(magnitude.bits - EXTRA_BIAS, EXTRA_BITS);
}

float floe_bfloat16_to_float(uint16_t bits) {
  return (float_bits){.bits = (uint32_t)bits << 16}.value;
}

uint16_t floe_float_to_bfloat16(float value) {
  uint32_t bits = (float_bits){value}.bits;
  const uint32_t quiet_bit = 0x400000; // Keeps a NaN from being cut down to infinity.
  return (uint16_t)(isnan(value) ? (bits | quiet_bit) >> 16 : shift_and_round(bits, 16));
}

// C leaves a float outside an integer type's range undefined. This gives what x86's scalar
// instructions give: the lowest value of the 32-bit or 64-bit conversion, cut down to the type.
static inline int64_t truncate_to(size_t size, bool is_unsigned, double value) {
  if (size < 4 || (size == 4 && !is_unsigned)) {
    return value > -0x1p31 && value < 0x1p31 ? (int32_t)value : INT32_MIN;
  }
  if (is_unsigned && value >= 0x1p63 && value < 0x1p64) {
    return (int64_t)(uint64_t)value;
  }
  return value > -0x1p63 && value < 0x1p63 ? (int64_t)value : INT64_MIN;
}

// What its vector instructions give: an int32, which stops at the ends of a narrower type.
static inline int64_t saturate_to(size_t size, bool is_unsigned, double value) {
  if (size == 4 && !(value > -0x1p31 && value < 0x1p32)) {
    return INT32_MIN;
  }
  if (size >= 4) {
    return truncate_to(size, is_unsigned, value);
  }
  int32_t codes = 1 << 8 * size;
  int32_t lowest = is_unsigned ? 0 : -codes / 2;
  int32_t whole = fabs(value) < 0x1p31 ? (int32_t)value : INT32_MIN;
  whole = FLOE_MAX(whole, lowest);
  return FLOE_MIN(whole, lowest + codes - 1);
}

#define LOOP(dtype, target_type, expression)                                                       \
  case dtype:                                                                                      \
    for (int64_t i = 0; i < count; i++) {                                                          \
      ((target_type *)target)[i] = (target_type)(expression);                                      \
    }                                                                                              \
    break;

#define IS_UNSIGNED(type) ((type)-1 > 0)
#define NARROW(dtype, type, name) LOOP(dtype, type, source[i])
#define TRUNCATE(dtype, type, name)                                                                \
  LOOP(dtype, type, truncate_to(sizeof(type), IS_UNSIGNED(type), (double)source[i]))
#define SATURATE(dtype, type, name)                                                                \
  LOOP(dtype, type, saturate_to(sizeof(type), IS_UNSIGNED(type), source[i]))

#define DEFINE_NARROW(name, wide_type, TO_INTEGER)                                                 \
  static void name(floe_dtype to, void *restrict target, const wide_type *restrict source,         \
                   int64_t count) {                                                                \
    switch (to) {                                                                                  \
      FLOE_FLOAT_TYPES(NARROW)                                                                     \
      FLOE_COMPLEX_TYPES(NARROW)                                                                   \
      FLOE_INTEGER_TYPES(TO_INTEGER)                                                               \
      LOOP(FLOE_BOOL, bool, (double)source[i] != 0)                                                \
      LOOP(FLOE_FLOAT16, uint16_t, floe_float_to_float16((float)source[i]))                        \
      LOOP(FLOE_BFLOAT16, uint16_t, floe_float_to_bfloat16((float)source[i]))                      \
    default:                                                                                       \
      break;                                                                                       \
    }                                                                                              \
  }

DEFINE_NARROW(narrow_signed, int64_t, NARROW)
DEFINE_NARROW(narrow_unsigned, uint64_t, NARROW)
DEFINE_NARROW(narrow_real, double, SATURATE)
DEFINE_NARROW(narrow_complex, double _Complex, TRUNCATE)

#define WIDEN_INTEGER(dtype, type, name) LOOP(dtype, int64_t, ((const type *)source)[i])
#define WIDEN_REAL(dtype, type, name) LOOP(dtype, double, ((const type *)source)[i])
#define WIDEN_COMPLEX(dtype, type, name) LOOP(dtype, double _Complex, ((const type *)source)[i])

static void widen(floe_dtype from, void *restrict target, const void *restrict source,
                  int64_t count) {
  switch (from) {
    FLOE_INTEGER_TYPES(WIDEN_INTEGER)
    WIDEN_INTEGER(FLOE_BOOL, bool, bool)
    FLOE_FLOAT_TYPES(WIDEN_REAL)
    FLOE_COMPLEX_TYPES(WIDEN_COMPLEX)
    LOOP(FLOE_FLOAT16, double, floe_float16_to_float(((const uint16_t *)source)[i]))
    LOOP(FLOE_BFLOAT16, double, floe_bfloat16_to_float(((const uint16_t *)source)[i]))
  default:
    break;
  }
}

bool floe_dtype_converts(floe_dtype dtype) {
  return floe_dtype_is(dtype, FLOE_KIND_FLOAT | FLOE_KIND_INTEGER | FLOE_KIND_COMPLEX |
                                  FLOE_KIND_BOOL | FLOE_KIND_QUANTIZED);
}

void floe_convert(floe_dtype to, void *target, floe_dtype from, const void *source, int64_t count) {
  to = floe_dtype_storage(to);
  from = floe_dtype_storage(from);
  union {
    int64_t signed_integers[BLOCK];
    uint64_t unsigned_integers[BLOCK];
    double reals[BLOCK];
    double _Complex complexes[BLOCK];
  } wide;
  for (int64_t done = 0; done < count; done += BLOCK) {
    int64_t size = FLOE_MIN(BLOCK, count - done);
    void *part = (char *)target + (size_t)done * floe_dtype_size(to);
    widen(from, &wide, (const char *)source + (size_t)done * floe_dtype_size(from), size);
    if (floe_dtype_is(from, FLOE_KIND_FLOAT)) {
      narrow_real(to, part, wide.reals, size);
    } else if (floe_dtype_is(from, FLOE_KIND_COMPLEX)) {
      narrow_complex(to, part, wide.complexes, size);
    } else if (from == FLOE_UINT64) {
      narrow_unsigned(to, part, wide.unsigned_integers, size);
    } else {
      narrow_signed(to, part, wide.signed_integers, size);
    }
  }
}

floe_status floe_tensor_convert(floe_tensor *tensor, floe_dtype dtype, floe_tensor **converted) {
  if (tensor->dtype == dtype) {
    *converted = floe_tensor_retain(tensor);
    return FLOE_OK;
  }
  if (!floe_dtype_converts(tensor->dtype) || !floe_dtype_converts(dtype)) {
    return floe_fail(FLOE_UNSUPPORTED, "cannot convert %s to %s", floe_dtype_name(tensor->dtype),
                     floe_dtype_name(dtype));
  }
  FLOE_TRY(floe_tensor_load(tensor));
  FLOE_TRY(floe_tensor_new(dtype, &tensor->shape, converted));
  floe_convert(dtype, (*converted)->data, tensor->dtype, tensor->data, tensor->count);
  return FLOE_OK;
}

double floe_tensor_number(const floe_tensor *tensor, int64_t index) {
  double number = 0;
  const char *element = (const char *)tensor->data + (size_t)index * floe_dtype_size(tensor->dtype);
  floe_convert(FLOE_FLOAT64, &number, tensor->dtype, element, 1);
  return number;
}
