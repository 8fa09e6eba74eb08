#include "kernels/special.h"

#include <complex.h>
#include <math.h>

// The x >= 0 for which erf(x) = `value` and erfc(x) = `complement`. The smaller of the two is the
// one that has all its digits.
static double solve_erf(double value, double complement) {
  if (complement == 0) {
    return INFINITY;
  }
  // Winitzki's approximation is good to 0.2%, and each of Halley's steps triples the digits.
  const double a = 0.147;
  double logarithm = value < 0.5 ? log1p(-value * value) : log(complement * (1 + value));
  double middle = M_2_PI / a + logarithm / 2;
  double x = value < 1e-4 ? value / M_2_SQRTPI : sqrt(hypot(middle, sqrt(-logarithm / a)) - middle);
  for (int round = 0; round < (x < 3 ? 2 : 4); round++) {
    double excess = value < 0.5 ? erf(x) - value : complement - erfc(x);
    double step = excess / (M_2_SQRTPI * exp(-x * x));
    x -= step / (1 + x * step);
  }
  return x;
}

double floe_inverse_erf(double x) {
  return fabs(x) <= 1 ? copysign(solve_erf(fabs(x), 1 - fabs(x)), x) : NAN;
}

double floe_normal_quantile(double probability) {
  if (!(probability >= 0 && probability <= 1)) {
    return NAN;
  }
  double centered = 2 * probability - 1;
  double tails = 2 * fmin(probability, 1 - probability);
  return copysign(M_SQRT2 * solve_erf(fabs(centered), tails), centered);
}

double floe_digamma(double x) {
  double sum = 0;
  if (x <= 0) {
    if (x == floor(x)) {
      return NAN;
    }
    sum = -M_PI / tan(M_PI * (x - rint(x)));
    x = 1 - x;
  }
  while (x < 12) {
    sum -= 1 / x;
    x += 1;
  }
  // The asymptotic series, whose terms are B(2k) / (2k x^2k) for the Bernoulli numbers B.
  static const double terms[] = {1.0 / 12,   -1.0 / 120, 1.0 / 252,
                                 -1.0 / 240, 1.0 / 132,  -691.0 / 32760};
  double series = 0;
  for (int k = sizeof terms / sizeof *terms - 1; k >= 0; k--) {
    series = (series + terms[k]) / (x * x);
  }
  return sum + log(x) - 0.5 / x - series;
}

double _Complex floe_complex_expm1(double _Complex z) {
  double half_sine = sin(cimag(z) / 2);
  double real = expm1(creal(z)) * cos(cimag(z)) - 2 * half_sine * half_sine;
  return __builtin_complex(real, exp(creal(z)) * sin(cimag(z)));
}
