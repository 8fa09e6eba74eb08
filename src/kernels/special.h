// Special functions that the C library lacks. Each gives NaN outside its domain.

#pragma once

double floe_inverse_erf(double x);

// The value below which a standard normal variable falls with this probability.
double floe_normal_quantile(double probability);

// The derivative of the logarithm of the gamma function.
double floe_digamma(double x);

double _Complex floe_complex_expm1(double _Complex z);
