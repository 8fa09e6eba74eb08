#include "api/verify/frozen.h"

#include <assert.h>
#include <float.h>
#include <sys/random.h>

#include "api/feeds.h"
#include "api/verify/access.h"
#include "api/verify/schedule.h"
#include "session/session.h"

// For a result with narrow weights.
#define FLOAT16_TOLERANCE 0.01
#define INT8_TOLERANCE 0.25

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

// The source and the result. Each is loaded once, so what one signature writes, the next reads.
typedef struct {
  floe_session *source;
  floe_session *result;
  // Of a result that is a bare graph. Empty for a SavedModel, which keeps its keys.
  floe_dense_endpoints inputs;
  floe_dense_endpoints outputs;
} session_pair;

static floe_status open_result(const floe_verifier *self, const char *draft, floe_arena *arena,
                               session_pair *pair) {
  floe_module *module = self->frozen->module;
  floe_options options = {.exact = self->options->exact,
                          .cancel = self->options->cancel,
                          .map = true, // Nobody else knows of the draft.
                          .runtime = self->frozen->runtime};
  if (self->frozen->compilation.target == FLOE_TARGET_GRAPH) {
    assert(module->serving.signatures.count == 1);
    const floe_signature *signature = module->serving.signatures.items;
    FLOE_TRY(floe_endpoints_flatten(module, signature->inputs, arena, &pair->inputs));
    FLOE_TRY(floe_endpoints_flatten(module, signature->outputs, arena, &pair->outputs));
    FLOE_TRY(list_tensors(arena, pair->inputs, &options.inputs));
    FLOE_TRY(list_tensors(arena, pair->outputs, &options.outputs));
  }
  FLOE_TRY_IN(floe_session_open(draft, &options, &pair->result), "the result");
  // The source rounds after each op, so a mixed-precision result must too.
  pair->result->source->compilation.keeps_narrow_floats = true;
  return floe_arena_own(arena, pair->result, floe_object_release);
}

static floe_status compile_contender(floe_arena *arena, floe_session *session, const char *key,
                                     const char *title, floe_contender *contender) {
  floe_model *model;
  FLOE_TRY_IN(floe_session_model(session, &(floe_call_spec){key}, &model), "%s", title);
  *contender = floe_contender_of(model, title);
  return floe_arena_own(arena, model, floe_model_disown);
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

// Without `verify`, the error of narrow weights is only measured.
static double tolerance_for(const floe_verifier *self) {
  floe_dtype weights = self->frozen->compilation.weights_type;
  if (!self->options->verify) {
    return FLT_MAX;
  }
  if (weights == FLOE_INT8) {
    return INT8_TOLERANCE;
  }
  return weights == FLOE_FLOAT16 ? FLOAT16_TOLERANCE : FLOE_DEFAULT_TOLERANCE;
}

// `key` is NULL for the only signature, which the options may have spelt out.
static floe_status verify_signature(floe_verifier *self, const session_pair *pair,
                                    const char *key) {
  FLOE_SCOPED_ARENA(arena);
  floe_comparison comparison = {.tolerance = tolerance_for(self)};
  floe_tensor **given;
  floe_names feeds = {0};
  FLOE_TRY(compile_contender(&arena, pair->source, key, "the source", &comparison.first));
  FLOE_TRY(compile_contender(&arena, pair->result, key, "the result", &comparison.second));
  FLOE_TRY(restore_keys(&arena, pair->inputs, &comparison.second.inputs));
  FLOE_TRY(restore_keys(&arena, pair->outputs, &comparison.second.outputs));
  FLOE_TRY(floe_tensors_reserve(&arena, comparison.first.inputs.count, &given));
  FLOE_TRY(FLOE_NEW(&arena, comparison.differences, comparison.first.outputs.count));
  FLOE_TRY(pick_feeds(self, &arena, comparison.first.inputs, &feeds));
  FLOE_TRY(floe_model_read_feeds(comparison.first.model, feeds.items, given));
  FLOE_TRY(floe_comparison_carry_out(&comparison, given));
  for (size_t i = 0; i < comparison.first.outputs.count; i++) {
    const floe_difference *difference = &comparison.differences[i];
    if (self->frozen->compilation.weights_type) {
      self->largest_error = FLOE_MAX(self->largest_error, difference->largest);
    }
    FLOE_REQUIRE(!difference->mismatches || !self->options->verify,
                 "output '%s' differs from the source's in %" PRId64 " of %" PRId64
                 " values, by up to %g; the two part at node '%s'",
                 difference->key, difference->mismatches, difference->count, difference->largest,
                 difference->node);
  }
  return FLOE_OK;
}

static floe_status verify_signatures(floe_verifier *self, const char *draft) {
  FLOE_SCOPED_ARENA(arena);
  const floe_serving *serving = &self->frozen->module->serving;
  session_pair pair = {0};
  floe_options options = *self->options;
  options.runtime = self->frozen->runtime;
  options.progress = NULL;
  options.calibrate = NULL;
  FLOE_TRY(floe_session_open_reference(&arena, self->source, &options, self->seed, &pair.source));
  FLOE_TRY(open_result(self, draft, &arena, &pair));
  if (serving->signatures.count == 1) {
    return verify_signature(self, &pair, NULL);
  }
  for (size_t i = 0; i < serving->signatures.count; i++) {
    const char *key = serving->signatures.items[i].key;
    FLOE_TRY_IN(verify_signature(self, &pair, key), "signature '%s'", key);
  }
  return FLOE_OK;
}

floe_status floe_verify_draft(const char *draft, void *verifier) {
  floe_verifier *self = verifier;
  if (!self->options->verify) {
    // A model that floe cannot run is still frozen.
    return floe_status_forgive(verify_signatures(self, draft));
  }
  FLOE_TRY_IN(verify_signatures(self, draft), "'%s': verifying", self->source);
  return FLOE_OK;
}
