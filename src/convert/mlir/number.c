#include "convert/mlir/number.h"

#include <math.h>

#include "base/decimal.h"
#include "tensor/convert.h"
#include "tensor/small_types.h"

static floe_dtype part_of(floe_dtype complex) {
  return complex == FLOE_COMPLEX64 ? FLOE_FLOAT32 : FLOE_FLOAT64;
}

static void print_float(floe_mlir_printer *printer, floe_dtype dtype, const void *element) {
  double number;
  floe_convert(FLOE_FLOAT64, &number, dtype, element, 1);
  if (!isfinite(number)) {
    uint64_t bits = 0;
    memcpy(&bits, element, floe_dtype_size(dtype));
    floe_buffer_printf(&printer->text, "0x%" PRIX64, bits);
    return;
  }
  floe_decimal_text shown = dtype == FLOE_FLOAT64 ? floe_decimal_show_double(number)
                                                  : floe_decimal_show_float((float)number);
  // MLIR takes a number without a point for an integer.
  size_t whole = strcspn(shown.text, ".e");
  floe_buffer_append(&printer->text, shown.text, whole);
  floe_mlir_print_text(printer, shown.text[whole] == '.' ? "" : ".0");
  floe_mlir_print_text(printer, shown.text + whole);
}

void floe_mlir_print_number(floe_mlir_printer *printer, floe_dtype dtype, const void *element) {
  if (dtype == FLOE_BOOL) {
    floe_mlir_print_text(printer, *(const bool *)element ? "true" : "false");
  } else if (dtype == FLOE_UINT64) {
    floe_buffer_printf(&printer->text, "%" PRIu64, *(const uint64_t *)element);
  } else if (floe_dtype_is(dtype, FLOE_KIND_FLOAT)) {
    print_float(printer, dtype, element);
  } else if (floe_dtype_is(dtype, FLOE_KIND_COMPLEX)) {
    floe_mlir_print_text(printer, "(");
    print_float(printer, part_of(dtype), element);
    floe_mlir_print_text(printer, ",");
    print_float(printer, part_of(dtype), (const char *)element + floe_dtype_size(dtype) / 2);
    floe_mlir_print_text(printer, ")");
  } else {
    int64_t integer;
    floe_convert(FLOE_INT64, &integer, dtype, element, 1);
    floe_mlir_print_integer(printer, integer);
  }
}

floe_bytes floe_mlir_take_number(floe_mlir_reader *reader) {
  const char *start = floe_mlir_position(reader);
  const char *end = reader->text.end;
  const char *next = start + (start < end && *start == '-');
  if (next == end || !floe_mlir_is_digit(*next)) {
    return (floe_bytes){start, 0};
  }
  while (next < end && (floe_mlir_continues_word(*next) ||
                        ((*next == '-' || *next == '+') && (next[-1] | 0x20) == 'e'))) {
    next++;
  }
  reader->text.next = next;
  return (floe_bytes){start, (size_t)(next - start)};
}

// The code of the nearest finite 8-bit float.
static uint8_t narrow_to_float8(floe_dtype dtype, double number) {
  double largest = floe_float8_largest(dtype);
  return floe_float8_from_double(dtype, copysign(fmin(fabs(number), largest), number));
}

static bool store_decimal(floe_bytes number, floe_dtype dtype, void *element) {
  bool is_negative = number.data[0] == '-';
  double real;
  if (!floe_decimal_parse(floe_bytes_skip(number, is_negative), &real)) {
    return false;
  }
  real = is_negative ? -real : real;
  if (floe_dtype_is_float8(dtype)) {
    *(uint8_t *)element = narrow_to_float8(dtype, real);
  } else {
    floe_convert(dtype, element, FLOE_FLOAT64, &real, 1);
  }
  return true;
}

// As in MLIR, a signed type also takes the unsigned reading of its bits.
static bool store_bits(floe_bytes number, floe_dtype dtype, void *element) {
  bool is_negative = number.data[0] == '-';
  floe_bytes digits = floe_bytes_skip(number, is_negative);
  // No number is octal.
  while (digits.size > 1 && digits.data[0] == '0' && floe_mlir_is_digit(digits.data[1])) {
    digits = floe_bytes_skip(digits, 1);
  }
  size_t size = floe_dtype_size(dtype);
  size_t width = dtype == FLOE_BOOL ? 1 : dtype == FLOE_INT4 || dtype == FLOE_UINT4 ? 4 : 8 * size;
  uint64_t mask = UINT64_MAX >> (64 - width);
  bool is_signed = dtype == FLOE_INT4 || floe_dtype_is(floe_dtype_storage(dtype), FLOE_KIND_SIGNED);
  uint64_t largest = !is_negative ? mask : is_signed ? mask / 2 + 1 : 0;
  uint64_t bits;
  if (!floe_scanner_integer(digits, &bits) || bits > largest) {
    return false;
  }
  bits = (is_negative ? -bits : bits) & mask;
  memcpy(element, &bits, size);
  return true;
}

floe_status floe_mlir_store_number(floe_mlir_reader *reader, floe_bytes number, floe_dtype dtype,
                                   void *element) {
  bool is_decimal = (floe_dtype_is(dtype, FLOE_KIND_FLOAT) || floe_dtype_is_float8(dtype)) &&
                    !memchr(number.data, 'x', number.size);
  FLOE_MLIR_REQUIRE(reader, number.data,
                    (is_decimal ? store_decimal : store_bits)(number, dtype, element),
                    "'%.*s' is no %s", FLOE_SHOW(number), floe_dtype_name(dtype));
  return FLOE_OK;
}

static floe_status read_real(floe_mlir_reader *reader, floe_dtype dtype, void *element) {
  floe_bytes number = floe_mlir_take_number(reader);
  return number.size ? floe_mlir_store_number(reader, number, dtype, element)
                     : floe_mlir_expected(reader, "a number");
}

floe_status floe_mlir_read_number(floe_mlir_reader *reader, floe_dtype dtype, void *element) {
  if (floe_dtype_is(dtype, FLOE_KIND_COMPLEX)) {
    FLOE_TRY(floe_mlir_expect(reader, "("));
    FLOE_TRY(read_real(reader, part_of(dtype), element));
    FLOE_TRY(floe_mlir_expect(reader, ","));
    FLOE_TRY(read_real(reader, part_of(dtype), (char *)element + floe_dtype_size(dtype) / 2));
    return floe_mlir_expect(reader, ")");
  }
  if (dtype == FLOE_BOOL) {
    *(bool *)element = floe_mlir_accept_token(reader, "true");
    if (*(bool *)element || floe_mlir_accept_token(reader, "false")) {
      return FLOE_OK;
    }
  }
  return read_real(reader, dtype, element);
}
