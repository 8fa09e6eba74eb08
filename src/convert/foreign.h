// Files that people take for TensorFlow models, and what to do with each instead.

#pragma once

#include "base/arena.h"

typedef struct floe_foreign_format {
  const char *name; // "a TFLite file"
  const char *remedy;
} floe_foreign_format;

// Each gives NULL where it knows of none.
const floe_foreign_format *floe_foreign_by_name(floe_bytes name);
// A model may hold a short mark by chance, so this is for contents that are known to be none.
const floe_foreign_format *floe_foreign_by_contents(floe_bytes contents);

FLOE_FAILURE floe_status floe_foreign_refuse(const floe_foreign_format *format);

// Whether a file's name has the ending, in either case.
bool floe_has_ending(floe_bytes name, const char *ending);

// Whether the contents only stand for a file that Git LFS has not fetched.
bool floe_is_lfs_pointer(floe_bytes contents);
