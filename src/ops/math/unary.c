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
FLOE_LOOP(root, TUNED_DOUBLES(FLOE_DO_SQRT) COMPLEXES(UNARY, sqrt(x)))
FLOE_LOOP(reciprocal_root, DOUBLES(UNARY, 1 / sqrt(x)) COMPLEXES(UNARY, 1 / sqrt(x)))
FLOE_LOOP(exponential, TUNED_DOUBLES(FLOE_DO_EXP) COMPLEXES(UNARY, exp(x)))
FLOE_LOOP(exponential_less_one,
          TUNED_DOUBLES(FLOE_DO_EXPM1) COMPLEXES(UNARY, floe_complex_expm1(x)))
FLOE_LOOP(logarithm, TUNED_DOUBLES(FLOE_DO_LOG) COMPLEXES(UNARY, log(x)))
FLOE_LOOP(logarithm_of_one_more, TUNED_DOUBLES(FLOE_DO_LOG1P) COMPLEXES(UNARY, log(1.0 + x)))

FLOE_LOOP(sine, DOUBLES(UNARY, sin(x)) COMPLEXES(UNARY, sin(x)))
FLOE_LOOP(cosine, DOUBLES(UNARY, cos(x)) COMPLEXES(UNARY, cos(x)))
FLOE_LOOP(tangent, DOUBLES(UNARY, tan(x)) COMPLEXES(UNARY, tan(x)))
FLOE_LOOP(arcsine, DOUBLES(UNARY, asin(x)) COMPLEXES(UNARY, asin(x)))
FLOE_LOOP(arccosine, DOUBLES(UNARY, acos(x)) COMPLEXES(UNARY, acos(x)))
FLOE_LOOP(arctangent, DOUBLES(UNARY, atan(x)) COMPLEXES(UNARY, atan(x)))
FLOE_LOOP(hyperbolic_sine, DOUBLES(UNARY, sinh(x)) COMPLEXES(UNARY, sinh(x)))
FLOE_LOOP(hyperbolic_cosine, DOUBLES(UNARY, cosh(x)) COMPLEXES(UNARY, cosh(x)))
FLOE_LOOP(hyperbolic_tangent, TUNED_DOUBLES(FLOE_DO_TANH) COMPLEXES(UNARY, tanh(x)))
FLOE_LOOP(area_sine, DOUBLES(UNARY, asinh(x)) COMPLEXES(UNARY, asinh(x)))
FLOE_LOOP(area_cosine, DOUBLES(UNARY, acosh(x)) COMPLEXES(UNARY, acosh(x)))
FLOE_LOOP(area_tangent, DOUBLES(UNARY, atanh(x)) COMPLEXES(UNARY, atanh(x)))

FLOE_LOOP(error_function, DOUBLES(UNARY, erf(x)))
FLOE_LOOP(error_complement, DOUBLES(UNARY, erfc(x)))
FLOE_LOOP(error_inverse, FLOATS(UNARY, floe_inverse_erf(x)))
FLOE_LOOP(normal_quantile, FLOATS(UNARY, floe_normal_quantile(x)))
FLOE_LOOP(log_gamma, FLOATS(UNARY, lgamma_r(x, &(int){0})))
FLOE_LOOP(digamma, FLOATS(UNARY, x == 0 ? -INFINITY : floe_digamma(x)))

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
    FLOE_UNARY("Tan", FLOE_DO_TAN, tangent),
    FLOE_UNARY("Asin", FLOE_DO_ASIN, arcsine),
    FLOE_UNARY("Acos", FLOE_DO_ACOS, arccosine),
    FLOE_UNARY("Atan", FLOE_DO_ATAN, arctangent),
    FLOE_UNARY("Sinh", FLOE_DO_SINH, hyperbolic_sine),
    FLOE_UNARY("Cosh", FLOE_DO_COSH, hyperbolic_cosine),
    FLOE_UNARY("Tanh", FLOE_DO_TANH, hyperbolic_tangent),
    FLOE_UNARY("Asinh", FLOE_DO_ASINH, area_sine),
    FLOE_UNARY("Acosh", FLOE_DO_ACOSH, area_cosine),
    FLOE_UNARY("Atanh", FLOE_DO_ATANH, area_tangent),
    FLOE_UNARY("Erf", FLOE_DO_ERF, error_function),
    FLOE_UNARY("Erfc", FLOE_DO_ERFC, error_complement),
    FLOE_UNARY("Erfinv", FLOE_DO_NOTHING, error_inverse),
    FLOE_UNARY("Ndtri", FLOE_DO_NOTHING, normal_quantile),
    FLOE_UNARY("Lgamma", FLOE_DO_NOTHING, log_gamma),
    FLOE_UNARY("Digamma", FLOE_DO_NOTHING, digamma),
    {0},
};
