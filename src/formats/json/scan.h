// The steps that all readers of JSON share. They are inline, since a tensor takes them once for
// each element.

#pragma once

#include "base/buffer.h"
#include "floe/json.h"

#define FLOE_JSON_END (-1)

// Keeps `error` unless there is an earlier one, and ends the reading. Returns false.
bool floe_json_fail(floe_json_reader *reader, floe_status error);

// Fails with "`wanted` is needed", and says where and what stands there instead.
bool floe_json_expected(floe_json_reader *reader, const char *wanted);

// Passes over white space. Returns the byte that follows, or FLOE_JSON_END.
static inline int floe_json_look(floe_json_reader *reader) {
  for (; reader->next < reader->end; reader->next++) {
    uint8_t byte = (uint8_t)*reader->next;
    if (byte > ' ' || (byte != ' ' && byte != '\n' && byte != '\r' && byte != '\t')) {
      return byte;
    }
  }
  return FLOE_JSON_END;
}

// Passes over `word` if it comes next.
static inline bool floe_json_accept(floe_json_reader *reader, const char *word) {
  floe_bytes rest = {reader->next, (size_t)(reader->end - reader->next)};
  if (!floe_bytes_starts_with(rest, word)) {
    return false;
  }
  reader->next += strlen(word);
  return true;
}

// Passes over the comma before the next item, or else over `closer`, and then returns false.
static inline bool floe_json_advance(floe_json_reader *reader, char closer) {
  int next = floe_json_look(reader);
  bool is_first = reader->is_at_first_item;
  reader->is_at_first_item = false;
  if (next == closer) {
    reader->next++;
    reader->depth--;
    return false;
  }
  if (is_first) {
    return !reader->error;
  }
  if (next != ',') {
    return floe_json_expected(reader, closer == ']' ? "',' or ']'" : "',' or '}'");
  }
  reader->next++;
  return true;
}

// A number as it is written. If `is_short`, its size is `digits` times 10 to the `exponent`.
typedef struct floe_numeral {
  floe_bytes text;
  uint64_t digits;
  int64_t exponent;
  bool is_negative;
  bool is_short;   // It has at most 19 digits, and is no NaN or Infinity.
  bool is_integer; // It has no fraction and no exponent.
} floe_numeral;

// Reads a number if one comes next, and otherwise reads nothing and keeps no error.
bool floe_json_take_numeral(floe_json_reader *reader, floe_numeral *numeral);

// Reads a float32, as floe_json_read_element does.
bool floe_json_read_float(floe_json_reader *reader, float *number);

// Reads an element of any type of number, or a bool.
bool floe_json_read_number(floe_json_reader *reader, floe_dtype dtype, void *element);

// Reads a string or {"b64": "..."}. The bytes are valid until the next read.
bool floe_json_read_bytes(floe_json_reader *reader, floe_bytes *bytes);
