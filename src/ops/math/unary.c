// Mathematical functions of one operand.

#include <tgmath.h>

#include "kernels/math/special.h"
#include "ops/math/elementwise.h"

FLOE_LOOP(negate, DOUBLES(UNARY, -x) WRAPPING(UNARY, -x) COMPLEXES(UNARY, -x))
FLOE_LOOP(absolute, DOUBLES(UNARY, fabs(x)) SIGNED(UNARY, x < 0 ? -x : x) UNSIGNED(UNARY, x))
FLOE_LOOP(sign, DOUBLES(UNARY, fabs(x) > 0 ? copysign(1.0, x) : x) SIGNED(UNARY, (x > 0) - (x < 0))
                    COMPLEXES(UNARY, x == 0 ? 0 : x / fabs(x)))
FLOE_LOOP(square, DOUBLES(UNARY, (x * x)) WRAPPING(UNARY, (x * x)) COMPLEXES(UNARY, (x * x)))
FLOE_LOOP(round_down, DOUBLES(UNARY, floor(x)))
FLOE_LOOP(round_up, DOUBLES(UNARY, ceil(x)))
FLOE_LOOP(round_to_even, DOUBLES(UNARY, rint(x)) WRAPPING(UNARY, x))

FLOE_LOOP(reciprocal, DOUBLES(UNARY, 1 / x) COMPLEXES(UNARY, 1 / x))
FLOE_LOOP(root, DOUBLES(UNARY, sqrt(x)) COMPLEXES(UNARY, sqrt(x)))
FLOE_LOOP(reciprocal_root, DOUBLES(UNARY, 1 / sqrt(x)) COMPLEXES(UNARY, 1 / sqrt(x)))
FLOE_LOOP(any_exponential, DOUBLES(UNARY, exp(x)) COMPLEXES(UNARY, exp(x)))
FLOE_LOOP(exponential_less_one, DOUBLES(UNARY, expm1(x)) COMPLEXES(UNARY, floe_complex_expm1(x)))
// The comparison takes a subnormal number for 0, which the C library does not.
FLOE_LOOP(logarithm, DOUBLES(UNARY, x == 0 ? -INFINITY : log(x)) COMPLEXES(UNARY, log(x)))
FLOE_LOOP(logarithm_of_one_more, DOUBLES(UNARY, log1p(x)) COMPLEXES(UNARY, log(1.0 + x)))

FLOE_LOOP(sine, DOUBLES(UNARY, sin(x)) COMPLEXES(UNARY, sin(x)))
FLOE_LOOP(cosine, DOUBLES(UNARY, cos(x)) COMPLEXES(UNARY, cos(x)))
FLOE_LOOP(tangent, FLOATS(UNARY, tan(x)) COMPLEXES(UNARY, tan(x)))
FLOE_LOOP(arcsine, DOUBLES(UNARY, asin(x)) COMPLEXES(UNARY, asin(x)))
FLOE_LOOP(arccosine, DOUBLES(UNARY, acos(x)) COMPLEXES(UNARY, acos(x)))
FLOE_LOOP(arctangent, DOUBLES(UNARY, atan(x)) COMPLEXES(UNARY, atan(x)))
FLOE_LOOP(hyperbolic_sine, FLOATS(UNARY, sinh(x)) COMPLEXES(UNARY, sinh(x)))
FLOE_LOOP(hyperbolic_cosine, FLOATS(UNARY, cosh(x)) COMPLEXES(UNARY, cosh(x)))
FLOE_LOOP(hyperbolic_tangent, DOUBLES(UNARY, tanh(x)) COMPLEXES(UNARY, tanh(x)))
FLOE_LOOP(area_sine, FLOATS(UNARY, asinh(x)) COMPLEXES(UNARY, asinh(x)))
FLOE_LOOP(area_cosine, FLOATS(UNARY, acosh(x)) COMPLEXES(UNARY, acosh(x)))
FLOE_LOOP(area_tangent, FLOATS(UNARY, atanh(x)) COMPLEXES(UNARY, atanh(x)))

FLOE_LOOP(error_function, DOUBLES(UNARY, erf(x)))
FLOE_LOOP(error_complement, DOUBLES(UNARY, erfc(x)))
FLOE_LOOP(error_inverse, FLOATS(UNARY, floe_inverse_erf(x)))
FLOE_LOOP(normal_quantile, FLOATS(UNARY, floe_normal_quantile(x)))
FLOE_LOOP(log_gamma, FLOATS(UNARY, lgamma_r(x, &(int){0})))
FLOE_LOOP(digamma, FLOATS(UNARY, x == 0 ? -INFINITY : floe_digamma(x)))

