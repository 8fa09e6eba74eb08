// Elementary functions on the vectors of simd.h, for *_tuned.c files.
//
// Each is within a few units in the last place, passes NaN on, and has the right limit at the
// infinities. An exponential too small to be a normal number is 0, as it is in TensorFlow. The
// coefficients are minimax fits for the least relative error over the stated ranges.

#pragma once

#include <math.h>

#include "kernels/simd.h"

// Adding this rounds a number below 2^22 to an integer, which is then in the sum's lowest bits.
#define FLOE_ROUNDER 0x1.8p23F
// ln 2 in two parts. The first has so few bits that its product with an exponent is exact.
#define FLOE_LN2_HIGH 0x1.62e4p-1F
#define FLOE_LN2_LOW 0x1.7f7d1cp-20F

FLOE_INLINE floe_floats floe_abs(floe_floats x) {
  return (floe_floats)((floe_ints)x & INT32_MAX);
}

// `magnitude`, which must not be negative, with the sign of `sign`.
FLOE_INLINE floe_floats floe_with_sign(floe_floats magnitude, floe_floats sign) {
  return (floe_floats)((floe_ints)magnitude | ((floe_ints)sign & INT32_MIN));
}

// Keeps NaN.
FLOE_INLINE floe_floats floe_clamp(floe_floats x, float low, float high) {
  return floe_smaller(floe_splat(high), floe_larger(floe_splat(low), x));
}

// The larger and the smaller, and NaN if either is.
FLOE_INLINE floe_floats floe_maximum(floe_floats a, floe_floats b) {
  return floe_select(a != a, a, floe_larger(a, b)); // NOLINT(misc-redundant-expression)
}

FLOE_INLINE floe_floats floe_minimum(floe_floats a, floe_floats b) {
  return floe_select(a != a, a, floe_smaller(a, b)); // NOLINT(misc-redundant-expression)
}

// Whether a comparison held in any lane.
FLOE_INLINE bool floe_any_lane(floe_ints mask) {
#if defined(FLOE_TUNED_AVX512)
  return _mm512_movepi32_mask((__m512i)mask) != 0;
#elif defined(FLOE_TUNED_AVX2)
  return _mm256_movemask_ps((__m256)mask) != 0;
#elif defined(__x86_64__)
  return _mm_movemask_ps((__m128)mask) != 0;
#else
  return (mask[0] | mask[1] | mask[2] | mask[3]) != 0;
#endif
}

