// The nearest names to one that was misspelt.

#pragma once

#include "base/buffer.h"

// Starts as {.wanted = name}.
typedef struct floe_suggestions {
  const char *wanted;
  const char *names[3];
  size_t distances[3];
} floe_suggestions;

// Offers a candidate, which must outlive the suggestions.
void floe_suggestions_offer(floe_suggestions *suggestions, const char *name);

// "; did you mean 'a' or 'b'?", or "" if nothing came near. The text lives in `buffer`.
const char *floe_suggestions_text(const floe_suggestions *suggestions, floe_buffer *buffer);
