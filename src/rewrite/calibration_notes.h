// What calibration has learned about the input of a product or a convolution, as attributes of its
// node. TensorFlow ignores an attribute that starts with an underscore, so a frozen model keeps
// them.

#pragma once

#include "base/bytes.h"

// Two floats: the range that 8 bits should cover.
#define FLOE_INPUT_RANGE "_floe_input_range"

// True where a few large values would leave 8 bits too coarse for all others.
#define FLOE_HAS_OUTLIERS "_floe_has_outliers"

// True for a product of floats that are all whole numbers that int8 holds. This note is not from
// calibration, but from widen-weights.
#define FLOE_MULTIPLIES_INT8 "_floe_multiplies_int8"

static inline bool floe_is_calibration_note(const char *name) {
  return floe_text_equal(name, FLOE_INPUT_RANGE) || floe_text_equal(name, FLOE_HAS_OUTLIERS) ||
         floe_text_equal(name, FLOE_MULTIPLIES_INT8);
}
