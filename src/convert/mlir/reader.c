#include "convert/mlir/reader.h"

#define NO_DIGIT 0x100

static size_t remaining(const floe_mlir_reader *reader) {
  return (size_t)(reader->text.end - reader->text.next);
}

bool floe_mlir_accept_token(floe_mlir_reader *reader, const char *token) {
  if (floe_mlir_peek(reader) != token[0]) {
    return false;
  }
  size_t size = strlen(token);
  const char *next = reader->text.next;
  if (size > remaining(reader) || memcmp(next, token, size) != 0 ||
      (size < remaining(reader) && floe_mlir_continues_word(token[size - 1]) &&
       floe_mlir_continues_word(next[size]))) {
    return false;
  }
  reader->text.next += size;
  return true;
}

// Takes what continues a word, and `also`.
static floe_bytes take_run(floe_mlir_reader *reader, char also) {
  const char *start = reader->text.next;
  const char *next = start;
  while (next < reader->text.end && (floe_mlir_continues_word(*next) || *next == also)) {
    next++;
  }
  reader->text.next = next;
  return (floe_bytes){start, (size_t)(next - start)};
}

floe_bytes floe_mlir_word(floe_mlir_reader *reader) {
  return floe_mlir_is_letter(floe_mlir_peek(reader)) ? take_run(reader, '_')
                                                     : (floe_bytes){reader->text.next, 0};
}

floe_status floe_mlir_expected(floe_mlir_reader *reader, const char *what) {
  int first = floe_mlir_peek(reader);
  floe_bytes found = {reader->text.next, 1};
  floe_status failure;
  if (first == FLOE_SCANNER_END) {
    failure = floe_fail(FLOE_INVALID, "expected %s, but the text ends", what);
  } else if (first < ' ' || first > '~') {
    failure = floe_fail(FLOE_INVALID, "expected %s, but found the byte 0x%02x", what, first);
  } else {
    reader->text.next++;
    found.size +=
        floe_mlir_continues_word(first) || strchr("%@#!-", first) ? take_run(reader, '_').size : 0;
    failure = floe_fail(FLOE_INVALID, "expected %s, but found '%.*s'", what, FLOE_SHOW(found));
  }
  return floe_scanner_locate(&reader->text, found.data, failure);
}

floe_status floe_mlir_expect(floe_mlir_reader *reader, const char *token) {
  if (floe_mlir_accept_token(reader, token)) {
    return FLOE_OK;
  }
  const char *quoted;
  FLOE_TRY(floe_arena_printf(&reader->scratch, &quoted, "'%s'", token));
  return floe_mlir_expected(reader, quoted);
}

static floe_status expect_character(floe_mlir_reader *reader, char character) {
  return floe_mlir_accept(reader, character) ? FLOE_OK
                                             : floe_mlir_expect(reader, (char[]){character, '\0'});
}

floe_status floe_mlir_open(floe_mlir_reader *reader, char bracket) {
  if (++reader->depth > FLOE_MAX_NESTING) {
    return floe_scanner_locate(
        &reader->text, floe_mlir_position(reader),
        floe_fail(FLOE_LIMIT, "brackets nest deeper than the limit of %d", FLOE_MAX_NESTING));
  }
  return expect_character(reader, bracket);
}

static bool is_closing(int character) {
  return character == ')' || character == ']' || character == '}' || character == '>';
}

bool floe_mlir_has_item(floe_mlir_reader *reader, size_t index) {
  return index ? floe_mlir_accept(reader, ',') : !is_closing(floe_mlir_peek(reader));
}

floe_status floe_mlir_close(floe_mlir_reader *reader, char bracket) {
  reader->depth--;
  return expect_character(reader, bracket);
}

// The quote that ends a string whose contents begin at `start`, or NULL.
static const char *find_closing_quote(const char *start, const char *end) {
  for (const char *quote = start; (quote = memchr(quote, '"', (size_t)(end - quote))); quote++) {
    const char *run = quote;
    while (run > start && run[-1] == '\\') {
      run--;
    }
    if ((quote - run) % 2 == 0) {
      return quote;
    }
  }
  return NULL;
}

