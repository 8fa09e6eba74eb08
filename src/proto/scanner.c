#include "proto/scanner.h"

#include <utf8proc.h>

floe_bytes floe_skip_byte_order_mark(floe_bytes text) {
  const char *mark = "\xef\xbb\xbf";
  return floe_bytes_starts_with(text, mark) ? floe_bytes_skip(text, strlen(mark)) : text;
}

floe_scanner floe_scanner_over(floe_bytes text) {
  text = floe_skip_byte_order_mark(text);
  const char *start = text.data ? text.data : "";
  return (floe_scanner){start, start, start + text.size};
}

// The value of a digit or a letter in base 36, else 36.
static unsigned digit_value(char character) {
  unsigned digit = (unsigned char)character - '0';
  unsigned letter = ((unsigned char)character | 0x20) - 'a';
  return digit < 10 ? digit : letter < 26 ? letter + 10 : 36;
}

floe_bytes floe_scanner_word(floe_scanner *scanner) {
  int first = floe_scanner_peek(scanner);
  bool is_number = first == '.' || (first >= '0' && first <= '9');
  const char *start = scanner->next;
  const char *next = start;
  while (next < scanner->end &&
         (digit_value(*next) < 36 || *next == '_' || *next == '.' ||
          (is_number && (*next == '-' || *next == '+') && (next[-1] | 0x20) == 'e'))) {
    next++;
  }
  scanner->next = next;
  return (floe_bytes){start, (size_t)(next - start)};
}

bool floe_scanner_integer(floe_bytes word, uint64_t *value) {
  unsigned base = word.size > 1 && word.data[0] == '0' ? 8 : 10;
  if (base == 8 && (word.data[1] | 0x20) == 'x') {
    base = 16;
    word = floe_bytes_skip(word, 2);
  }
  *value = 0;
  for (size_t i = 0; i < word.size; i++) {
    unsigned digit = digit_value(word.data[i]);
    if (digit >= base || __builtin_mul_overflow(*value, base, value) ||
        __builtin_add_overflow(*value, digit, value)) {
      return false;
    }
  }
  return word.size > 0;
}

// Takes up to `most` digits, and returns how many there were.
static int take_digits(floe_scanner *scanner, unsigned base, int most, uint32_t *value) {
  int count = 0;
  *value = 0;
  for (; count < most && scanner->next < scanner->end && digit_value(*scanner->next) < base;
       count++) {
    *value = *value * base + digit_value(*scanner->next++);
  }
  return count;
}

// Takes the digits of \u or \U, and those of the second half of a surrogate pair.
static char *take_code_point(floe_scanner *scanner, int digits, char *target) {
  uint32_t point;
  if (take_digits(scanner, 16, digits, &point) != digits || point > 0x10ffff) {
    return NULL;
  }
  floe_scanner ahead = *scanner;
  if (point >> 10 == 0xd800 >> 10 && ahead.end - ahead.next > 2 && !memcmp(ahead.next, "\\u", 2)) {
    uint32_t low;
    ahead.next += 2;
    if (take_digits(&ahead, 16, 4, &low) == 4 && low >> 10 == 0xdc00 >> 10) {
      point = 0x10000 + ((point & 0x3ff) << 10) + (low & 0x3ff);
      *scanner = ahead;
    }
  }
  return target + utf8proc_encode_char((int32_t)point, (uint8_t *)target);
}

// Takes what follows a backslash, and writes at most four bytes. Returns their end, or NULL.
static char *take_escape(floe_scanner *scanner, char *target) {
  static const char meanings[256] = {
      ['a'] = '\a', ['b'] = '\b',  ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t',
      ['v'] = '\v', ['\\'] = '\\', ['?'] = '?',  ['\''] = '\'', ['"'] = '"'};
  uint32_t value;
  if (!take_digits(scanner, 8, 3, &value)) {
    unsigned char letter = scanner->next < scanner->end ? (unsigned char)*scanner->next++ : 0;
    if ((letter | 0x20) == 'u') {
      return take_code_point(scanner, letter == 'u' ? 4 : 8, target);
    }
    value = (uint32_t)meanings[letter];
    if ((letter | 0x20) == 'x' ? !take_digits(scanner, 16, 2, &value) : !value) {
      return NULL;
    }
  }
  *target = (char)value;
  return target + 1;
}

