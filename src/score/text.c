#include "score/text.h"

#include <stdlib.h>
#include <utf8proc.h>

static char lower_case(char character) {
  return character >= 'A' && character <= 'Z' ? (char)(character - 'A' + 'a') : character;
}

bool floe_text_is_word(floe_bytes text, const char *word) {
  bool is_equal = text.size == strlen(word);
  for (size_t i = 0; is_equal && i < text.size; i++) {
    is_equal = lower_case(text.data[i]) == word[i];
  }
  return is_equal;
}

static bool is_ascii(floe_bytes text) {
  uint8_t all_bits = 0;
  for (size_t i = 0; i < text.size; i++) {
    all_bits |= (uint8_t)text.data[i];
  }
  return all_bits < 0x80;
}

bool floe_text_is_utf8(floe_bytes text) {
  if (is_ascii(text)) {
    return true;
  }
  while (text.size) {
    int32_t point;
    utf8proc_ssize_t size =
        utf8proc_iterate((const uint8_t *)text.data, (utf8proc_ssize_t)text.size, &point);
    if (size < 0) {
      return false;
    }
    text = floe_bytes_skip(text, (size_t)size);
  }
  return true;
}

floe_status floe_name_fold(floe_arena *arena, floe_bytes name, floe_bytes *folded) {
  uint8_t *mapped = NULL;
  if (!is_ascii(name) && floe_text_is_utf8(name)) {
    utf8proc_ssize_t size =
        utf8proc_map((const uint8_t *)name.data, (utf8proc_ssize_t)name.size, &mapped,
                     UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
    if (size < 0) {
      return floe_no_memory();
    }
    name = (floe_bytes){(const char *)mapped, (size_t)size};
  }
  name = floe_text_trim(name);
  char *text = floe_arena_allocate(arena, name.size + 1, 1);
  for (size_t i = 0; text && i < name.size; i++) {
    text[i] = name.data[i] == ' ' || name.data[i] == '-' ? '_' : lower_case(name.data[i]);
  }
  free(mapped);
  *folded = (floe_bytes){text, name.size};
  return text ? FLOE_OK : floe_no_memory();
}
