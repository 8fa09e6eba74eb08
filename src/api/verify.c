#include "api/verify.h"

#include "api/model.h"
#include "passes/state.h"

// A second call shows whether state changes alike.
#define CALLS 2

static void destroy_unit(void *unit) {
  floe_unit_destroy(unit);
}

static void destroy_model(void *model) {
  floe_model_destroy(model);
}

static floe_status plan(floe_arena *arena, floe_unit *unit, size_t signature, floe_model **model) {
  FLOE_TRY(floe_model_plan(unit, &unit->module->serving.signatures.items[signature], model));
  return floe_arena_own(arena, *model, destroy_model);
}

// With several signatures, each takes the feeds that are meant for it.
static floe_status pick_feeds(floe_arena *arena, const floe_model *model, const char *const *feeds,
                              floe_names *picked) {
  for (; feeds && *feeds; feeds++) {
    const char *key;
    FLOE_TRY(floe_arena_text(arena, (floe_bytes){*feeds, strcspn(*feeds, "=")}, &key));
    bool is_meant = model->unit->module->serving.signatures.count == 1;
    for (size_t i = 0; i < model->inputs.count; i++) {
      is_meant |= floe_keys_match(model->inputs.items[i].key, key);
    }
    FLOE_TRY(is_meant ? FLOE_PUSH(arena, picked, *feeds) : FLOE_OK);
  }
  return FLOE_PUSH(arena, picked, NULL);
}

static floe_status verify_signature(floe_unit *source, floe_unit *frozen, size_t signature,
                                    const char *const *feeds) {
  FLOE_SCOPED_ARENA(arena);
  floe_model *expected;
  floe_model *actual;
  floe_tensor **inputs;
  floe_difference *differences;
  floe_names picked = {0};
  FLOE_TRY(plan(&arena, source, signature, &expected));
  FLOE_TRY(plan(&arena, frozen, signature, &actual));
  FLOE_TRY(floe_tensors_reserve(&arena, expected->inputs.count, &inputs));
  FLOE_TRY(FLOE_NEW(&arena, differences, expected->outputs.count));
  FLOE_TRY(pick_feeds(&arena, expected, feeds, &picked));
  FLOE_TRY(floe_model_feed(expected, picked.items, true, inputs));
  for (int call = 0; call < CALLS; call++) {
    FLOE_TRY_IN(
        floe_model_compare(expected, actual, inputs, FLOE_DEFAULT_TOLERANCE, differences), "%s",
        picked.count > expected->inputs.count ? "on the given inputs"
                                              : "on made-up inputs (--feed gives real ones)");
    for (size_t i = 0; i < expected->outputs.count; i++) {
      FLOE_REQUIRE(!differences[i].mismatches,
                   "output '%s' differs from the source's in %" PRId64 " of %" PRId64
                   " values, by up to %g; unless the model is random, try --exact",
                   differences[i].key, differences[i].mismatches, differences[i].count,
                   differences[i].largest);
    }
  }
  return FLOE_OK;
}

static floe_status reload_state(floe_unit *frozen) {
  floe_resources_destroy(frozen->environment.resources);
  frozen->environment.resources = NULL;
  FLOE_TRY(floe_resources_create(&frozen->environment.resources));
  frozen->compilation.state = (floe_state_source){frozen->module->main, frozen->module->serving};
  frozen->compilation.has_state = false;
  return floe_state_load(&frozen->compilation);
}

floe_status floe_verify_frozen(floe_unit *frozen, const char *path, const floe_options *options) {
  FLOE_SCOPED_ARENA(arena);
  floe_unit *source;
  floe_interface interface;
  FLOE_TRY(floe_unit_open(path, options, frozen->compilation.target, &source));
  FLOE_TRY(floe_arena_own(&arena, source, destroy_unit));
  FLOE_TRY(floe_unit_select(source, options, &interface));
  // A placeholder that only a branch never taken reads is no input of the result.
  interface.finds_inputs = true;
  FLOE_TRY(floe_finish_interface(&source->compilation, &interface));
  FLOE_TRY(floe_state_load(&source->compilation));
  FLOE_TRY(reload_state(frozen));
  for (size_t i = 0; i < frozen->module->serving.signatures.count; i++) {
    FLOE_TRY_IN(verify_signature(source, frozen, i, options->feeds), "signature '%s'",
                frozen->module->serving.signatures.items[i].key);
  }
  return FLOE_OK;
}
