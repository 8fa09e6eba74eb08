// Text as people write it: with spaces around it, and in any letter case.

#pragma once

#include "base/arena.h"

static inline bool floe_is_space(char character) {
  return character <= ' ' &&
         (character == ' ' || character == '\t' || character == '\r' || character == '\n');
}

// Without the spaces, tabs and line breaks around it.
static inline floe_bytes floe_text_trim(floe_bytes text) {
  while (text.size && floe_is_space(text.data[0])) {
    text = floe_bytes_skip(text, 1);
  }
  while (text.size && floe_is_space(text.data[text.size - 1])) {
    text.size--;
  }
  return text;
}

// Whether `text` is `word`, which is in lower case, in any case of ASCII's letters.
bool floe_text_is_word(floe_bytes text, const char *word);

bool floe_text_is_utf8(floe_bytes text);

// The form in which two spellings of a name are equal: trimmed, in lower case, with one form of
// each accent, and with underscores for spaces and hyphens. A NUL follows it.
FLOE_MUST_USE floe_status floe_name_fold(floe_arena *arena, floe_bytes name, floe_bytes *folded);
