// C++'s <charconv>. It converts floats exactly, at several times the speed of strtod and printf,
// and knows no locale.

#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// False unless all of the text is a number within the type's range, without a '+' in front.
bool floe_charconv_parse_float(const char *text, size_t size, float *number);
bool floe_charconv_parse_double(const char *text, size_t size, double *number);

// The fewest digits that read back as the number, laid out as by "%g". Returns their end.
char *floe_charconv_print_float(char *text, size_t capacity, float number);
char *floe_charconv_print_double(char *text, size_t capacity, double number);

#ifdef __cplusplus
}
#endif