FLOE_INLINE floe_floats floe_sqrt(floe_floats x) {
#if defined(FLOE_TUNED_AVX512)
  return _mm512_sqrt_ps(x);
#elif defined(FLOE_TUNED_AVX2)
  return _mm256_sqrt_ps(x);
#else
  return (floe_floats){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
#endif
}

// To the nearest integer, ties to even.
FLOE_INLINE floe_floats floe_rint(floe_floats x) {
  floe_floats size = floe_abs(x);
  return floe_select(size < 0x1p23F, floe_with_sign(floe_abs(size + 0x1p23F - 0x1p23F), x), x);
}

FLOE_INLINE floe_floats floe_floor(floe_floats x) {
  floe_floats nearest = floe_rint(x);
  return floe_select(nearest > x, nearest - 1, nearest);
}

// terms[0] + terms[1] x + terms[2] x^2 and so on.
FLOE_INLINE floe_floats floe_polynomial(floe_floats x, const float *terms, int count) {
  floe_floats sum = floe_splat(terms[count - 1]);
  FLOE_UNROLL
  for (int i = count - 2; i >= 0; i--) {
    sum = floe_multiply_add(sum, x, floe_splat(terms[i]));
  }
  return sum;
}

#define FLOE_POLYNOMIAL(x, ...)                                                                    \
  floe_polynomial(x, (const float[]){__VA_ARGS__}, FLOE_COUNT(((const float[]){__VA_ARGS__})))

// e^x = 2^exponent * (1 + excess)
typedef struct floe_exponential {
  floe_floats exponent; // With FLOE_ROUNDER added.
  floe_floats excess;
} floe_exponential;

// For x = high + low, below 128 in size. The sum is never rounded.
FLOE_INLINE floe_exponential floe_split_exponential(floe_floats high, floe_floats low) {
  floe_floats exponent = (high + low) * (float)M_LOG2E + FLOE_ROUNDER;
  floe_floats n = exponent - FLOE_ROUNDER;
  floe_floats r = (high - n * FLOE_LN2_HIGH) + (low - n * FLOE_LN2_LOW);
  // (e^r - 1 - r) / r^2 for |r| <= ln(2) / 2.
  floe_floats tail =
      FLOE_POLYNOMIAL(r, 0.5F, 0.166665435F, 0.0416662805F, 0.00836660154F, 0.0013946481F);
  return (floe_exponential){exponent, floe_multiply_add(r * r, tail, r)};
}

// 2^n for n in [-126, 127], which is in the lowest bits of `n`.
FLOE_INLINE floe_floats floe_power_of_two(floe_ints n) {
  return (floe_floats)((floe_uints)(n + 127) << 23);
}

FLOE_INLINE floe_floats floe_join_exponential(floe_exponential parts) {
#if defined(FLOE_TUNED_AVX512)
  return _mm512_scalef_ps(parts.excess + 1, parts.exponent - FLOE_ROUNDER);
#else
  // In two steps, since 2^128 is no float.
  floe_ints n = (floe_ints)parts.exponent - (floe_ints)floe_splat(FLOE_ROUNDER);
  return (parts.excess + 1) * floe_power_of_two(n >> 1) * floe_power_of_two(n - (n >> 1));
#endif
}

FLOE_INLINE floe_floats floe_exp(floe_floats x) {
  const float lowest = -87.33654F;
  floe_exponential parts = floe_split_exponential(floe_clamp(x, lowest, 89), floe_splat(-0.0F));
  return floe_select(x < lowest, floe_splat(0), floe_join_exponential(parts));
}

// 2^x to four digits, for results that are rounded to a narrow format.
FLOE_INLINE floe_floats floe_rough_exp2(floe_floats x) {
#if defined(FLOE_TUNED_AVX512)
  floe_floats fraction = _mm512_reduce_ps(x, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
  return _mm512_scalef_ps(FLOE_POLYNOMIAL(fraction, 1, 0.695116786F, 0.22764499F, 0.0770670421F),
                          x);
#else
  return floe_exp(x * (float)M_LN2);
#endif
}

// e^x - 1 for |x| <= 80.
FLOE_INLINE floe_floats floe_expm1_in_range(floe_floats x) {
  floe_exponential parts = floe_split_exponential(x, floe_splat(-0.0F));
  floe_floats scale = floe_power_of_two((floe_ints)parts.exponent);
  return floe_multiply_add(parts.excess, scale, scale - 1);
}

FLOE_INLINE floe_floats floe_expm1(floe_floats x) {
  floe_floats result = floe_expm1_in_range(floe_clamp(x, -80, 80));
  if (floe_any_lane(x > 80)) {
    result = floe_select(x > 80, floe_exp(x), result);
  }
  return floe_select(x == 0, x, result);
}

FLOE_INLINE floe_floats floe_log(floe_floats x) {
  floe_ints is_subnormal = x < 0x1p-126F;
  floe_ints bits = (floe_ints)(x * floe_select(is_subnormal, floe_splat(0x1p24F), floe_splat(1)));
  // x = 2^n * m with m in [sqrt(1/2), sqrt(2)), and ln m = 2 atanh(s).
  floe_ints exponent = (bits - (floe_ints)floe_splat((float)M_SQRT1_2)) >> 23;
  floe_floats f = (floe_floats)(bits - exponent * (1 << 23)) - 1;
  floe_floats n = __builtin_convertvector(exponent - (is_subnormal & 24), floe_floats);
  floe_floats s = f / (f + 2);
  floe_floats tail = s * s * FLOE_POLYNOMIAL(s * s, 2.0F / 3, 2.0F / 5, 2.0F / 7, 2.0F / 9);
  floe_floats result = n * FLOE_LN2_HIGH + (f - s * (f - tail) + n * FLOE_LN2_LOW);
  result = floe_select(x < INFINITY, result, x);
  result = floe_select(x == 0, floe_splat(-INFINITY), result);
  return floe_select(x < 0, floe_splat(NAN), result);
}

FLOE_INLINE floe_floats floe_log1p(floe_floats x) {
  // The quotient makes up for the rounding of the sum.
  floe_floats sum = x + 1;
  return floe_select((sum == 1) | (x == INFINITY), x, floe_log(sum) * (x / (sum - 1)));
}

FLOE_INLINE floe_floats floe_sigmoid(floe_floats x) {
  floe_exponential parts = floe_split_exponential(floe_clamp(-x, -20, 89), floe_splat(-0.0F));
  return 1 / (1 + floe_join_exponential(parts));
}

FLOE_INLINE floe_floats floe_tanh(floe_floats x) {
  floe_floats t = floe_expm1_in_range(floe_smaller(floe_splat(20), 2 * floe_abs(x)));
  return floe_with_sign(t / (t + 2), x);
}

FLOE_INLINE floe_floats floe_softplus(floe_floats x) {
  return floe_larger(floe_splat(0), x) + floe_log1p(floe_exp(-floe_abs(x)));
}

FLOE_INLINE floe_floats floe_erf(floe_floats x) {
  // erf(x) / x for |x| <= 3.93. Beyond, the fit rises above 1, so the clamp gives exactly 1.
  floe_floats size = floe_smaller(floe_splat(4.2F), floe_abs(x));
  floe_floats square = size * size;
  floe_floats above = FLOE_POLYNOMIAL(square, 1.12837911F, 0.190783456F, 0.0527902395F,
                                      0.00377959362F, 0.00028480828F, 2.04197431e-06F);
  floe_floats below = FLOE_POLYNOMIAL(square, 1, 0.502410173F, 0.114257373F, 0.0149974059F,
                                      0.00116520899F, 3.80040947e-05F);
  return floe_with_sign(floe_smaller(floe_splat(1), size * above / below), x);
}

FLOE_INLINE floe_floats floe_erfc(floe_floats x) {
  const float highest = 9.19F;
  floe_floats size = floe_smaller(floe_splat(highest), floe_abs(x));
  // A head of 12 bits has an exact square.
  floe_floats head = (floe_floats)((floe_ints)size & -4096);
  floe_exponential bell = floe_split_exponential(-(head * head), (head - size) * (head + size));
  // erfc(x) e^(x^2) for x in [0, 9.3].
  floe_floats above =
      FLOE_POLYNOMIAL(size, 1, 1.23132586F, 0.724205136F, 0.225699604F, 0.032060422F);
  floe_floats below =
      FLOE_POLYNOMIAL(size, 1, 2.35970545F, 2.38683963F, 1.31155896F, 0.400072187F, 0.0568247922F);
  floe_floats result = floe_join_exponential(bell) * (above / below);
  return floe_select(x < 0, 2 - result, floe_select(x > highest, floe_splat(0), result));
}

// sin(x + turns * pi / 2)
FLOE_INLINE floe_floats floe_turned_sine(floe_floats x, int turns) {
  typedef double doubles __attribute__((vector_size(8 * FLOE_LANES)));
  floe_floats rounded = x * (float)M_2_PI + FLOE_ROUNDER;
  doubles n = __builtin_convertvector(rounded - FLOE_ROUNDER, doubles);
  // pi / 2 in two parts, the first of 33 bits.
  doubles rest = __builtin_convertvector(x, doubles) - n * 0x1.921fb544p0 - n * 0x1.0b4611a626p-34;
  floe_floats r = __builtin_convertvector(rest, floe_floats);
  floe_floats square = r * r;
  floe_floats sine =
      r * FLOE_POLYNOMIAL(square, 1, -1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880);
  floe_floats cosine =
      FLOE_POLYNOMIAL(square, 1, -0.5F, 1.0F / 24, -1.0F / 720, 1.0F / 40320, -1.0F / 3628800);
  floe_ints quadrant = (floe_ints)rounded + turns;
  floe_floats result = floe_select((quadrant & 1) != 0, cosine, sine);
  result = floe_select((quadrant & 2) != 0, -result, result);
  if (floe_any_lane(floe_abs(x) > 0x1p17F)) {
    for (int lane = 0; lane < FLOE_LANES; lane++) {
      if (fabsf(x[lane]) > 0x1p17F) {
        result[lane] = turns ? cosf(x[lane]) : sinf(x[lane]);
      }
    }
  }
  return result;
}

FLOE_INLINE floe_floats floe_sin(floe_floats x) {
  return floe_turned_sine(x, 0);
}

FLOE_INLINE floe_floats floe_cos(floe_floats x) {
  return floe_turned_sine(x, 1);
}

FLOE_INLINE floe_floats floe_atan2(floe_floats y, floe_floats x) {
  floe_floats rise = floe_abs(y);
  floe_floats run = floe_abs(x);
  floe_ints is_steep = rise > run;
  floe_floats slope = floe_select(is_steep, run, rise) / floe_select(is_steep, rise, run);
  // Two zeros, or two infinities, have no quotient.
  slope = floe_select(rise == run, floe_select(run == 0, run, floe_splat(1)), slope);
  // Above tan(pi / 8), the series is taken around pi / 4.
  floe_ints is_high = slope > (float)(M_SQRT2 - 1);
  floe_floats t = floe_select(is_high, (slope - 1) / (slope + 1), slope);
  floe_floats angle = t * FLOE_POLYNOMIAL(t * t, 1, -1.0F / 3, 1.0F / 5, -1.0F / 7, 1.0F / 9,
                                          -1.0F / 11, 1.0F / 13, -1.0F / 15, 1.0F / 17);
  angle = floe_select(is_high, angle + (float)M_PI_4, angle);
  angle = floe_select(is_steep, (float)M_PI_2 - angle, angle);
  return floe_with_sign(floe_select((floe_ints)x < 0, (float)M_PI - angle, angle), y);
}
