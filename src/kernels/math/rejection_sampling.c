#include "kernels/math/rejection_sampling.h"

#include <math.h>

// A block of the generator makes two numbers. TensorFlow uses the second of them first.
typedef struct {
  double numbers[2];
  int left;
} number_pair;

static double next_uniform(floe_philox *generator, number_pair *pair) {
  if (pair->left == 0) {
    pair->numbers[0] = floe_philox_double(generator);
    pair->numbers[1] = floe_philox_double(generator);
    pair->left = 2;
  }
  return pair->numbers[--pair->left];
}

static double next_normal(floe_philox *generator, number_pair *pair) {
  if (pair->left == 0) {
    floe_philox_normals(generator, true, pair->numbers);
    pair->left = 2;
  }
  return pair->numbers[--pair->left];
}

// Marsaglia and Tsang, "A simple method for generating gamma variables" (2000), with their names.
double floe_sample_gamma(floe_philox generator, double alpha) {
  number_pair uniforms = {0};
  number_pair normals = {0};
  if (!(alpha > 0) || isinf(alpha)) {
    return alpha > 0 ? alpha : NAN;
  }
  if (alpha == 1) {
    return -log1p(-next_uniform(&generator, &uniforms));
  }
  // Below 1, it draws for alpha + 1 and scales the sample down.
  double d = alpha < 1 ? alpha + 2.0 / 3 : alpha - 1.0 / 3;
  double c = 1.0 / 3 / sqrt(d);
  for (;;) {
    double x = next_normal(&generator, &normals);
    double root = 1 + c * x;
    if (root <= 0) {
      continue;
    }
    double v = root * root * root;
    double u = next_uniform(&generator, &uniforms);
    if (u < 1 - 0.0331 * (x * x) * (x * x) || log(u) < 0.5 * x * x + d * (1 - v + log(v))) {
      return alpha < 1 ? d * v * pow(next_uniform(&generator, &uniforms), 1 / alpha) : d * v;
    }
  }
}

// Knuth's method: counts the uniform numbers whose product stays above exp(-rate).
static double count_arrivals(floe_philox *generator, double rate) {
  number_pair uniforms = {0};
  double bound = exp(-rate);
  double product = next_uniform(generator, &uniforms);
  int count = 0;
  for (; product > bound; count++) {
    product *= next_uniform(generator, &uniforms);
  }
  return count;
}

// Hörmann, "The transformed rejection method for generating Poisson random variables" (1993).
double floe_sample_poisson(floe_philox generator, double rate) {
  if (rate < 10) {
    return count_arrivals(&generator, rate);
  }
  if (!isfinite(rate)) {
    return rate;
  }
  number_pair uniforms = {0};
  double b = 0.931 + 2.53 * sqrt(rate);
  double a = -0.059 + 0.02483 * b;
  double inverse_alpha = 1.1239 + 1.1328 / (b - 3.4);
  for (;;) {
    double u = next_uniform(&generator, &uniforms) - 0.5;
    double v = next_uniform(&generator, &uniforms);
    double from_edge = 0.5 - fabs(u);
    double k = floor((2 * a / from_edge + b) * u + rate + 0.43);
    bool is_surely_accepted = from_edge >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2);
    bool is_surely_rejected = k < 0 || (from_edge < 0.013 && v > from_edge);
    if (is_surely_accepted) {
      return k;
    }
    // lgamma itself writes a global.
    double log_probability = -rate + k * log(rate) - lgamma_r(k + 1, &(int){0});
    if (!is_surely_rejected &&
        log(v * inverse_alpha / (a / (from_edge * from_edge) + b)) <= log_probability) {
      return k;
    }
  }
}
