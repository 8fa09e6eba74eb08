// Floating-point numbers as text, whatever the process's locale.

#pragma once

#include "base/buffer.h"

// Reads all of `text` as strtod does in the C locale, or returns false.
bool floe_decimal_parse(floe_bytes text, double *number);

// As strtof. Narrowing a parsed double would round twice.
bool floe_decimal_parse_float(floe_bytes text, float *number);

typedef struct floe_decimal_text {
  char text[32];
} floe_decimal_text;

// The fewest digits that floe_decimal_parse reads back as the same number, once narrowed to the
// type; or "inf", "-inf" or "nan".
floe_decimal_text floe_decimal_show_float(float number);
floe_decimal_text floe_decimal_show_double(double number);

// As floe_buffer_printf, in the C locale.
FLOE_PRINTF(2) void floe_decimal_printf(floe_buffer *buffer, const char *format, ...);
