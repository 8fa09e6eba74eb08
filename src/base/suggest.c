#include "base/suggest.h"

#include <ctype.h>

// Longer names are compared by their ends, where scoped names differ.
#define COMPARED 96

static floe_bytes tail(const char *name) {
  floe_bytes bytes = floe_bytes_of(name);
  return floe_bytes_skip(bytes, bytes.size - FLOE_MIN(bytes.size, COMPARED));
}

static size_t edit_distance(floe_bytes a, floe_bytes b) {
  size_t row[COMPARED + 1];
  for (size_t j = 0; j <= b.size; j++) {
    row[j] = j;
  }
  for (size_t i = 0; i < a.size; i++) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size; j++) {
      bool differs = tolower((unsigned char)a.data[i]) != tolower((unsigned char)b.data[j]);
      size_t inserted = FLOE_MIN(row[j], row[j + 1]) + 1;
      size_t best = FLOE_MIN(diagonal + differs, inserted);
      diagonal = row[j + 1];
      row[j + 1] = best;
    }
  }
  return row[b.size];
}

void floe_suggestions_offer(floe_suggestions *suggestions, const char *name) {
  floe_bytes wanted = tail(suggestions->wanted);
  size_t distance = edit_distance(wanted, tail(name));
  size_t tolerated = 1 + wanted.size / 3;
  // People leave out the scope: "softmax" for "tower/logits/Softmax".
  if (distance > tolerated && !strcasestr(name, suggestions->wanted)) {
    return;
  }
  for (size_t i = 0; name && i < FLOE_COUNT(suggestions->names); i++) {
    if (!suggestions->names[i] || distance < suggestions->distances[i]) {
      const char *pushed_name = suggestions->names[i];
      size_t pushed_distance = suggestions->distances[i];
      suggestions->names[i] = name;
      suggestions->distances[i] = distance;
      name = pushed_name;
      distance = pushed_distance;
    }
  }
}

const char *floe_suggestions_text(const floe_suggestions *suggestions, floe_buffer *buffer) {
  for (size_t i = 0; i < FLOE_COUNT(suggestions->names) && suggestions->names[i]; i++) {
    floe_buffer_printf(buffer, "%s'%s'", i ? " or " : "; did you mean ", suggestions->names[i]);
  }
  floe_buffer_append_text(buffer, suggestions->names[0] ? "?" : "");
  return floe_buffer_text(buffer);
}
