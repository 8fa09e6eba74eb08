// The tokens of MLIR's syntax. Each function first passes over spaces and comments, and each error
// says where it is.

#pragma once

#include "convert/graph_def/importer.h"
#include "proto/scanner.h"

typedef struct floe_mlir_reader {
  floe_scanner text;
  floe_importer importer;
  floe_arena *arena;  // The module's.
  floe_arena scratch; // Rewound after each node.
  int depth;          // Of brackets.
} floe_mlir_reader;

// The next character, without taking it, or FLOE_SCANNER_END.
static inline int floe_mlir_peek(floe_mlir_reader *reader) {
  const char *next = reader->text.next;
  const char *end = reader->text.end;
  for (; next < end; next++) {
    if (*next == '/' && end - next > 1 && next[1] == '/') {
      next = memchr(next, '\n', (size_t)(end - next)) ?: end - 1;
    } else if (!floe_is_space(*next)) {
      break;
    }
  }
  reader->text.next = next;
  return next < end ? (unsigned char)*next : FLOE_SCANNER_END;
}

// Where the next token starts.
static inline const char *floe_mlir_position(floe_mlir_reader *reader) {
  floe_mlir_peek(reader);
  return reader->text.next;
}

// Takes the character if it is next.
static inline bool floe_mlir_accept(floe_mlir_reader *reader, char character) {
  bool is_next = floe_mlir_peek(reader) == character;
  reader->text.next += is_next;
  return is_next;
}

static inline bool floe_mlir_is_letter(int character) {
  return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
         character == '_';
}

static inline bool floe_mlir_is_digit(int character) {
  return character >= '0' && character <= '9';
}

// Whether the character may follow the first of a bare word.
static inline bool floe_mlir_continues_word(int character) {
  return floe_mlir_is_letter(character) || floe_mlir_is_digit(character) || character == '.' ||
         character == '$';
}

// Takes `token` if it is next, and is not only the start of a longer word.
bool floe_mlir_accept_token(floe_mlir_reader *reader, const char *token);

// Takes a bare word. Empty if none is next.
floe_bytes floe_mlir_word(floe_mlir_reader *reader);

// "expected `what`, but found …", of the next token.
FLOE_FAILURE floe_status floe_mlir_expected(floe_mlir_reader *reader, const char *what);

FLOE_MUST_USE floe_status floe_mlir_expect(floe_mlir_reader *reader, const char *token);

// Puts the line and the column of `place` in front of an error.
#define FLOE_MLIR_TRY(reader, place, expression)                                                   \
  do {                                                                                             \
    floe_status located_ = (expression);                                                           \
    if (__builtin_expect(located_ != FLOE_OK, 0)) {                                                \
      return floe_scanner_locate(&(reader)->text, place, located_);                                \
    }                                                                                              \
  } while (0)

// FLOE_REQUIRE, of the text at `place`.
#define FLOE_MLIR_REQUIRE(reader, place, condition, ...)                                           \
  FLOE_MLIR_TRY(reader, place, (condition) ? FLOE_OK : floe_fail(FLOE_INVALID, __VA_ARGS__))

// A list in brackets, which count against FLOE_MAX_NESTING:
//
//   FLOE_TRY(floe_mlir_open(reader, '['));
//   for (size_t i = 0; floe_mlir_has_item(reader, i); i++) { ... }
//   FLOE_TRY(floe_mlir_close(reader, ']'));
FLOE_MUST_USE floe_status floe_mlir_open(floe_mlir_reader *reader, char bracket);
bool floe_mlir_has_item(floe_mlir_reader *reader, size_t index);
FLOE_MUST_USE floe_status floe_mlir_close(floe_mlir_reader *reader, char bracket);

// Passes over all up to the `closing` bracket that matches one already taken, or to the end. Checks
// nothing.
void floe_mlir_skip_to(floe_mlir_reader *reader, char opening, char closing);

// Passes over an attribute's value, unchecked.
void floe_mlir_skip_value(floe_mlir_reader *reader);

// Takes a quoted string. The bytes lie in the text or in the scratch arena.
FLOE_MUST_USE floe_status floe_mlir_read_string(floe_mlir_reader *reader, floe_bytes *string);

// Takes a quoted string without a NUL, into the module.
FLOE_MUST_USE floe_status floe_mlir_read_name(floe_mlir_reader *reader, const char **name);

// Takes a bare word or a quoted string without a NUL, into the module.
FLOE_MUST_USE floe_status floe_mlir_read_key(floe_mlir_reader *reader, const char **key);

// Takes a string "0x…", and gives its digits, which are even in number and not yet checked.
FLOE_MUST_USE floe_status floe_mlir_read_hex(floe_mlir_reader *reader, floe_bytes *digits);
FLOE_MUST_USE floe_status floe_mlir_decode_hex(floe_mlir_reader *reader, floe_bytes digits,
                                               void *target);

// Takes a string "0x…", and decodes it into the module.
FLOE_MUST_USE floe_status floe_mlir_read_bytes(floe_mlir_reader *reader, floe_bytes *bytes);

// Takes "%name", and gives the name.
FLOE_MUST_USE floe_status floe_mlir_read_value_name(floe_mlir_reader *reader, floe_bytes *name);

// Reads a name as floe_mlir_print_value_name spells it, into the module.
FLOE_MUST_USE floe_status floe_mlir_unescape_name(floe_mlir_reader *reader, floe_bytes spelt,
                                                  const char **name);

// Takes a decimal integer in [lowest, highest]. It ends at the 'x' of a shape.
FLOE_MUST_USE floe_status floe_mlir_read_integer(floe_mlir_reader *reader, int64_t lowest,
                                                 int64_t highest, int64_t *integer);
