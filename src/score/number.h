// Numbers as people and spreadsheets write them: "1234.5", "1,234.5", "1.234,5", "1 234,5".

#pragma once

#include "base/status.h"
#include "floe/dtype.h"

#include <stdbool.h>

// What is known of the character before a fraction. The other of point and comma may group digits.
typedef enum floe_decimal_mark {
  FLOE_MARK_LIKELY_POINT, // "1.234" is a fraction, and no number may have a comma.
  FLOE_MARK_UNKNOWN,      // Each number has to tell by itself, which "1.234" does not.
  FLOE_MARK_POINT,
  FLOE_MARK_COMMA,
} floe_decimal_mark;

// The mark that a number such as "30,5" or "1,234.5" proves, else FLOE_MARK_UNKNOWN.
floe_decimal_mark floe_number_mark(floe_bytes text);

// Whether `text` is a number with one of the marks.
bool floe_text_is_number(floe_bytes text);

// Reads a number, or true or false, as an element of a type that floe_convert takes. A number that
// the type cannot hold, or that could mean two things, is an error.
FLOE_MUST_USE floe_status floe_number_read(floe_bytes text, floe_decimal_mark mark,
                                           floe_dtype dtype, void *element);

// A quicker way to the same float32 for the commonest numbers, such as "-12.75". False for others.
bool floe_number_read_short(floe_bytes text, floe_decimal_mark mark, float *number);
