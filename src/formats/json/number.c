// JSON's numbers, as elements of a tensor.

#include <float.h>

#include "base/decimal.h"
#include "formats/json/scan.h"
#include "tensor/convert.h"

// So many digits always fit into a uint64_t.
#define SHORT_DIGITS 19
// Decimal places up to which a numeral takes the quick way to a float.
#define LARGEST_POWER 40

#define TEN_POWERS(tens)                                                                           \
  1e-##tens##0, 1e-##tens##1, 1e-##tens##2, 1e-##tens##3, 1e-##tens##4, 1e-##tens##5,              \
      1e-##tens##6, 1e-##tens##7, 1e-##tens##8, 1e-##tens##9
static const double negative_powers_of_ten[LARGEST_POWER + 1] = {
    TEN_POWERS(0), TEN_POWERS(1), TEN_POWERS(2), TEN_POWERS(3), 1e-40};

static bool is_digit(char byte) {
  return byte >= '0' && byte <= '9';
}

// How many of the eight bytes in `text`, the first one lowest, are digits before any other byte.
// Without its 0x30, a digit is below 10, and so stays below 0x80 once 0x76 is added.
static int count_leading_digits(uint64_t text) {
  uint64_t values = text ^ 0x3030303030303030;
  uint64_t others = ((values + 0x7676767676767676) | values) & 0x8080808080808080;
  return others ? __builtin_ctzll(others) / 8 : 8;
}

// Joins neighbouring digits into pairs, those into fours, and those into one number.
static uint64_t value_of_eight_digits(uint64_t text) {
  uint64_t digits = text & 0x0f0f0f0f0f0f0f0f;
  uint64_t pairs = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
  uint64_t fours = (pairs * 100 + (pairs >> 16)) & 0x0000ffff0000ffff;
  return (fours * 10000 + (fours >> 32)) & 0xffffffff;
}

// Appends a run of digits to `*value`, which may wrap around. Returns their end.
static inline const char *take_digits(const char *next, const char *end, uint64_t *value) {
  for (; next < end && is_digit(*next); next++) {
    *value = *value * 10 + (uint64_t)(*next - '0');
  }
  return next;
}