// Weights are plain characters and three-digit octal escapes in a random order, which no branch
// predicts. This takes either without one, up to `stop` or to anything else.
static char *take_common(floe_scanner *scanner, const char *stop, char quote, char *target) {
  const char *next = scanner->next;
  while (stop - next >= 4) {
    uint32_t four;
    memcpy(&four, next, 4);
    uint32_t is_octal = (four & 0xf8f8f8ff) == 0x3030305c;
    uint32_t octal = (four >> 2 & 0xc0) | (four >> 13 & 0x38) | (four >> 24 & 7);
    char first = (char)four;
    if (((first == '\\') & !is_octal) | (first == quote) | (first == '\n')) {
      break;
    }
    *target++ = (char)(four ^ ((four ^ octal) & -is_octal));
    next += 1 + 3 * is_octal;
  }
  scanner->next = next;
  return target;
}

static floe_status take_quoted(floe_scanner *scanner, floe_buffer *bytes) {
  enum {
    STRETCH = 4096
  };
  const char *opening = scanner->next++;
  while (scanner->next < scanner->end && *scanner->next != '\n') {
    if (*scanner->next == *opening) {
      scanner->next++;
      return FLOE_OK;
    }
    // A character or an escape never gives more bytes than it takes in the text, so the room is
    // that
    // of the text, and a little for a last escape that reaches past `stop`.
    const char *stop = scanner->next + FLOE_MIN(scanner->end - scanner->next, STRETCH);
    char *target = floe_buffer_extend(bytes, STRETCH + 4);
    if (!target) {
      return floe_no_memory();
    }
    target = take_common(scanner, stop, *opening, target);
    const char *place = scanner->next;
    if (place < stop && *place != *opening && *place != '\n') {
      *target = *scanner->next++;
      target = *place == '\\' ? take_escape(scanner, target) : target + 1;
    }
    if (!target) {
      return floe_scanner_locate(scanner, place, floe_fail(FLOE_INVALID, "invalid escape"));
    }
    bytes->size = (size_t)(target - bytes->data);
  }
  return floe_scanner_locate(scanner, opening,
                             floe_fail(FLOE_INVALID, "a string does not end on its line"));
}

floe_status floe_scanner_string(floe_scanner *scanner, floe_buffer *bytes) {
  if (!floe_scanner_at_string(scanner)) {
    return floe_scanner_expected(scanner, scanner->next, "a quoted string");
  }
  do {
    FLOE_TRY(take_quoted(scanner, bytes));
  } while (floe_scanner_at_string(scanner));
  return FLOE_OK;
}

floe_status floe_scanner_expected(const floe_scanner *scanner, const char *place,
                                  const char *what) {
  floe_scanner there = {scanner->start, place, scanner->end};
  if (place == scanner->end) {
    return floe_scanner_locate(scanner, place,
                               floe_fail(FLOE_INVALID, "expected %s, but the text ends", what));
  }
  there.next += *place == '-';
  floe_scanner_word(&there);
  floe_bytes found = {place, FLOE_MAX((size_t)(there.next - place), 1)};
  floe_status failure =
      *place >= ' ' && *place <= '~'
          ? floe_fail(FLOE_INVALID, "expected %s, but found '%.*s'", what, FLOE_SHOW(found))
          : floe_fail(FLOE_INVALID, "expected %s, but found the byte 0x%02x", what, *place & 0xff);
  return floe_scanner_locate(scanner, place, failure);
}

floe_status floe_scanner_locate(const floe_scanner *scanner, const char *place,
                                floe_status failure) {
  size_t line = 1;
  size_t column = 1;
  for (const char *next = scanner->start; next < place; next++) {
    line += *next == '\n';
    column = *next == '\n' ? 1 : column + ((*next & 0xc0) != 0x80);
  }
  return floe_annotate(failure, "line %zu, column %zu", line, column);
}
