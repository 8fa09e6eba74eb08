#include "kernels/math/special.h"

#include <complex.h>
#include <float.h>
#include <math.h>

// Of a series or a continued fraction, which need about the root of their largest parameter.
#define MAX_TERMS 4000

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

static double log_gamma(double x) {
  return lgamma_r(x, &(int){0});
}

// A continued fraction b0 + a1 / (b1 + a2 / (b2 + ...)), by Lentz's method. Starts as {b0, b0, 0}.
typedef struct {
  double value;
  double numerators;   // The ratio of the last two.
  double denominators; // Likewise, inverted.
} fraction;

// Returns whether the value still changes.
static bool extend(fraction *so_far, double a, double b) {
  double below = b + a * so_far->denominators;
  double above = b + a / so_far->numerators;
  so_far->denominators = 1 / (below == 0 ? DBL_MIN : below);
  so_far->numerators = above == 0 ? DBL_MIN : above;
  so_far->value *= so_far->numerators * so_far->denominators;
  return fabs(so_far->numerators * so_far->denominators - 1) > DBL_EPSILON;
}

double floe_gamma_share(double a, double x, bool is_upper) {
  if (x == 0 && !is_upper) {
    return 0;
  }
  if (!(a > 0 && x >= 0) || isinf(x)) {
    return a > 0 && x > 0 ? (double)!is_upper : NAN;
  }
  double density = exp(a * log(x) - x - log_gamma(a));
  if (x < a + 1) {
    double sum = 0;
    double term = 1 / a;
    for (int n = 1; n < MAX_TERMS && term > sum * DBL_EPSILON; n++) {
      sum += term;
      term *= x / (a + n);
    }
    return is_upper ? 1 - density * sum : density * sum;
  }
  fraction tail = {x + 1 - a, x + 1 - a};
  for (int n = 1; n < MAX_TERMS && extend(&tail, n * (a - n), x + 1 - a + 2 * n);) {
    n++;
  }
  return is_upper ? density / tail.value : 1 - density / tail.value;
}

// Converges fast below the mean.
static double lower_beta_share(double a, double b, double x) {
  fraction rest = {1, 1};
  bool changes = true;
  for (int m = 0; m < MAX_TERMS && changes; m++) {
    double n = a + 2 * m;
    changes = extend(&rest, -(a + m) * (a + b + m) * x / (n * (n + 1)), 1);
    changes |= extend(&rest, (m + 1) * (b - m - 1) * x / ((n + 1) * (n + 2)), 1);
  }
  return exp(a * log(x) + b * log1p(-x) + log_gamma(a + b) - log_gamma(a) - log_gamma(b)) /
         (a * rest.value);
}

double floe_beta_share(double a, double b, double x) {
  if (!(a > 0 && b > 0 && x >= 0 && x <= 1)) {
    return NAN;
  }
  return x < (a + 1) / (a + b + 2) ? lower_beta_share(a, b, x) : 1 - lower_beta_share(b, a, 1 - x);
}

// The power series for small arguments, and the asymptotic one for large.
double floe_scaled_bessel(int order, double x) {
  double size = fabs(x);
  bool is_small = size < 25;
  double term = is_small ? (order ? size / 2 : 1) * exp(-size) : 1 / sqrt(2 * M_PI * size);
  double sum = term;
  for (int k = 1; fabs(term) > sum * DBL_EPSILON; k++) {
    term *= is_small ? size * size / (4 * k * (k + order))
                     : ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * size);
    sum += term;
  }
  return order ? copysign(sum, x) : sum;
}

// For a positive `q`: some terms, and then the Euler-Maclaurin formula for the rest.
static double sum_zeta(double x, double q) {
  // B(2k) / (2k)! for the Bernoulli numbers B.
  static const double weights[] = {1.0 / 12,          -1.0 / 720,
                                   1.0 / 30240,       -1.0 / 1209600,
                                   1.0 / 47900160,    -691.0 / 1307674368000,
                                   1.0 / 74724249600, -3617.0 / 10670622842880000.0};
  enum {
    TERMS = 16
  };
  double sum = 0;
  for (int k = 0; k < TERMS; k++) {
    sum += pow(q + k, -x);
  }
  double start = q + TERMS;
  double first = pow(start, -x);
  if (first == 0) {
    return sum;
  }
  sum += first * start / (x - 1) + first / 2;
  double derivative = first * x / start;
  for (int k = 0; k < (int)(sizeof weights / sizeof *weights); k++) {
    sum += weights[k] * derivative;
    derivative *= (x + 2 * k + 1) / start * (x + 2 * k + 2) / start;
  }
  return sum;
}

double floe_zeta(double x, double q) {
  if (x <= 1) {
    return x == 1 ? INFINITY : NAN;
  }
  if (!(q <= 0)) {
    return sum_zeta(x, q);
  }
  bool is_even = fmod(x, 2) == 0;
  if (q == floor(q)) {
    return is_even ? INFINITY : NAN; // A pole, whose two sides agree only for an even power.
  }
  if (x != floor(x)) {
    return NAN;
  }
  // The terms below 0 mirror those from 1 - above_whole up to -q.
  double above_whole = q - floor(q);
  double mirrored = sum_zeta(x, 1 - above_whole) - sum_zeta(x, 1 - q);
  return sum_zeta(x, above_whole) + (is_even ? mirrored : -mirrored);
}

double floe_polygamma(double order, double x) {
  if (order < 0 || order != floor(order)) {
    return NAN;
  }
  if (order == 0) {
    return floe_digamma(x);
  }
  double sign = fmod(order, 2) == 0 ? -1 : 1;
  return sign * tgamma(order + 1) * floe_zeta(order + 1, x);
}