// The same, eight bytes at a time. No branch depends on where in those the run ends, since that
// cannot be predicted.
static inline const char *take_many_digits(const char *next, const char *end, uint64_t *value) {
  static const uint32_t scales[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
  for (uint64_t text; end - next >= 8; next += 8) {
    memcpy(&text, next, 8);
    int count = count_leading_digits(text);
    // Pushes the other bytes out, and zeros in. One shift cannot be by 64 bits.
    int half_shift = 4 * (8 - count);
    *value = *value * scales[count] + value_of_eight_digits(text << half_shift << half_shift);
    if (count < 8) {
      return next + count;
    }
  }
  return take_digits(next, end, value);
}

// What follows the 'e'. Returns its end, or NULL if it is malformed.
static const char *take_exponent(const char *next, const char *end, floe_numeral *numeral) {
  bool is_negative = next < end && *next == '-';
  next += next < end && (*next == '-' || *next == '+');
  uint64_t size = 0;
  const char *stop = take_digits(next, end, &size);
  numeral->is_short = numeral->is_short && stop - next <= 4;
  numeral->exponent += is_negative ? -(int64_t)size : (int64_t)size;
  return stop == next ? NULL : stop;
}

static const char *take_non_finite(const char *next, const char *end) {
  static const char *const words[] = {"NaN", "Infinity", "Inf"};
  for (size_t i = 0; i < FLOE_COUNT(words); i++) {
    if (floe_bytes_starts_with((floe_bytes){next, (size_t)(end - next)}, words[i])) {
      return next + strlen(words[i]);
    }
  }
  return NULL;
}

// Reads what follows the sign. Returns its end, or NULL if it is no number.
static inline __attribute__((always_inline)) const char *
take_magnitude(const char *start, const char *end, floe_numeral *numeral) {
  const char *next = take_digits(start, end, &numeral->digits);
  ptrdiff_t count = next - start;
  if (count == 0) {
    return take_non_finite(start, end);
  }
  if (count > 1 && *start == '0') {
    return NULL;
  }
  const char *integer_end = next;
  if (next < end && *next == '.') {
    next = take_many_digits(integer_end + 1, end, &numeral->digits);
    numeral->exponent = integer_end + 1 - next;
    count -= numeral->exponent;
    if (numeral->exponent == 0) {
      return NULL;
    }
  }
  numeral->is_short = count <= SHORT_DIGITS;
  if (next < end && (*next == 'e' || *next == 'E')) {
    next = take_exponent(next + 1, end, numeral);
  }
  numeral->is_integer = next == integer_end;
  return next;
}

static inline __attribute__((always_inline)) bool take_numeral(floe_json_reader *reader,
                                                               floe_numeral *numeral) {
  *numeral = (floe_numeral){.is_negative = floe_json_look(reader) == '-'};
  const char *end = take_magnitude(reader->next + numeral->is_negative, reader->end, numeral);
  if (!end) {
    return false;
  }
  numeral->text = (floe_bytes){reader->next, (size_t)(end - reader->next)};
  reader->next = end;
  return true;
}

bool floe_json_take_numeral(floe_json_reader *reader, floe_numeral *numeral) {
  return take_numeral(reader, numeral);
}

// Whether a double that may be a few units off in its last place still narrows to the right float.
// It does unless it lies near the middle between two floats, where the 29 bits that a float lacks
// are 1000...0, or outside the range of normal floats.
static bool narrows_safely(double estimate) {
  uint64_t bits;
  memcpy(&bits, &estimate, sizeof bits);
  int64_t from_middle = (int64_t)(bits & ((1 << 29) - 1)) - (1 << 28);
  bool is_normal = estimate > FLT_MIN && estimate < FLT_MAX;
  return estimate == 0 || (is_normal && (from_middle < -8 || from_middle > 8));
}

bool floe_json_read_float(floe_json_reader *reader, float *number) {
  floe_numeral numeral;
  if (!take_numeral(reader, &numeral)) {
    return floe_json_expected(reader, "a number");
  }
  if (numeral.is_short && numeral.exponent <= 0 && numeral.exponent >= -LARGEST_POWER) {
    double estimate = (double)numeral.digits * negative_powers_of_ten[-numeral.exponent];
    if (narrows_safely(estimate)) {
      // Without a branch, since the signs of real data cannot be predicted.
      *number = (float)estimate * (float)(1 - 2 * numeral.is_negative);
      return true;
    }
  }
  return floe_decimal_parse_float(numeral.text, number) || floe_json_fail(reader, floe_no_memory());
}

static bool read_real(floe_json_reader *reader, floe_dtype dtype, void *element) {
  floe_numeral numeral;
  double number;
  if (!floe_json_take_numeral(reader, &numeral)) {
    return floe_json_expected(reader, "a number");
  }
  if (!floe_decimal_parse(numeral.text, &number)) {
    return floe_json_fail(reader, floe_no_memory());
  }
  floe_convert(dtype, element, FLOE_FLOAT64, &number, 1);
  return true;
}

static bool fits(const floe_numeral *numeral, floe_dtype dtype) {
  floe_bytes digits = floe_bytes_skip(numeral->text, numeral->is_negative);
  floe_bytes largest_uint64 = floe_bytes_of("18446744073709551615");
  if (!numeral->is_short &&
      (digits.size > largest_uint64.size || floe_bytes_compare(digits, largest_uint64) > 0)) {
    return false;
  }
  uint64_t largest = dtype == FLOE_BOOL ? 1 : UINT64_MAX >> (64 - 8 * floe_dtype_size(dtype));
  if (floe_dtype_is(floe_dtype_storage(dtype), FLOE_KIND_SIGNED)) {
    return numeral->digits <= largest / 2 + numeral->is_negative;
  }
  return numeral->digits <= (numeral->is_negative ? 0 : largest);
}

static bool read_integer(floe_json_reader *reader, floe_dtype dtype, void *element) {
  const char *start = reader->next;
  floe_numeral numeral;
  if (!take_numeral(reader, &numeral) || !numeral.is_integer) {
    reader->next = start;
    return floe_json_expected(reader, "an integer");
  }
  if (!fits(&numeral, dtype)) {
    return floe_json_fail(reader, floe_fail(FLOE_INVALID, "%.*s does not fit into %s",
                                            FLOE_SHOW(numeral.text), floe_dtype_name(dtype)));
  }
  uint64_t value = numeral.is_negative ? -numeral.digits : numeral.digits;
  memcpy(element, &value, floe_dtype_size(dtype));
  return true;
}

static bool read_bool(floe_json_reader *reader, bool *element) {
  if (reader->is_lenient && floe_json_peek(reader) == FLOE_JSON_NUMBER) {
    return read_integer(reader, FLOE_BOOL, element);
  }
  floe_json_look(reader);
  *element = floe_json_accept(reader, "true");
  return *element || floe_json_accept(reader, "false") ||
         floe_json_expected(reader, "true or false");
}

bool floe_json_read_number(floe_json_reader *reader, floe_dtype dtype, void *element) {
  if (dtype == FLOE_FLOAT32) {
    return floe_json_read_float(reader, element);
  }
  if (dtype == FLOE_BOOL) {
    return read_bool(reader, element);
  }
  if (!floe_dtype_converts(dtype)) {
    return floe_json_fail(reader, floe_fail(FLOE_UNSUPPORTED, "a %s cannot be read from JSON",
                                            floe_dtype_name(dtype)));
  }
  if (floe_dtype_is(dtype, FLOE_KIND_FLOAT | FLOE_KIND_COMPLEX)) {
    return read_real(reader, dtype, element);
  }
  return read_integer(reader, dtype, element);
}
