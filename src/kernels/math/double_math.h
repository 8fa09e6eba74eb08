// The commonest elementary functions, on arrays of doubles.

#pragma once

#include "kernels/math/elementwise.h"

// For FLOE_DO_SQRT, EXP, EXPM1, LOG, LOG1P, TANH, SIGMOID and SOFTPLUS. Each is within a few units
// in the last place. `out` may be `in`.
typedef void floe_double_mapper(floe_operation operation, double *out, const double *in,
                                int64_t count);
FLOE_DECLARE_TUNED(floe_double_mapper, floe_map_doubles);
