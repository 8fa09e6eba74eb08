#include "score/number.h"

#include <math.h>
#include <stdlib.h>

#include "base/decimal.h"
#include "score/text.h"
#include "tensor/convert.h"

// From here on, spreadsheets round a whole number and write it with an exponent.
#define FIRST_ROUNDED_INTEGER 1e11

// A number as C writes it, with a NUL after it.
typedef struct {
  char text[400];
  size_t size;
} plain_number;

static bool take(floe_bytes *rest, const char *prefix) {
  bool is_there = floe_bytes_starts_with(*rest, prefix);
  if (is_there) {
    *rest = floe_bytes_skip(*rest, strlen(prefix));
  }
  return is_there;
}

static size_t copy_digits(floe_bytes *rest, plain_number *plain) {
  size_t count = 0;
  while (count < rest->size && rest->data[count] >= '0' && rest->data[count] <= '9') {
    plain->text[plain->size++] = rest->data[count++];
  }
  *rest = floe_bytes_skip(*rest, count);
  return count;
}

static void copy_sign(floe_bytes *rest, plain_number *plain) {
  if (take(rest, "-") || take(rest, "\u2212")) {
    plain->text[plain->size++] = '-';
  } else {
    take(rest, "+");
  }
}

// Copies the groups of three digits that follow a number's first digits, all with one separator.
static bool copy_groups(floe_bytes *rest, floe_decimal_mark mark, plain_number *plain) {
  const char *const separators[] = {
      mark == FLOE_MARK_COMMA ? "." : ",", " ", "'", "\u00a0", "\u2009", "\u2019", "\u202f"};
  for (size_t i = 0; i < FLOE_COUNT(separators); i++) {
    if (!floe_bytes_starts_with(*rest, separators[i])) {
      continue;
    }
    while (take(rest, separators[i])) {
      if (copy_digits(rest, plain) != 3) {
        return false;
      }
    }
    break;
  }
  return true;
}

// Whether `text` is a number, if `mark` is the decimal mark.
static bool make_plain(floe_bytes text, floe_decimal_mark mark, plain_number *plain) {
  plain->size = 0;
  if (text.size >= sizeof plain->text) {
    return false;
  }
  copy_sign(&text, plain);
  bool has_leading_zero = floe_bytes_starts_with(text, "0");
  size_t digits = copy_digits(&text, plain);
  bool may_be_grouped = digits >= 1 && digits <= 3 && !has_leading_zero;
  if (may_be_grouped && text.size && !copy_groups(&text, mark, plain)) {
    return false;
  }
  if (take(&text, mark == FLOE_MARK_COMMA ? "," : ".")) {
    plain->text[plain->size++] = '.';
    digits += copy_digits(&text, plain);
  }
  if (take(&text, "e") || take(&text, "E")) {
    plain->text[plain->size++] = 'e';
    copy_sign(&text, plain);
    if (!copy_digits(&text, plain)) {
      return false;
    }
  }
  plain->text[plain->size] = '\0';
  return digits && !text.size;
}

floe_decimal_mark floe_number_mark(floe_bytes text) {
  plain_number plain;
  bool fits_point = make_plain(text, FLOE_MARK_POINT, &plain);
  if (fits_point == make_plain(text, FLOE_MARK_COMMA, &plain)) {
    return FLOE_MARK_UNKNOWN;
  }
  return fits_point ? FLOE_MARK_POINT : FLOE_MARK_COMMA;
}

bool floe_text_is_number(floe_bytes text) {
  plain_number plain;
  return make_plain(text, FLOE_MARK_POINT, &plain) || make_plain(text, FLOE_MARK_COMMA, &plain);
}

static bool spell_word(floe_bytes text, floe_dtype dtype, plain_number *plain) {
  static const struct {
    const char *word;
    const char *number;
    unsigned kinds;
  } words[] = {
      {"true", "1", ~0U},
      {"false", "0", ~0U},
      {"yes", "1", FLOE_KIND_BOOL},
      {"no", "0", FLOE_KIND_BOOL},
      {"nan", "nan", FLOE_KIND_FLOAT},
      {"inf", "inf", FLOE_KIND_FLOAT},
      {"-inf", "-inf", FLOE_KIND_FLOAT},
      {"infinity", "inf", FLOE_KIND_FLOAT},
      {"-infinity", "-inf", FLOE_KIND_FLOAT},
  };
  for (size_t i = 0; i < FLOE_COUNT(words); i++) {
    if (floe_text_is_word(text, words[i].word) && floe_dtype_is(dtype, words[i].kinds)) {
      plain->size = strlen(words[i].number);
      memcpy(plain->text, words[i].number, plain->size + 1);
      return true;
    }
  }
  return false;
}

static bool has_character(floe_bytes text, char character) {
  return memchr(text.data, character, text.size) != NULL;
}

static floe_status fail_for_mark(floe_bytes text, const char *problem) {
  return floe_advise(floe_fail(FLOE_INVALID, "'%.*s' %s", FLOE_SHOW(text), problem),
                     "say which mark comes before a fraction with {decimal}");
}

