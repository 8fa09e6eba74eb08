// Special functions that the C library lacks. Each gives NaN outside its domain.

#pragma once

#include <stdbool.h>

double floe_inverse_erf(double x);

// The value below which a standard normal variable falls with this probability.
double floe_normal_quantile(double probability);

// The derivative of the logarithm of the gamma function.
double floe_digamma(double x);

double _Complex floe_complex_expm1(double _Complex z);

// The regularized incomplete gamma function: the integral up to `x`, or with `is_upper`, from it
// on.
double floe_gamma_share(double a, double x, bool is_upper);

// The regularized incomplete beta function.
double floe_beta_share(double a, double b, double x);

// The modified Bessel function of the first kind, of order 0 or 1, times exp(-|x|).
double floe_scaled_bessel(int order, double x);

// Hurwitz's zeta function: the sum of (q + k)^-x for k from 0 on.
double floe_zeta(double x, double q);

// Derivative `order` of the digamma function.
double floe_polygamma(double order, double x);
