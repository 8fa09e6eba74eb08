#include "api/verify/frozen.h"

#include <sys/random.h>

#include "api/feeds.h"
#include "api/verify/access.h"
#include "api/verify/schedule.h"

floe_status floe_verifier_prepare(floe_verifier *self) {
  if (getentropy(&self->seed, sizeof self->seed) != 0) {
    return floe_fail_errno("cannot seed the initializers");
  }
  self->frozen->compilation.state.seed = self->seed;
  return FLOE_OK;
}

static floe_status list_tensors(floe_arena *arena, floe_dense_endpoints endpoints,
                                const char *const **list) {
  floe_names names = {0};
  for (size_t i = 0; i < endpoints.count; i++) {
    FLOE_TRY(FLOE_PUSH(arena, &names, endpoints.items[i]->tensor));
  }
  FLOE_TRY(FLOE_PUSH(arena, &names, NULL));
  *list = names.items;
  return FLOE_OK;
}

// A bare graph knows its inputs and outputs by their tensors. This gives them the source's keys.
static floe_status restore_keys(floe_arena *arena, floe_dense_endpoints endpoints,
                                floe_tensor_specs *specs) {
  floe_tensor_spec *renamed;
  FLOE_TRY(FLOE_NEW(arena, renamed, specs->count));
  for (size_t i = 0; i < specs->count; i++) {
    renamed[i] = specs->items[i];
    for (size_t k = 0; k < endpoints.count; k++) {
      if (floe_tensor_names_match(endpoints.items[k]->tensor, specs->items[i].key)) {
        renamed[i].key = endpoints.items[k]->key;
      }
    }
  }
  specs->items = renamed;
  return FLOE_OK;
}

static floe_status load_result(const floe_verifier *self, const char *draft, floe_arena *arena,
                               const floe_signature *signature, floe_contender *result) {
  floe_module *module = self->frozen->module;
  bool is_bare = self->frozen->compilation.target == FLOE_TARGET_GRAPH;
  floe_options options = {.exact = self->options->exact,
                          .cancel = self->options->cancel,
                          .map = true, // Nobody else knows of the draft.
                          .runtime = self->frozen->runtime};
  floe_dense_endpoints inputs = {0};
  floe_dense_endpoints outputs = {0};
  if (is_bare) {
    FLOE_TRY(floe_endpoints_flatten(module, signature->inputs, arena, &inputs));
    FLOE_TRY(floe_endpoints_flatten(module, signature->outputs, arena, &outputs));
    FLOE_TRY(list_tensors(arena, inputs, &options.inputs));
    FLOE_TRY(list_tensors(arena, outputs, &options.outputs));
  } else {
    options.signature = signature->key;
  }
  floe_model *model;
  FLOE_TRY_IN(floe_model_load(draft, &options, &model), "the result");
  FLOE_TRY(floe_arena_own(arena, model, floe_model_disown));
  *result = floe_contender_of(model, "the result");
  FLOE_TRY(restore_keys(arena, inputs, &result->inputs));
  return restore_keys(arena, outputs, &result->outputs);
}

// With several signatures, each takes the feeds that are meant for it.
static floe_status pick_feeds(const floe_verifier *self, floe_arena *arena,
                              floe_tensor_specs inputs, floe_names *picked) {
  for (const char *const *feed = self->options->feeds; feed && *feed; feed++) {
    const char *key;
    FLOE_TRY(floe_arena_text(arena, (floe_bytes){*feed, strcspn(*feed, "=")}, &key));
    bool is_meant = self->frozen->module->serving.signatures.count == 1;
    for (size_t i = 0; i < inputs.count; i++) {
      is_meant |= floe_tensor_names_match(inputs.items[i].key, key);
    }
    if (is_meant) {
      FLOE_TRY(FLOE_PUSH(arena, picked, *feed));
    }
  }
  return FLOE_PUSH(arena, picked, NULL);
}

static floe_status verify_signature(const floe_verifier *self, const char *draft, size_t index) {
  FLOE_SCOPED_ARENA(arena);
  const floe_unit *frozen = self->frozen;
  floe_comparison comparison = {.tolerance = FLOE_DEFAULT_TOLERANCE};
  floe_model *source;
  floe_tensor **given;
  floe_names feeds = {0};
  const floe_serving *serving = &frozen->module->serving;
  const char *key = serving->signatures.count > 1 ? serving->signatures.items[index].key : NULL;
  floe_options options = *self->options;
  options.runtime = frozen->runtime;
  options.progress = NULL;
  FLOE_TRY(floe_model_load_reference(&arena, self->source, &options, key, self->seed, &source));
  comparison.first = floe_contender_of(source, "the source");
  FLOE_TRY(load_result(self, draft, &arena, &frozen->module->serving.signatures.items[index],
                       &comparison.second));
  FLOE_TRY(floe_tensors_reserve(&arena, comparison.first.inputs.count, &given));
  FLOE_TRY(FLOE_NEW(&arena, comparison.differences, comparison.first.outputs.count));
  FLOE_TRY(pick_feeds(self, &arena, comparison.first.inputs, &feeds));
  FLOE_TRY(floe_model_read_feeds(source, feeds.items, given));
  FLOE_TRY(floe_comparison_carry_out(&comparison, given));
  for (size_t i = 0; i < comparison.first.outputs.count; i++) {
    const floe_difference *difference = &comparison.differences[i];
    FLOE_REQUIRE(!difference->mismatches,
                 "output '%s' differs from the source's in %" PRId64 " of %" PRId64
                 " values, by up to %g; the two part at node '%s'",
                 difference->key, difference->mismatches, difference->count, difference->largest,
                 difference->node);
  }
  return FLOE_OK;
}

floe_status floe_verify_draft(const char *draft, void *verifier) {
  const floe_verifier *self = verifier;
  const floe_serving *serving = &self->frozen->module->serving;
  for (size_t i = 0; i < serving->signatures.count; i++) {
    FLOE_TRY_IN(verify_signature(self, draft, i), "'%s': verifying signature '%s'", self->source,
                serving->signatures.items[i].key);
  }
  return FLOE_OK;
}