// Finds the one meaning that `text` has.
static floe_status interpret(floe_bytes text, floe_decimal_mark mark, floe_dtype dtype,
                             plain_number *plain) {
  bool is_settled = mark == FLOE_MARK_POINT || mark == FLOE_MARK_COMMA ||
                    (mark == FLOE_MARK_LIKELY_POINT && !has_character(text, ','));
  if ((is_settled && make_plain(text, mark, plain)) || spell_word(text, dtype, plain)) {
    return FLOE_OK;
  }
  FLOE_REQUIRE(floe_text_is_number(text), "'%.*s' is %s", FLOE_SHOW(text),
               dtype == FLOE_BOOL ? "neither true nor false" : "no number");
  floe_decimal_mark own = floe_number_mark(text);
  if (own == FLOE_MARK_UNKNOWN && (has_character(text, ',') || has_character(text, '.'))) {
    return fail_for_mark(text, "may be a fraction or a whole number with its thousands marked");
  }
  if (is_settled || (mark == FLOE_MARK_LIKELY_POINT && own == FLOE_MARK_COMMA)) {
    return fail_for_mark(text, own == FLOE_MARK_COMMA
                                   ? "has a decimal comma, where a point is expected"
                                   : "has a decimal point, where a comma is expected");
  }
  make_plain(text, own, plain);
  return FLOE_OK;
}

// False if the number is too large for the type.
static bool store_float(floe_bytes plain, floe_dtype dtype, void *element) {
  double wide;
  if (dtype == FLOE_FLOAT32) {
    return floe_decimal_parse_float(plain, element) && isfinite(*(float *)element);
  }
  if (!floe_decimal_parse(plain, &wide)) {
    return false;
  }
  floe_convert(dtype, element, FLOE_FLOAT64, &wide, 1);
  floe_convert(FLOE_FLOAT64, &wide, dtype, element, 1);
  return isfinite(wide);
}

// The number without its sign. False unless it is whole, and below 2^64.
static bool read_magnitude(const plain_number *plain, uint64_t *magnitude) {
  const char *digits = plain->text + (plain->text[0] == '-');
  if (strchr(digits, 'e')) {
    double number = 0;
    floe_decimal_parse(floe_bytes_of(digits), &number);
    *magnitude = (uint64_t)fmin(number, FIRST_ROUNDED_INTEGER);
    return number < FIRST_ROUNDED_INTEGER && number == floor(number);
  }
  char *end;
  errno = 0;
  *magnitude = strtoull(digits, &end, 10);
  const char *fraction = end + (*end == '.');
  return !errno && !fraction[strspn(fraction, "0")];
}

static bool store_integer(const plain_number *plain, floe_dtype dtype, void *element) {
  uint64_t magnitude;
  if (!read_magnitude(plain, &magnitude)) {
    return false;
  }
  bool is_negative = plain->text[0] == '-';
  bool is_signed = floe_dtype_is(floe_dtype_storage(dtype), FLOE_KIND_SIGNED);
  size_t bits = dtype == FLOE_BOOL ? 1 : 8 * floe_dtype_size(dtype) - is_signed;
  uint64_t highest = UINT64_MAX >> (64 - bits);
  uint64_t lowest_magnitude = is_signed ? highest + 1 : 0;
  uint64_t value = is_negative ? -magnitude : magnitude;
  floe_copy(element, &value, floe_dtype_size(dtype));
  return magnitude <= (is_negative ? lowest_magnitude : highest);
}

// C's parser takes these too.
static bool may_be_hexadecimal(floe_bytes text) {
  return text.size > 2 && ((text.data[1] | ' ') == 'x' || (text.data[2] | ' ') == 'x');
}

// Moves past the digits at `*next`, appends them to `number`, and counts them.
static size_t add_digits(const char **next, const char *end, uint32_t *number) {
  const char *start = *next;
  for (; *next < end && **next >= '0' && **next <= '9'; ++*next) {
    *number = *number * 10 + (uint32_t)(**next - '0');
  }
  return (size_t)(*next - start);
}

// A float holds seven digits and their power of ten exactly, so one division rounds correctly.
bool floe_number_read_short(floe_bytes text, floe_decimal_mark mark, float *number) {
  static const float powers[] = {1, 1e1F, 1e2F, 1e3F, 1e4F, 1e5F, 1e6F, 1e7F};
  static const float signs[] = {1, -1};
  if (!text.size || mark == FLOE_MARK_UNKNOWN) {
    return false;
  }
  bool is_negative = text.data[0] == '-';
  const char *end = text.data + text.size;
  const char *next = text.data + is_negative;
  uint32_t digits = 0;
  size_t whole_digits = add_digits(&next, end, &digits);
  next += next < end && *next == (mark == FLOE_MARK_COMMA ? ',' : '.');
  size_t fraction_digits = add_digits(&next, end, &digits);
  size_t count = whole_digits + fraction_digits;
  if (next != end || count == 0 || count >= FLOE_COUNT(powers)) {
    return false;
  }
  *number = (float)digits / powers[fraction_digits] * signs[is_negative];
  return true;
}

floe_status floe_number_read(floe_bytes text, floe_decimal_mark mark, floe_dtype dtype,
                             void *element) {
  text = floe_text_trim(text);
  bool is_float =
      dtype == FLOE_FLOAT32 || floe_dtype_is(dtype, FLOE_KIND_FLOAT | FLOE_KIND_COMPLEX);
  bool has_points = mark == FLOE_MARK_POINT || mark == FLOE_MARK_LIKELY_POINT;
  if (is_float && has_points && !may_be_hexadecimal(text) && store_float(text, dtype, element)) {
    return FLOE_OK;
  }
  plain_number plain;
  FLOE_TRY(interpret(text, mark, dtype, &plain));
  if (is_float) {
    bool is_word = strchr(plain.text, 'n') != NULL;
    FLOE_REQUIRE(store_float((floe_bytes){plain.text, plain.size}, dtype, element) || is_word,
                 "'%.*s' is too large for %s", FLOE_SHOW(text), floe_dtype_name(dtype));
  } else {
    FLOE_REQUIRE(store_integer(&plain, dtype, element), "'%.*s' is no exact %s", FLOE_SHOW(text),
                 floe_dtype_name(dtype));
  }
  return FLOE_OK;
}
