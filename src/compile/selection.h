// What a caller asks of a model: which signature, or which tensors, and with what fixed.

#pragma once

#include "base/arena.h"
#include "floe/options.h"

// An output whose name starts so is a node that is only run, as with a control input.
#define FLOE_TARGET_PREFIX "^"

static inline bool floe_key_is_target(const char *key) {
  return floe_bytes_starts_with(floe_bytes_of(key), FLOE_TARGET_PREFIX);
}

// Lists end with NULL, and are NULL where the user gave none.
typedef struct floe_selection {
  const char *signature;
  bool keeps_all_signatures; // Unless one is named.
  const char *const *inputs;
  const char *const *outputs;
  const char *const *shapes; // "NAME=1,224,224,3"
  const char *const *values; // "NAME=VALUE"
  // Nodes that have run already, so that nothing waits for them.
  const char *const *finished;
  bool ignores_declared_shapes;  // An input takes a tensor of any shape.
  bool takes_only_needed_inputs; // Where outputs are named, even if a signature is too.
  bool skips_unfit_settings;     // A shape or a value that does not apply is no error.
} floe_selection;

// Borrows the options' lists.
floe_selection floe_selection_of(const floe_options *options);

FLOE_MUST_USE floe_status floe_selection_copy(floe_arena *arena, const floe_selection *selection,
                                              floe_selection *copy);

bool floe_selection_equal(const floe_selection *a, const floe_selection *b);
