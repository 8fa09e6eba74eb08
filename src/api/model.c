#include "api/model.h"

#include <stdlib.h>

#include "api/feeds.h"

// Takes over the callable.
static floe_status wrap_callable(floe_callable *callable, floe_model **model) {
  floe_model *made = malloc(sizeof *made);
  if (!made) {
    floe_callable_release(callable);
    return floe_no_memory();
  }
  made->callable = callable;
  *model = made;
  return FLOE_OK;
}

floe_status floe_session_model(floe_session *session, const floe_call_spec *spec,
                               floe_model **model) {
  floe_callable *callable;
  FLOE_TRY(floe_session_callable(session, spec, &callable));
  return wrap_callable(callable, model);
}

// Freezing gave the tensors of `like` the names that its own graph has for them now. Leaves `names`
// alone unless the graph has them all.
static floe_status name_like(const floe_graph *graph, floe_tensor_specs specs, floe_arena *arena,
                             const char *const **names) {
  floe_names found = {0};
  for (size_t i = 0; i < specs.count; i++) {
    const floe_tensor_spec *spec = &specs.items[i];
    const char *name = floe_graph_find_named(graph, spec->name) ? spec->name : spec->key;
    if (!floe_graph_find_named(graph, name)) {
      return FLOE_OK;
    }
    FLOE_TRY(floe_arena_text(arena, floe_bytes_of(name), &name));
    FLOE_TRY(FLOE_PUSH(arena, &found, name));
  }
  FLOE_TRY(FLOE_PUSH(arena, &found, NULL));
  *names = found.items;
  return FLOE_OK;
}

// Turns the selection that `like` was loaded with into one for what may be its frozen form.
static floe_status follow(const floe_module *module, const floe_model *like, floe_arena *arena,
                          floe_selection *selection) {
  selection->skips_unfit_settings = true;
  if (module->serving.is_present && module->serving.signatures.count && !selection->outputs) {
    return FLOE_OK;
  }
  selection->signature = NULL;
  FLOE_TRY(name_like(module->main, floe_model_inputs(like), arena, &selection->inputs));
  return name_like(module->main, floe_model_outputs(like), arena, &selection->outputs);
}

static floe_status load(const floe_model_origin *origin, const floe_options *options,
                        const floe_model *like, floe_model **model) {
  FLOE_SCOPED_ARENA(scratch);
  floe_options own = options ? *options : (floe_options){0};
  if (like) {
    own.initializers = NULL; // What they did is part of a frozen form.
  }
  floe_session *session;
  FLOE_TRY(floe_session_create(origin, &own, &session));
  FLOE_TRY(floe_arena_own(&scratch, session, floe_object_release));
  if (like) {
    FLOE_TRY(follow(session->source->module, like, &session->arena, &session->defaults));
  }
  return floe_session_model(session, NULL, model);
}

floe_status floe_model_load(const char *path, const floe_options *options, floe_model **model) {
  return load(&(floe_model_origin){.path = path}, options, NULL, model);
}

floe_status floe_model_load_bytes(floe_bytes contents, const floe_options *options,
                                  floe_model **model) {
  return load(&(floe_model_origin){.contents = contents}, options, NULL, model);
}

floe_status floe_model_load_like(const char *path, const floe_options *options,
                                 const floe_model *like, floe_model **model) {
  return load(&(floe_model_origin){.path = path}, options, like, model);
}

void floe_model_destroy(floe_model *model) {
  if (model) {
    floe_callable_release(model->callable);
    free(model);
  }
}

floe_session *floe_model_session(const floe_model *model) {
  return model->callable->session;
}

floe_callable *floe_model_callable(const floe_model *model) {
  return model->callable;
}

floe_tensor_specs floe_model_inputs(const floe_model *model) {
  return floe_callable_inputs(model->callable);
}

floe_tensor_specs floe_model_outputs(const floe_model *model) {
  return floe_callable_outputs(model->callable);
}

floe_status floe_model_find_input(const floe_model *model, const char *key, size_t *index) {
  return floe_callable_find_input(model->callable, key, index);
}

floe_status floe_model_find_output(const floe_model *model, const char *key, size_t *index) {
  return floe_callable_find_output(model->callable, key, index);
}

bool floe_model_reads(const floe_model *model, const char *const *feeds, const char *path) {
  return floe_feeds_read(feeds, path) || floe_unit_reads(floe_model_session(model)->source, path);
}

floe_status floe_model_run(floe_model *model, floe_tensor *const *inputs, floe_tensor **outputs) {
  return floe_callable_run_intercepted(model->callable, NULL, NULL, inputs, outputs);
}