// Passes over a string, or else one character. There must be one.
static void skip_one(floe_mlir_reader *reader) {
  if (*reader->text.next++ == '"') {
    const char *quote = find_closing_quote(reader->text.next, reader->text.end);
    reader->text.next = quote ? quote + 1 : reader->text.end;
  }
}

void floe_mlir_skip_to(floe_mlir_reader *reader, char opening, char closing) {
  bool matters[256] = {['"'] = true, ['/'] = true};
  matters[(unsigned char)opening] = matters[(unsigned char)closing] = true;
  for (size_t depth = 1;; skip_one(reader)) {
    const char *next = reader->text.next;
    while (next < reader->text.end && !matters[(unsigned char)*next]) {
      next++;
    }
    reader->text.next = next;
    int character = floe_mlir_peek(reader);
    depth += character == opening;
    depth -= character == closing;
    if (character == FLOE_SCANNER_END || depth == 0) {
      return;
    }
  }
}

void floe_mlir_skip_value(floe_mlir_reader *reader) {
  for (size_t depth = 0;; skip_one(reader)) {
    int character = floe_mlir_peek(reader);
    if (character == FLOE_SCANNER_END || (!depth && (character == ',' || is_closing(character)))) {
      return;
    }
    depth += character == '(' || character == '[' || character == '{' || character == '<';
    depth -= is_closing(character);
  }
}

static unsigned hex_value(char character) {
  unsigned digit = (unsigned char)character - '0';
  unsigned letter = ((unsigned char)character | 0x20) - 'a';
  return digit < 10 ? digit : letter < 6 ? letter + 10 : NO_DIGIT;
}

// The byte that two digits spell; NO_DIGIT or more if they are none.
static unsigned hex_pair(const char *digits) {
  return hex_value(digits[0]) << 4 | hex_value(digits[1]);
}

static floe_status unescape(floe_mlir_reader *reader, floe_bytes *string) {
  static const char meanings[256] = {['n'] = '\n', ['t'] = '\t', ['"'] = '"', ['\\'] = '\\'};
  char *start;
  FLOE_TRY(FLOE_RESERVE(&reader->scratch, start, string->size));
  char *target = start;
  // Two characters follow every backslash, if only because of the closing quote.
  for (const char *next = string->data; next < string->data + string->size; next++) {
    if (*next != '\\') {
      *target++ = *next;
    } else if (meanings[(unsigned char)next[1]]) {
      *target++ = meanings[(unsigned char)*++next];
    } else {
      FLOE_MLIR_REQUIRE(reader, next, hex_pair(next + 1) < NO_DIGIT, "invalid escape");
      *target++ = (char)hex_pair(next + 1);
      next += 2;
    }
  }
  *string = (floe_bytes){start, (size_t)(target - start)};
  return FLOE_OK;
}

static floe_status take_quoted(floe_mlir_reader *reader, floe_bytes *contents) {
  if (!floe_mlir_accept(reader, '"')) {
    return floe_mlir_expected(reader, "a quoted string");
  }
  const char *start = reader->text.next;
  const char *quote = find_closing_quote(start, reader->text.end);
  FLOE_MLIR_REQUIRE(reader, start - 1, quote && !memchr(start, '\n', (size_t)(quote - start)),
                    "a string does not end on its line");
  *contents = (floe_bytes){start, (size_t)(quote - start)};
  reader->text.next = quote + 1;
  return FLOE_OK;
}

floe_status floe_mlir_read_string(floe_mlir_reader *reader, floe_bytes *string) {
  FLOE_TRY(take_quoted(reader, string));
  return memchr(string->data, '\\', string->size) ? unescape(reader, string) : FLOE_OK;
}

floe_status floe_mlir_read_name(floe_mlir_reader *reader, const char **name) {
  const char *place = floe_mlir_position(reader);
  floe_bytes string;
  FLOE_TRY(floe_mlir_read_string(reader, &string));
  FLOE_MLIR_TRY(reader, place, floe_import_name(&reader->importer, string, name));
  return FLOE_OK;
}

floe_status floe_mlir_read_key(floe_mlir_reader *reader, const char **key) {
  if (floe_mlir_peek(reader) == '"') {
    return floe_mlir_read_name(reader, key);
  }
  floe_bytes word = floe_mlir_word(reader);
  return word.size ? floe_arena_text(reader->arena, word, key)
                   : floe_mlir_expected(reader, "a name");
}

