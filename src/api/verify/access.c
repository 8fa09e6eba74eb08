#include "api/verify/access.h"

#include "analysis/xla.h"
#include "api/model.h"
#include "api/verify/reach.h"

floe_status floe_model_graph(const floe_model *model, floe_arena *arena, floe_graph **graph) {
  floe_executable *executable;
  FLOE_TRY(floe_callable_executable(model->callable, &executable));
  *graph = executable->unit->module->main;
  return floe_arena_own(arena, executable, floe_object_release);
}

floe_status floe_model_reaches(const floe_model *model, bool (*test)(const floe_node *),
                               bool *is_found) {
  FLOE_SCOPED_ARENA(scratch);
  floe_graph *graph;
  FLOE_TRY(floe_model_graph(model, &scratch, &graph));
  return floe_graph_reaches(graph, test, is_found);
}

floe_status floe_model_run_intercepted(floe_model *model, floe_interceptor *interceptor,
                                       floe_tensor *const *inputs, floe_tensor **outputs) {
  return floe_callable_run_intercepted(model->callable, NULL, interceptor, inputs, outputs);
}

void floe_model_disown(void *model) {
  floe_model_destroy(model);
}

// Calls stay as they are, unless running them so would compute something else than the result does.
// Two calls of a function would share its streams of random numbers, and a call that XLA compiles
// follows XLA's rules.
static floe_status keep_meaning_of_calls(floe_compilation *compilation) {
  bool is_random;
  bool is_compiled;
  FLOE_TRY(floe_graph_reaches(compilation->graph, floe_node_is_random, &is_random));
  FLOE_TRY(floe_graph_reaches(compilation->graph, floe_node_is_compiled_call, &is_compiled));
  if (is_random || is_compiled) {
    FLOE_TRY(floe_run_pass(compilation, "inline"));
  }
  return is_compiled ? floe_run_pass(compilation, "follow-xla") : FLOE_OK;
}

floe_status floe_session_open_reference(floe_arena *arena, const char *path,
                                        const floe_options *options, uint64_t seed,
                                        floe_session **session) {
  FLOE_TRY(floe_session_open(path, options, session));
  (*session)->reference_pipeline = keep_meaning_of_calls;
  (*session)->source->compilation.state.seed = seed;
  return floe_arena_own(arena, *session, floe_object_release);
}
