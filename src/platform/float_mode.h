// The processor's settings for floating-point arithmetic, which each thread has for itself.
//
// TensorFlow runs its ops with subnormal numbers flushed: arithmetic takes and gives zero in their
// place. That decides more than last bits, such as whether a divisor is zero, so floe does the
// same.

#pragma once

#include <stdint.h>

typedef uint64_t floe_float_mode;

floe_float_mode floe_float_mode_get(void);
void floe_float_mode_set(floe_float_mode mode);

// Makes this thread flush subnormal numbers. Returns the mode that it had.
floe_float_mode floe_flush_subnormals(void);
