// Softmax over the rows of a float32 matrix. `out` may be `in`.

#pragma once

#include "kernels/machine.h"

// On the calling thread. With `is_logarithm`, gives the logarithm of the softmax.
typedef void floe_softmax_loop(float *out, const float *in, int64_t rows, int64_t length,
                               bool is_logarithm);
FLOE_DECLARE_TUNED(floe_softmax_loop, floe_softmax_rows);
