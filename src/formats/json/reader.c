// JSON's structure and its strings.

#include <utf8proc.h>

#include "base/base64.h"
#include "base/limits.h"
#include "formats/json/scan.h"

// Bytes of the text that an error quotes.
#define QUOTED_SIZE 20

floe_json_reader floe_json_read(floe_bytes text) {
  const char *start = text.size ? text.data : "";
  floe_json_reader reader = {.start = start, .next = start, .end = start + text.size};
  floe_json_accept(&reader, "\xef\xbb\xbf");
  return reader;
}

floe_status floe_json_finish(floe_json_reader *reader) {
  floe_status error = reader->error;
  reader->error = FLOE_OK;
  floe_buffer_free(&reader->unescaped);
  return error;
}

bool floe_json_fail(floe_json_reader *reader, floe_status error) {
  if (reader->error) {
    floe_status_free(error);
  } else {
    reader->error = error;
  }
  reader->next = reader->end;
  return false;
}

bool floe_json_expected(floe_json_reader *reader, const char *wanted) {
  if (reader->error) {
    return false;
  }
  if (floe_json_look(reader) == FLOE_JSON_END) {
    return floe_json_fail(reader,
                          floe_fail(FLOE_INVALID, "%s is needed, but the text ends", wanted));
  }
  int shown = (int)FLOE_MIN(reader->end - reader->next, QUOTED_SIZE);
  return floe_json_fail(reader,
                        floe_fail(FLOE_INVALID, "%s is needed at offset %td, not '%.*s'", wanted,
                                  reader->next - reader->start, shown, reader->next));
}

floe_json_kind floe_json_peek(floe_json_reader *reader) {
  int next = floe_json_look(reader);
  switch (next) {
  case '[':
    return FLOE_JSON_LIST;
  case '{':
    return FLOE_JSON_OBJECT;
  case '"':
    return FLOE_JSON_STRING;
  case 't':
  case 'f':
    return FLOE_JSON_BOOL;
  case 'n':
    return FLOE_JSON_NULL;
  case '-':
  case 'N':
  case 'I':
    return FLOE_JSON_NUMBER;
  default:
    return next >= '0' && next <= '9' ? FLOE_JSON_NUMBER : FLOE_JSON_NOTHING;
  }
}

bool floe_json_expect_end(floe_json_reader *reader) {
  if (floe_json_look(reader) != FLOE_JSON_END) {
    return floe_json_expected(reader, "the end of the text");
  }
  return !reader->error;
}

bool floe_json_enter(floe_json_reader *reader, floe_json_kind kind) {
  if (floe_json_look(reader) != (kind == FLOE_JSON_LIST ? '[' : '{')) {
    return floe_json_expected(reader, kind == FLOE_JSON_LIST ? "a list" : "an object");
  }
  if (reader->depth == FLOE_MAX_NESTING) {
    return floe_json_fail(reader, floe_fail(FLOE_LIMIT, "brackets are nested past the limit of %d",
                                            FLOE_MAX_NESTING));
  }
  reader->next++;
  reader->depth++;
  reader->is_at_first_item = true;
  return true;
}

bool floe_json_next_item(floe_json_reader *reader) {
  return floe_json_advance(reader, ']');
}

bool floe_json_next_member(floe_json_reader *reader, floe_bytes *key) {
  if (!floe_json_advance(reader, '}') || !floe_json_read_string(reader, key)) {
    return false;
  }
  floe_json_look(reader);
  return floe_json_accept(reader, ":") || floe_json_expected(reader, "':'");
}

// Passes over bytes that stand for themselves in a string, and returns them.
static floe_bytes take_plain_text(floe_json_reader *reader) {
  const char *start = reader->next;
  const char *next = start;
  while (next < reader->end && *next != '"' && *next != '\\' && (uint8_t)*next >= ' ') {
    next++;
  }
  reader->next = next;
  return (floe_bytes){start, (size_t)(next - start)};
}

// Takes "\uXXXX", or returns -1.
static int32_t take_code_unit(floe_json_reader *reader) {
  if (reader->end - reader->next < 6 || !floe_json_accept(reader, "\\u")) {
    return -1;
  }
  int32_t unit = 0;
  for (int i = 0; i < 4; i++) {
    char digit = *reader->next++;
    int letter = digit | 0x20;
    if (digit >= '0' && digit <= '9') {
      unit = unit * 16 + (digit - '0');
    } else if (letter >= 'a' && letter <= 'f') {
      unit = unit * 16 + (letter - 'a' + 10);
    } else {
      return -1;
    }
  }
  return unit;
}

// Takes one code unit of UTF-16, or a pair of surrogates. Returns -1 if there is neither.
static int32_t take_code_point(floe_json_reader *reader) {
  int32_t high = take_code_unit(reader);
  if (high < 0xd800 || high >= 0xe000) {
    return high;
  }
  int32_t low = take_code_unit(reader);
  bool is_pair = high < 0xdc00 && low >= 0xdc00 && low < 0xe000;
  return is_pair ? 0x10000 + (high - 0xd800) * 0x400 + (low - 0xdc00) : -1;
}

