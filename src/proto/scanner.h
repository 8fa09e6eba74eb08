// The tokens of protobuf's text form. Each function first passes over spaces and comments.

#pragma once

#include "base/buffer.h"

typedef struct floe_scanner {
  const char *start;
  const char *next;
  const char *end;
} floe_scanner;

#define FLOE_SCANNER_END (-1)

// `text` without the mark that some editors put at the start of a UTF-8 file.
floe_bytes floe_skip_byte_order_mark(floe_bytes text);

// Starts after any byte order mark.
floe_scanner floe_scanner_over(floe_bytes text);

// As isspace, in any locale.
static inline bool floe_is_space(char character) {
  return character == ' ' || (character >= '\t' && character <= '\r');
}

// The next character, without taking it, or FLOE_SCANNER_END.
static inline int floe_scanner_peek(floe_scanner *scanner) {
  const char *next = scanner->next;
  for (; next < scanner->end; next++) {
    if (*next == '#') {
      next = memchr(next, '\n', (size_t)(scanner->end - next)) ?: scanner->end - 1;
    } else if (!floe_is_space(*next)) {
      scanner->next = next;
      return (unsigned char)*next;
    }
  }
  scanner->next = next;
  return FLOE_SCANNER_END;
}

// Takes the character if it is next.
static inline bool floe_scanner_accept(floe_scanner *scanner, char character) {
  bool is_next = floe_scanner_peek(scanner) == character;
  scanner->next += is_next;
  return is_next;
}

static inline bool floe_scanner_at_string(floe_scanner *scanner) {
  int next = floe_scanner_peek(scanner);
  return next == '"' || next == '\'';
}

// Takes a name, or a number without its sign. Empty if neither is next.
floe_bytes floe_scanner_word(floe_scanner *scanner);

// Reads a word as a decimal, hexadecimal or octal number. False if it is none, or too large.
bool floe_scanner_integer(floe_bytes word, uint64_t *value);

// Takes quoted strings, as many as follow each other, and appends the bytes that they spell.
FLOE_MUST_USE floe_status floe_scanner_string(floe_scanner *scanner, floe_buffer *bytes);

// "line L, column C: expected `what`, but found …", of the text at `place`.
FLOE_FAILURE floe_status floe_scanner_expected(const floe_scanner *scanner, const char *place,
                                               const char *what);

// Takes over `failure`, and says in front of it where `place` is.
FLOE_FAILURE floe_status floe_scanner_locate(const floe_scanner *scanner, const char *place,
                                             floe_status failure);
