// A compiled regular expression: RE2, which is TensorFlow's engine, as seen from C.

#pragma once

#include "base/buffer.h"

// Threads may share one.
typedef struct floe_pattern floe_pattern;

// Refuses a pattern that is malformed, or needs more than FLOE_MAX_REGEX_BYTES. The caller frees
// the result.
FLOE_MUST_USE floe_status floe_pattern_compile(floe_bytes source, floe_pattern **pattern);

// Accepts NULL.
void floe_pattern_free(floe_pattern *pattern);

// What it was compiled from. Valid as long as the pattern.
floe_bytes floe_pattern_source(const floe_pattern *pattern);

// The number of its instructions. At worst, a search runs each of them on each byte of the text.
int floe_pattern_size(const floe_pattern *pattern);

FLOE_MUST_USE floe_status floe_pattern_matches_whole(const floe_pattern *pattern, floe_bytes text,
                                                     bool *matches);

typedef struct floe_match {
  floe_bytes group; // What the first group matched. Its `data` is NULL if nothing did.
  size_t end;       // Of the whole match, in the text.
} floe_match;

// The first match in `text`.
FLOE_MUST_USE floe_status floe_pattern_find(const floe_pattern *pattern, floe_bytes text,
                                            floe_match *match);

// Appends `text` to `result`, with the first match or with every match replaced by `rewrite`. In
// that, \0 stands for the match and \1 to \9 for its groups.
FLOE_MUST_USE floe_status floe_pattern_replace(const floe_pattern *pattern, floe_bytes text,
                                               floe_bytes rewrite, bool replaces_all,
                                               floe_buffer *result);
