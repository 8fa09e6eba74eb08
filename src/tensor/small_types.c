#include "tensor/small_types.h"

#include <math.h>

#include "tensor/convert.h"

#define SIGN 0x80
#define NAN_CODE 0x7f
#define E5M2_INFINITY 0x7c

typedef struct {
  int fraction_bits;
  int bias;
  int largest_code;
} float8_format;

static float8_format format_of(floe_dtype dtype) {
  return dtype == FLOE_FLOAT8_E5M2 ? (float8_format){2, 15, E5M2_INFINITY - 1}
                                   : (float8_format){3, 7, NAN_CODE - 1};
}

static double float8_to_double(floe_dtype dtype, int code) {
  float8_format format = format_of(dtype);
  int size = code & ~SIGN;
  int exponent = size >> format.fraction_bits;
  int fraction = size & ((1 << format.fraction_bits) - 1);
  double magnitude;
  if (size > format.largest_code) {
    magnitude = size == E5M2_INFINITY ? INFINITY : NAN;
  } else if (exponent == 0) {
    magnitude = ldexp(fraction, 1 - format.bias - format.fraction_bits);
  } else {
    magnitude = ldexp(fraction + (1 << format.fraction_bits),
                      exponent - format.bias - format.fraction_bits);
  }
  return code & SIGN ? -magnitude : magnitude;
}

double floe_float8_largest(floe_dtype dtype) {
  return float8_to_double(dtype, format_of(dtype).largest_code);
}

uint8_t floe_float8_from_double(floe_dtype dtype, double number) {
  float8_format format = format_of(dtype);
  int sign = signbit(number) ? SIGN : 0;
  if (isnan(number)) {
    return (uint8_t)(sign | NAN_CODE);
  }
  double magnitude = fmin(fabs(number), 0x1p20); // Too large for either type.
  int exponent = ilogb(fmax(magnitude, ldexp(1, 1 - format.bias)));
  // The leading 1 is among the steps, and so a fraction that rounds up carries into the exponent.
  int steps = (int)nearbyint(ldexp(magnitude, format.fraction_bits - exponent));
  int code = ((exponent + format.bias - 1) << format.fraction_bits) + steps;
  return (uint8_t)(sign | FLOE_MIN(code, format.largest_code + 1));
}

// The value of a byte's lower four bits.
static int8_t int4_value(floe_dtype dtype, uint8_t byte) {
  int bits = byte & 0xf;
  return (int8_t)(dtype == FLOE_INT4 && bits >= 8 ? bits - 16 : bits);
}

floe_status floe_tensor_unpack(const floe_tensor *small, floe_tensor **ordinary) {
  const uint8_t *codes = small->data;
  bool is_float = floe_dtype_is_float8(small->dtype);
  FLOE_TRY(floe_tensor_new(is_float ? FLOE_FLOAT32 : FLOE_INT8, &small->shape, ordinary));
  if (!is_float) {
    for (int64_t i = 0; i < small->count; i++) {
      ((int8_t *)(*ordinary)->data)[i] = int4_value(small->dtype, codes[i]);
    }
    return FLOE_OK;
  }
  float values[UINT8_MAX + 1];
  for (int code = 0; code <= UINT8_MAX; code++) {
    values[code] = (float)float8_to_double(small->dtype, code);
  }
  for (int64_t i = 0; i < small->count; i++) {
    ((float *)(*ordinary)->data)[i] = values[codes[i]];
  }
  return FLOE_OK;
}

void floe_tensor_pack(floe_tensor *small, const floe_tensor *ordinary) {
  uint8_t *codes = small->data;
  if (floe_dtype_is_float8(small->dtype)) {
    for (int64_t i = 0; i < small->count; i++) {
      codes[i] = floe_float8_from_double(small->dtype, floe_tensor_number(ordinary, i));
    }
    return;
  }
  floe_convert(FLOE_UINT8, codes, ordinary->dtype, ordinary->data, small->count);
  for (int64_t i = 0; i < small->count; i++) {
    codes[i] = (uint8_t)int4_value(small->dtype, codes[i]);
  }
}
