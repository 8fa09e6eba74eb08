// Why floe does not run an op of TensorFlow's. Errors and docs/ops.md both tell it from here.
#pragma once

#include "base/buffer.h"

typedef struct {
  const char *title;
  const char *reason; // Completes "The op is refused because ...".
  // Shell patterns for the ops' names, ended by NULL.
  const char *const *patterns;
} floe_unsupported_kind;

// Ends with an entry that has no title. Where two kinds match an op, the earlier is its kind.
extern const floe_unsupported_kind floe_unsupported_kinds[];

// For an op that floe does not run. NULL if TensorFlow does not have it either, or if there is no
// better reason than that nobody has built it.
const floe_unsupported_kind *floe_unsupported_kind_of(const char *op);

// Appends "Op (node 'name')", with the reason inside the parentheses if there is one.
void floe_describe_unsupported(floe_buffer *text, const char *op, const char *node);
