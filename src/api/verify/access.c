#include "api/verify/access.h"

#include "analysis/xla.h"
#include "api/model.h"
#include "api/verify/reach.h"
#include "passes/state.h"

floe_graph *floe_model_graph(const floe_model *model) {
  return model->unit->module->main;
}

floe_status floe_model_run_intercepted(floe_model *model, floe_interceptor *interceptor,
                                       floe_tensor *const *inputs, floe_tensor **outputs) {
  floe_stopwatch watch = {.interceptor = interceptor};
  return floe_model_run_timed(model, &watch, inputs, outputs);
}

void floe_model_disown(void *model) {
  floe_model_destroy(model);
}

static void disown_unit(void *unit) {
  floe_unit_destroy(unit);
}

floe_status floe_unit_seed_initializers(floe_unit *unit, uint64_t seed) {
  FLOE_EACH_NODE (node, unit->compilation.state.graph) {
    if (floe_node_is_random(node) && !floe_node_int(node, "seed", 0) &&
        !floe_node_int(node, "seed2", 0)) {
      uint64_t own = floe_hash(node->name, strlen(node->name), seed);
      FLOE_TRY(floe_node_set_attr(node, "seed", floe_attr_int((int64_t)own)));
    }
  }
  return FLOE_OK;
}

// Calls stay as they are, unless running them so would compute something else than the result does.
// Two calls of a function would share its streams of random numbers, and a call that XLA compiles
// follows XLA's rules.
static floe_status keep_meaning_of_calls(floe_compilation *compilation) {
  bool is_random;
  bool is_compiled;
  FLOE_TRY(floe_graph_reaches(compilation->graph, floe_node_is_random, &is_random));
  FLOE_TRY(floe_graph_reaches(compilation->graph, floe_node_is_compiled_call, &is_compiled));
  compilation->target = FLOE_TARGET_RUNTIME;
  if (is_random || is_compiled) {
    FLOE_TRY(floe_run_pass(compilation, "inline"));
  }
  return is_compiled ? floe_run_pass(compilation, "follow-xla") : FLOE_OK;
}

floe_status floe_model_load_reference(floe_arena *arena, const char *path,
                                      const floe_options *options, floe_target target,
                                      size_t signature, uint64_t seed, floe_model **model) {
  floe_unit *unit;
  floe_interface interface;
  FLOE_TRY(floe_unit_open(path, options, target, &unit));
  FLOE_TRY(floe_arena_own(arena, unit, disown_unit));
  FLOE_TRY(floe_unit_select(unit, options, &interface));
  FLOE_TRY(floe_unit_seed_initializers(unit, seed));
  FLOE_TRY(keep_meaning_of_calls(&unit->compilation));
  // A placeholder that only a branch never taken reads is no input of the result.
  interface.finds_inputs = true;
  FLOE_TRY(floe_finish_interface(&unit->compilation, &interface));
  FLOE_TRY(floe_state_load(&unit->compilation));
  FLOE_TRY(floe_model_plan(unit, &unit->module->serving.signatures.items[signature], model));
  return floe_arena_own(arena, *model, floe_model_disown);
}