static bool read_escape(floe_json_reader *reader) {
  static const char letters[] = "\"\\/bfnrt";
  static const char meanings[] = "\"\\/\b\f\n\r\t";
  const char *start = reader->next;
  const char *letter =
      reader->end - start > 1 ? memchr(letters, start[1], sizeof letters - 1) : NULL;
  if (letter) {
    floe_buffer_append_char(&reader->unescaped, meanings[letter - letters]);
    reader->next += 2;
    return true;
  }
  int32_t code = take_code_point(reader);
  if (code < 0) {
    reader->next = start;
    return floe_json_expected(reader, "the escape of a whole character");
  }
  uint8_t bytes[4];
  floe_buffer_append(&reader->unescaped, bytes, (size_t)utf8proc_encode_char(code, bytes));
  return true;
}

bool floe_json_read_string(floe_json_reader *reader, floe_bytes *text) {
  if (floe_json_look(reader) != '"') {
    return floe_json_expected(reader, "a string in double quotes");
  }
  reader->next++;
  *text = take_plain_text(reader);
  if (floe_json_accept(reader, "\"")) {
    return true;
  }
  reader->unescaped.size = 0;
  floe_buffer_append(&reader->unescaped, text->data, text->size);
  while (!floe_json_accept(reader, "\"")) {
    if (reader->next == reader->end || *reader->next != '\\') {
      return floe_json_expected(reader, "a closing quote");
    }
    if (!read_escape(reader)) {
      return false;
    }
    floe_bytes plain = take_plain_text(reader);
    floe_buffer_append(&reader->unescaped, plain.data, plain.size);
  }
  *text = floe_buffer_bytes(&reader->unescaped);
  return !reader->unescaped.failed || floe_json_fail(reader, floe_no_memory());
}

floe_bytes floe_json_skip(floe_json_reader *reader) {
  floe_json_kind kind = floe_json_peek(reader);
  const char *start = reader->next;
  floe_bytes text;
  floe_numeral numeral;
  if (kind == FLOE_JSON_LIST) {
    floe_json_enter(reader, kind);
    while (floe_json_next_item(reader)) {
      floe_json_skip(reader);
    }
  } else if (kind == FLOE_JSON_OBJECT) {
    floe_json_enter(reader, kind);
    while (floe_json_next_member(reader, &text)) {
      floe_json_skip(reader);
    }
  } else if (kind == FLOE_JSON_STRING) {
    floe_json_read_string(reader, &text);
  } else if (!floe_json_take_numeral(reader, &numeral) && !floe_json_accept(reader, "true") &&
             !floe_json_accept(reader, "false") && !floe_json_accept(reader, "null")) {
    floe_json_expected(reader, "a value");
  }
  return (floe_bytes){start, reader->error ? 0 : (size_t)(reader->next - start)};
}

// Reads {"b64": "..."}, and gives the string.
static bool read_base64_object(floe_json_reader *reader, floe_bytes *digits) {
  floe_bytes key;
  return floe_json_enter(reader, FLOE_JSON_OBJECT) && floe_json_next_member(reader, &key) &&
         floe_bytes_is(key, "b64") && floe_json_read_string(reader, digits) &&
         floe_json_look(reader) == '}' && !floe_json_advance(reader, '}');
}

bool floe_json_is_base64(floe_json_reader *reader) {
  if (floe_json_look(reader) != '{') {
    return false;
  }
  floe_json_reader ahead = {.start = reader->start, .next = reader->next, .end = reader->end};
  floe_bytes digits;
  bool is_base64 = read_base64_object(&ahead, &digits);
  floe_status_free(floe_json_finish(&ahead));
  return is_base64;
}

// Tools wrap base64 into lines.
static void append_without_spaces(floe_buffer *kept, floe_bytes text) {
  char *target = floe_buffer_extend(kept, text.size);
  if (!target) {
    return;
  }
  for (size_t i = 0; i < text.size; i++) {
    char byte = text.data[i];
    if (byte == ' ' || (byte >= '\t' && byte <= '\r')) {
      kept->size--;
    } else {
      *target++ = byte;
    }
  }
}

bool floe_json_read_bytes(floe_json_reader *reader, floe_bytes *bytes) {
  if (floe_json_look(reader) != '{') {
    return floe_json_read_string(reader, bytes);
  }
  const char *start = reader->next;
  floe_bytes text;
  if (!read_base64_object(reader, &text)) {
    reader->next = reader->error ? reader->end : start;
    return floe_json_expected(reader, "a string or {\"b64\": \"...\"}");
  }
  FLOE_SCOPED_BUFFER(digits);
  append_without_spaces(&digits, text);
  reader->unescaped.size = 0;
  floe_status status = floe_buffer_status(&digits);
  if (status == FLOE_OK) {
    status =
        floe_base64_decode(&reader->unescaped, floe_buffer_bytes(&digits), FLOE_BASE64_STANDARD);
  }
  if (status) {
    return floe_json_fail(reader, floe_annotate(status, "offset %td", start - reader->start));
  }
  *bytes = floe_buffer_bytes(&reader->unescaped);
  return true;
}
