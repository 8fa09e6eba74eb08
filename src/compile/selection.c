#include "compile/selection.h"

floe_selection floe_selection_of(const floe_options *options) {
  return (floe_selection){
      .signature = options->signature,
      .inputs = options->inputs,
      .outputs = options->outputs,
      .shapes = options->shapes,
      .values = options->values,
  };
}

static floe_status copy_list(floe_arena *arena, const char *const **list) {
  if (!*list) {
    return FLOE_OK;
  }
  floe_names copies = {0};
  for (const char *const *item = *list; *item; item++) {
    const char *copy;
    FLOE_TRY(floe_arena_text(arena, floe_bytes_of(*item), &copy));
    FLOE_TRY(FLOE_PUSH(arena, &copies, copy));
  }
  FLOE_TRY(FLOE_PUSH(arena, &copies, NULL));
  *list = copies.items;
  return FLOE_OK;
}

floe_status floe_selection_copy(floe_arena *arena, const floe_selection *selection,
                                floe_selection *copy) {
  *copy = *selection;
  if (selection->signature) {
    FLOE_TRY(floe_arena_text(arena, floe_bytes_of(selection->signature), &copy->signature));
  }
  FLOE_TRY(copy_list(arena, &copy->inputs));
  FLOE_TRY(copy_list(arena, &copy->outputs));
  FLOE_TRY(copy_list(arena, &copy->shapes));
  FLOE_TRY(copy_list(arena, &copy->finished));
  return copy_list(arena, &copy->values);
}

// Either may be NULL.
static bool same_text(const char *a, const char *b) {
  return a && b ? floe_text_equal(a, b) : a == b;
}

static bool same_list(const char *const *a, const char *const *b) {
  if (!a || !b) {
    return a == b;
  }
  while (*a && same_text(*a, *b)) {
    a++;
    b++;
  }
  return !*a && !*b;
}

bool floe_selection_equal(const floe_selection *a, const floe_selection *b) {
  return same_text(a->signature, b->signature) && same_list(a->inputs, b->inputs) &&
         same_list(a->outputs, b->outputs) && same_list(a->shapes, b->shapes) &&
         same_list(a->values, b->values) && same_list(a->finished, b->finished) &&
         a->keeps_all_signatures == b->keeps_all_signatures &&
         a->takes_only_needed_inputs == b->takes_only_needed_inputs &&
         a->skips_unfit_settings == b->skips_unfit_settings &&
         a->ignores_declared_shapes == b->ignores_declared_shapes;
}
