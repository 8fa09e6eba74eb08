// Distributions whose samples are drawn again until one is accepted. Each call draws one sample,
// and takes the same numbers from the generator as TensorFlow does.

#pragma once

#include "kernels/math/philox.h"

// Of the shape `alpha` and the scale 1. NaN unless `alpha` is positive.
double floe_sample_gamma(floe_philox generator, double alpha);

double floe_sample_poisson(floe_philox generator, double rate);
