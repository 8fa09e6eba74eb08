// The floats that XLA draws from a Philox generator. It takes the same words as TensorFlow's CPU
// kernels do, and so gives the same integers, but makes floats of them in ways of its own.

#pragma once

#include "kernels/math/philox.h"

// The generator for the two seeds of a stateless op.
floe_philox floe_xla_scramble(const floe_tensor *seeds);

// Uniform in [0, 1), for an element of a float type.
double floe_xla_uniform(floe_philox *generator, floe_dtype dtype);

// Fills a tensor of floats.
void floe_xla_sample(floe_philox generator, floe_distribution distribution, floe_tensor *result);
