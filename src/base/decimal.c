#include "base/decimal.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/charconv.h"

// Puts the calling thread into the C locale, which is built in, and returns what it had.
static locale_t enter_c_locale(void) {
  return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t previous) {
  freelocale(uselocale(previous));
}

// For what <charconv> refuses: a '+', hexadecimal digits, or a number past the type's range.
// `number` is a float or a double.
static bool parse_any(floe_bytes text, bool is_float, void *number) {
  FLOE_SCOPED_BUFFER(copy);
  char usual[64] = "";
  const char *start = usual;
  if (text.size < sizeof usual) {
    memcpy(usual, text.data, text.size);
  } else {
    floe_buffer_append(&copy, text.data, text.size);
    start = floe_buffer_text(&copy);
  }
  char *end;
  locale_t previous = enter_c_locale();
  if (is_float) {
    *(float *)number = strtof(start, &end);
  } else {
    *(double *)number = strtod(start, &end);
  }
  leave_c_locale(previous);
  return (size_t)(end - start) == text.size;
}

bool floe_decimal_parse(floe_bytes text, double *number) {
  return text.size && (floe_charconv_parse_double(text.data, text.size, number) ||
                       parse_any(text, false, number));
}

bool floe_decimal_parse_float(floe_bytes text, float *number) {
  return text.size &&
         (floe_charconv_parse_float(text.data, text.size, number) || parse_any(text, true, number));
}

// Numbers of up to `digits` digits all survive the type, so no shorter precision need be tried.
static floe_decimal_text show(double number, int digits, bool is_float) {
  floe_decimal_text shown = {"nan"};
  locale_t previous = enter_c_locale();
  for (; !isnan(number) && digits <= DBL_DECIMAL_DIG; digits++) {
    snprintf(shown.text, sizeof shown.text, "%.*g", digits, number);
    double parsed = strtod(shown.text, NULL);
    if (is_float ? (float)parsed == (float)number : parsed == number) {
      break;
    }
  }
  leave_c_locale(previous);
  return shown;
}

floe_decimal_text floe_decimal_show_float(float number) {
  return show(number, isnormal(number) ? FLT_DIG : 1, true);
}

floe_decimal_text floe_decimal_show_double(double number) {
  return show(number, isnormal(number) ? DBL_DIG : 1, false);
}

void floe_decimal_printf(floe_buffer *buffer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  locale_t previous = enter_c_locale();
  floe_buffer_vprintf(buffer, format, arguments);
  leave_c_locale(previous);
  va_end(arguments);
}
