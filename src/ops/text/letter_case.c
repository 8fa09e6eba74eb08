#include "ops/text/letter_case.h"

#include <utf8proc.h>

#include "ops/text/encoding.h"

enum {
  DOTTED_CAPITAL_I = 0x130,
  COMBINING_DOT_ABOVE = 0x307,
  CAPITAL_SIGMA = 0x3a3,
  FINAL_SIGMA = 0x3c2,
};

// Moves the 26 letters that start at `from` to those that start at `to`.
static void shift_letters(floe_bytes text, char from, char to, floe_buffer *result) {
  char *target = floe_buffer_extend(result, text.size);
  for (size_t i = 0; target && i < text.size; i++) {
    bool is_letter = (uint8_t)(text.data[i] - from) < 26;
    target[i] = (char)(is_letter ? text.data[i] - from + to : text.data[i]);
  }
}

void floe_lower_ascii(floe_bytes text, floe_buffer *result) {
  shift_letters(text, 'A', 'a', result);
}

void floe_upper_ascii(floe_bytes text, floe_buffer *result) {
  shift_letters(text, 'a', 'A', result);
}

static bool is_ascii(floe_bytes text) {
  uint8_t bits = 0;
  for (size_t i = 0; i < text.size; i++) {
    bits |= (uint8_t)text.data[i];
  }
  return bits < 0x80;
}

static int32_t take_character(floe_bytes *rest) {
  int32_t point = floe_take_utf8(rest);
  return point == FLOE_MALFORMED ? FLOE_REPLACEMENT_CHARACTER : point;
}

// Unicode's property Case_Ignorable: marks, modifiers, and punctuation that occurs within words.
static bool is_case_ignorable(int32_t point) {
  static const int32_t punctuation[] = {'\'',   '.',    ':',    0xb7,   0x387,  0x55f,
                                        0x5f4,  0x2018, 0x2019, 0x2024, 0x2027, 0xfe13,
                                        0xfe52, 0xfe55, 0xff07, 0xff0e, 0xff1a};
  for (size_t i = 0; i < FLOE_COUNT(punctuation); i++) {
    if (point == punctuation[i]) {
      return true;
    }
  }
  utf8proc_category_t category = utf8proc_category(point);
  return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_ME ||
         category == UTF8PROC_CATEGORY_CF || category == UTF8PROC_CATEGORY_LM ||
         category == UTF8PROC_CATEGORY_SK;
}

// Unicode's property Cased, for a character that is not case-ignorable. Beside letters, it takes in
// the ordinal indicators, Roman numerals, and letters in circles and squares.
static bool is_cased(int32_t point) {
  static const int32_t others[][2] = {{0xaa, 0xaa},      {0xba, 0xba},       {0x2160, 0x217f},
                                      {0x24b6, 0x24e9},  {0x1f130, 0x1f149}, {0x1f150, 0x1f169},
                                      {0x1f170, 0x1f189}};
  for (size_t i = 0; i < FLOE_COUNT(others); i++) {
    if (point >= others[i][0] && point <= others[i][1]) {
      return true;
    }
  }
  utf8proc_category_t category = utf8proc_category(point);
  return category == UTF8PROC_CATEGORY_LU || category == UTF8PROC_CATEGORY_LL ||
         category == UTF8PROC_CATEGORY_LT;
}

// These two look past what is case-ignorable.
static bool starts_with_cased(floe_bytes text) {
  while (text.size) {
    int32_t point = take_character(&text);
    if (!is_case_ignorable(point)) {
      return is_cased(point);
    }
  }
  return false;
}

// `otherwise` is the answer if there is nothing else.
static bool ends_with_cased(floe_bytes text, bool otherwise) {
  bool answer = otherwise;
  while (text.size) {
    int32_t point = take_character(&text);
    if (!is_case_ignorable(point)) {
      answer = is_cased(point);
    }
  }
  return answer;
}

void floe_lower_utf8(floe_bytes text, floe_buffer *result) {
  if (is_ascii(text)) {
    floe_lower_ascii(text, result);
    return;
  }
  const char *after_sigma = text.data; // Where the latest sigma ends, or else the text's start.
  for (floe_bytes rest = text; rest.size;) {
    floe_bytes before = {after_sigma, (size_t)(rest.data - after_sigma)};
    int32_t point = take_character(&rest);
    if (point == CAPITAL_SIGMA) {
      bool follows_sigma = after_sigma != text.data;
      bool ends_word = ends_with_cased(before, follows_sigma) && !starts_with_cased(rest);
      point = ends_word ? FINAL_SIGMA : point;
      after_sigma = rest.data;
    }
    floe_put_utf8(utf8proc_tolower(point), result);
    if (point == DOTTED_CAPITAL_I) {
      floe_put_utf8(COMBINING_DOT_ABOVE, result);
    }
  }
}

// Where one letter's capital is several letters, they are the capitals of its folded form.
static void put_capital(int32_t point, floe_buffer *result) {
  int32_t folded[4];
  utf8proc_ssize_t count = utf8proc_decompose_char(point, folded, 4, UTF8PROC_CASEFOLD, NULL);
  if (count < 2 || count > 4 || utf8proc_category(point) == UTF8PROC_CATEGORY_LU) {
    count = 1;
    folded[0] = point;
  }
  for (utf8proc_ssize_t i = 0; i < count; i++) {
    floe_put_utf8(utf8proc_toupper(folded[i]), result);
  }
}

void floe_upper_utf8(floe_bytes text, floe_buffer *result) {
  if (is_ascii(text)) {
    floe_upper_ascii(text, result);
    return;
  }
  while (text.size) {
    put_capital(take_character(&text), result);
  }
}