// For |x| < 512. Unlike the C library's, this becomes vector code.
static inline double modest_exp(double x) {
  const double rounder = 0x1.8p52;
  double rounded = x * M_LOG2E + rounder;
  double n = rounded - rounder;
  double r = x - n * 0x1.62e42feep-1 - n * 0x1.a39ef35793c76p-33;
  // The series from r^2 / 2 on, in three parts that do not wait for each other.
  double square = r * r;
  double low = 1 / 2.0 + r * (1 / 6.0) + square * (1 / 24.0 + r * (1 / 120.0));
  double middle = 1 / 720.0 + r * (1 / 5040.0) + square * (1 / 40320.0 + r * (1 / 362880.0));
  double high =
      1 / 3628800.0 + r * (1 / 39916800.0) + square * (1 / 479001600.0 + r * (1 / 6227020800.0));
  double tail = low + square * square * (middle + square * square * high);
  uint64_t bits;
  double scale;
  memcpy(&bits, &rounded, sizeof bits);
  bits = (bits + 1023) << 52;
  memcpy(&scale, &bits, sizeof scale);
  return (r + square * tail + 1) * scale;
}

FLOE_LOOP(modest_exponential, DOUBLES(UNARY, modest_exp(x)))

static bool exponential(floe_element_span span) {
  // From 512 on, this carries out of the exponent.
  uint64_t carries = span.dtype == FLOE_FLOAT64 ? 0 : UINT64_MAX;
  for (int64_t i = 0; span.dtype == FLOE_FLOAT64 && i < span.count; i++) {
    uint64_t bits;
    memcpy(&bits, (const double *)span.in[0] + i, sizeof bits);
    carries |= (bits & INT64_MAX) + ((uint64_t)(2048 - 1023 - 9) << 52);
  }
  return carries >> 63 ? any_exponential(span) : modest_exponential(span);
}

const floe_op floe_unary_ops[] = {
    FLOE_UNARY("Neg", FLOE_DO_NEGATE, negate),
    FLOE_UNARY("Abs", FLOE_DO_ABS, absolute),
    FLOE_UNARY("Sign", FLOE_DO_SIGN, sign),
    FLOE_UNARY("Square", FLOE_DO_SQUARE, square),
    FLOE_UNARY("Floor", FLOE_DO_FLOOR, round_down),
    FLOE_UNARY("Ceil", FLOE_DO_CEIL, round_up),
    FLOE_UNARY("Round", FLOE_DO_ROUND, round_to_even),
    FLOE_UNARY("Rint", FLOE_DO_ROUND, round_to_even),
    FLOE_UNARY("Reciprocal", FLOE_DO_RECIPROCAL, reciprocal),
    FLOE_UNARY("Inv", FLOE_DO_RECIPROCAL, reciprocal),
    FLOE_UNARY("Sqrt", FLOE_DO_SQRT, root),
    FLOE_UNARY("Rsqrt", FLOE_DO_RSQRT, reciprocal_root),
    FLOE_UNARY("Exp", FLOE_DO_EXP, exponential),
    FLOE_UNARY("Expm1", FLOE_DO_EXPM1, exponential_less_one),
    FLOE_UNARY("Log", FLOE_DO_LOG, logarithm),
    FLOE_UNARY("Log1p", FLOE_DO_LOG1P, logarithm_of_one_more),
    FLOE_UNARY("Sin", FLOE_DO_SIN, sine),
    FLOE_UNARY("Cos", FLOE_DO_COS, cosine),
    FLOE_UNARY("Tan", FLOE_DO_NOTHING, tangent),
    FLOE_UNARY("Asin", FLOE_DO_ASIN, arcsine),
    FLOE_UNARY("Acos", FLOE_DO_ACOS, arccosine),
    FLOE_UNARY("Atan", FLOE_DO_ATAN, arctangent),
    FLOE_UNARY("Sinh", FLOE_DO_NOTHING, hyperbolic_sine),
    FLOE_UNARY("Cosh", FLOE_DO_NOTHING, hyperbolic_cosine),
    FLOE_UNARY("Tanh", FLOE_DO_TANH, hyperbolic_tangent),
    FLOE_UNARY("Asinh", FLOE_DO_NOTHING, area_sine),
    FLOE_UNARY("Acosh", FLOE_DO_NOTHING, area_cosine),
    FLOE_UNARY("Atanh", FLOE_DO_NOTHING, area_tangent),
    FLOE_UNARY("Erf", FLOE_DO_ERF, error_function),
    FLOE_UNARY("Erfc", FLOE_DO_ERFC, error_complement),
    FLOE_UNARY("Erfinv", FLOE_DO_NOTHING, error_inverse),
    FLOE_UNARY("Ndtri", FLOE_DO_NOTHING, normal_quantile),
    FLOE_UNARY("Lgamma", FLOE_DO_NOTHING, log_gamma),
    FLOE_UNARY("Digamma", FLOE_DO_NOTHING, digamma),
    {0},
};