floe_status floe_mlir_read_hex(floe_mlir_reader *reader, floe_bytes *digits) {
  const char *place = floe_mlir_position(reader);
  FLOE_TRY(take_quoted(reader, digits));
  FLOE_MLIR_REQUIRE(reader, place, floe_bytes_starts_with(*digits, "0x") && digits->size % 2 == 0,
                    "expected \"0x\" and two hexadecimal digits for each byte");
  *digits = floe_bytes_skip(*digits, 2);
  return FLOE_OK;
}

floe_status floe_mlir_decode_hex(floe_mlir_reader *reader, floe_bytes digits, void *target) {
  // Checking and decoding are loops of their own without branches, so that both are vectorized.
  const uint8_t *restrict source = (const uint8_t *)digits.data;
  uint8_t *restrict bytes = target;
  uint8_t is_bad = 0;
  for (size_t i = 0; i < digits.size; i++) {
    is_bad |= ((uint8_t)(source[i] - '0') > 9) & ((uint8_t)((source[i] | 0x20) - 'a') > 5);
  }
  for (size_t i = 0; is_bad && i < digits.size; i++) {
    FLOE_MLIR_REQUIRE(reader, digits.data + i, hex_value(digits.data[i]) < NO_DIGIT,
                      "expected a hexadecimal digit");
  }
  for (size_t i = 0; i < digits.size / 2; i++) {
    uint8_t high = (source[2 * i] & 15) + 9 * (source[2 * i] >> 6);
    uint8_t low = (source[2 * i + 1] & 15) + 9 * (source[2 * i + 1] >> 6);
    bytes[i] = (uint8_t)(high << 4 | low);
  }
  return FLOE_OK;
}

floe_status floe_mlir_read_bytes(floe_mlir_reader *reader, floe_bytes *bytes) {
  floe_bytes digits;
  char *data;
  FLOE_TRY(floe_mlir_read_hex(reader, &digits));
  FLOE_TRY(FLOE_NEW(reader->arena, data, digits.size / 2));
  *bytes = (floe_bytes){data, digits.size / 2};
  return floe_mlir_decode_hex(reader, digits, data);
}

floe_status floe_mlir_read_value_name(floe_mlir_reader *reader, floe_bytes *name) {
  if (!floe_mlir_accept(reader, '%')) {
    return floe_mlir_expected(reader, "a value such as %x");
  }
  *name = take_run(reader, '-');
  FLOE_MLIR_REQUIRE(reader, name->data, name->size, "expected a name after '%%'");
  return FLOE_OK;
}

floe_status floe_mlir_unescape_name(floe_mlir_reader *reader, floe_bytes spelt, const char **name) {
  char *target;
  FLOE_TRY(FLOE_NEW(reader->arena, target, spelt.size + 1));
  *name = target;
  for (size_t i = 0; i < spelt.size; i++) {
    unsigned byte = spelt.data[i] == '$' && i + 2 < spelt.size ? hex_pair(spelt.data + i + 1) : 0;
    if (byte && byte < NO_DIGIT) {
      *target++ = (char)byte;
      i += 2;
    } else {
      *target++ = (char)(spelt.data[i] == '.' ? '/' : spelt.data[i]);
    }
  }
  return FLOE_OK;
}

floe_status floe_mlir_read_integer(floe_mlir_reader *reader, int64_t lowest, int64_t highest,
                                   int64_t *integer) {
  const char *place = floe_mlir_position(reader);
  int sign = floe_mlir_accept(reader, '-') ? -1 : 1;
  if (!floe_mlir_is_digit(floe_mlir_peek(reader))) {
    return floe_mlir_expected(reader, "an integer");
  }
  bool overflows = false;
  *integer = 0;
  while (remaining(reader) && floe_mlir_is_digit(*reader->text.next)) {
    overflows |= __builtin_mul_overflow(*integer, 10, integer);
    overflows |= __builtin_add_overflow(*integer, sign * (*reader->text.next++ - '0'), integer);
  }
  FLOE_MLIR_REQUIRE(reader, place, !overflows && *integer >= lowest && *integer <= highest,
                    "expected an integer from %" PRId64 " to %" PRId64, lowest, highest);
  return FLOE_OK;
}
