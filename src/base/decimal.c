#include "base/decimal.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"

// Puts the calling thread into the C locale, which is built in, and returns what it had.
static locale_t enter_c_locale(void) {
  return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t previous) {
  freelocale(uselocale(previous));
}

// Most numbers are a few digits around a point. The digits as an integer and the power of ten are
// then both exact, so one division rounds correctly.
static bool parse_short(floe_bytes text, double *number) {
  double digits = 0;
  double scale = 0;
  if (text.size > DBL_DIG || floe_bytes_is(text, ".")) {
    return false;
  }
  for (size_t i = 0; i < text.size; i++) {
    if (text.data[i] >= '0' && text.data[i] <= '9') {
      digits = digits * 10 + (text.data[i] - '0');
      scale *= 10;
    } else if (text.data[i] == '.' && scale == 0) {
      scale = 1;
    } else {
      return false;
    }
  }
  *number = scale == 0 ? digits : digits / scale;
  return true;
}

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
  return text.size && (parse_short(text, number) || parse_any(text, false, number));
}

// A number midway between two floats may have been rounded to there from either side. A subnormal
// float would become 0 while a model runs.
static bool narrows_safely(double number) {
  bool is_midway = (float)nextafter(number, -INFINITY) != (float)nextafter(number, INFINITY);
  return number == 0 || (fabs(number) >= FLT_MIN && !is_midway);
}

bool floe_decimal_parse_float(floe_bytes text, float *number) {
  double wide = 0;
  bool is_number = floe_decimal_parse(text, &wide);
  if (is_number && !narrows_safely(wide)) {
    return parse_any(text, true, number);
  }
  *number = (float)wide;
  return is_number;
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
