#include "base/charconv.h"

#include <charconv>

template <typename Number> static bool parse(const char *text, size_t size, Number *number) {
  std::from_chars_result result = std::from_chars(text, text + size, *number);
  return result.ec == std::errc() && result.ptr == text + size;
}

bool floe_charconv_parse_float(const char *text, size_t size, float *number) {
  return parse(text, size, number);
}

bool floe_charconv_parse_double(const char *text, size_t size, double *number) {
  return parse(text, size, number);
}

char *floe_charconv_print_float(char *text, size_t capacity, float number) {
  return std::to_chars(text, text + capacity, number, std::chars_format::general).ptr;
}

char *floe_charconv_print_double(char *text, size_t capacity, double number) {
  return std::to_chars(text, text + capacity, number, std::chars_format::general).ptr;
}
