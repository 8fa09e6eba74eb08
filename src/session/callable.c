// Finding, compiling and evicting a session's callables. Running one is in run.c.

#include "session/callable.h"

#include <stdlib.h>

#include "session/specs.h"

void floe_callable_set_executable(floe_callable *callable, floe_executable *executable) {
  pthread_mutex_lock(&callable->lock);
  floe_executable *old = callable->executable;
  callable->executable = executable;
  pthread_mutex_unlock(&callable->lock);
  floe_object_release(old);
}

void floe_callable_destroy(floe_callable *callable) {
  floe_object_release(callable->executable);
  floe_arena_free(&callable->arena);
  pthread_mutex_destroy(&callable->lock);
  free(callable);
}

// The caller holds the session's lock.
static floe_status compile(floe_callable *callable, const floe_selection *selection) {
  floe_session *session = callable->session;
  FLOE_SCOPED_ARENA(scratch);
  floe_executables siblings = {0};
  for (const floe_callable *other = session->callables; other; other = other->next) {
    if (other->executable) {
      FLOE_TRY(FLOE_PUSH(&scratch, &siblings, other->executable));
    }
  }
  floe_executable *executable;
  // A cancel's callback may wait for a fork, which must not happen while other threads wait for the
  // lock. The first compilation is part of loading, which can be long and has no such threads yet.
  const floe_cancel *cancel = session->source->environment.cancel;
  floe_cancel flag_only = floe_cancel_flag_of(cancel);
  bool is_first = session->compilations++ == 0;
  floe_executable_request request = {selection, is_first ? cancel : &flag_only,
                                     session->reference_pipeline, siblings};
  if (session->graph_lock) {
    pthread_mutex_lock(session->graph_lock);
  }
  floe_status status = floe_executable_compile(session->source, &request, &executable);
  if (session->graph_lock) {
    pthread_mutex_unlock(session->graph_lock);
  }
  FLOE_TRY(status);
  floe_callable_set_executable(callable, executable);
  return FLOE_OK;
}

// Which placeholders the outputs need can depend on the values of variables. A callable's inputs
// cannot change, so a later compilation is given those that the first one found.
static floe_status compile_again(floe_callable *callable) {
  FLOE_SCOPED_ARENA(scratch);
  floe_selection selection = callable->selection;
  FLOE_TRY(floe_specs_keys(&scratch, callable->inputs, NULL, &selection.inputs));
  return compile(callable, &selection);
}

floe_status floe_callable_executable(floe_callable *callable, floe_executable **executable) {
  pthread_mutex_lock(&callable->lock);
  *executable = floe_object_retain(callable->executable);
  pthread_mutex_unlock(&callable->lock);
  if (*executable) {
    return FLOE_OK;
  }
  pthread_mutex_lock(&callable->session->lock);
  floe_status status = callable->executable ? FLOE_OK : compile_again(callable);
  *executable = floe_object_retain(callable->executable);
  pthread_mutex_unlock(&callable->session->lock);
  return status;
}

static floe_status fill_callable(floe_callable *callable, const floe_selection *selection) {
  FLOE_TRY(floe_selection_copy(&callable->arena, selection, &callable->selection));
  FLOE_TRY(compile(callable, selection));
  callable->changes_state =
      callable->executable->written.count > 0 || callable->executable->changes_tables;
  FLOE_TRY(floe_specs_copy(&callable->arena, callable->executable->inputs, &callable->inputs));
  return floe_specs_copy(&callable->arena, callable->executable->outputs, &callable->outputs);
}

static floe_status create_callable(floe_session *session, const floe_selection *selection,
                                   floe_callable **callable) {
  floe_callable *made = calloc(1, sizeof *made);
  if (!made) {
    return floe_no_memory();
  }
  made->session = session;
  pthread_mutex_init(&made->lock, NULL);
  floe_status status = fill_callable(made, selection);
  if (status) {
    floe_callable_destroy(made);
    return session->path ? floe_annotate(status, "'%s'", session->path) : status;
  }
  *callable = made;
  return FLOE_OK;
}

// Takes the callable for `selection` out of the session's list; NULL if there is none.
static floe_callable *take_cached(floe_session *session, const floe_selection *selection) {
  for (floe_callable **place = &session->callables; *place; place = &(*place)->next) {
    floe_callable *callable = *place;
    if (floe_selection_equal(&callable->selection, selection)) {
      *place = callable->next;
      return callable;
    }
  }
  return NULL;
}

static void evict_oldest(floe_session *session) {
  int unheld = 0;
  for (floe_callable **place = &session->callables; *place;) {
    floe_callable *callable = *place;
    if (callable->holders == 0 && ++unheld > FLOE_MAX_CACHED_CALLABLES) {
      *place = callable->next;
      floe_callable_destroy(callable);
    } else {
      place = &callable->next;
    }
  }
}

floe_status floe_callable_obtain(floe_session *session, const floe_selection *selection,
                                 floe_callable **callable) {
  pthread_mutex_lock(&session->lock);
  floe_callable *found = take_cached(session, selection);
  floe_status status = found ? FLOE_OK : create_callable(session, selection, &found);
  if (!status) {
    found->holders++;
    floe_object_retain(session);
    found->next = session->callables;
    session->callables = found;
    evict_oldest(session);
    *callable = found;
  }
  pthread_mutex_unlock(&session->lock);
  return status;
}

// Appends each name with `prefix` in front of it.
static floe_status append_names(floe_arena *arena, floe_name_list list, const char *prefix,
                                floe_names *names) {
  for (size_t i = 0; i < list.count; i++) {
    const char *name = list.items ? list.items[i] : NULL;
    FLOE_REQUIRE(name, "name %zu of a list of %zu is NULL", i, list.count);
    FLOE_TRY(floe_arena_printf(arena, &name, "%s%s", prefix, name));
    FLOE_TRY(FLOE_PUSH(arena, names, name));
  }
  return FLOE_OK;
}

floe_status floe_session_callable(floe_session *session, const floe_call_spec *spec,
                                  floe_callable **callable) {
  spec = spec ? spec : &(floe_call_spec){0};
  FLOE_SCOPED_ARENA(scratch);
  floe_names inputs = {0};
  floe_names outputs = {0};
  FLOE_TRY(append_names(&scratch, spec->feeds, "", &inputs));
  FLOE_TRY(append_names(&scratch, spec->fetches, "", &outputs));
  FLOE_TRY(append_names(&scratch, spec->targets, FLOE_TARGET_PREFIX, &outputs));
  FLOE_TRY(FLOE_PUSH(&scratch, &inputs, NULL));
  FLOE_TRY(FLOE_PUSH(&scratch, &outputs, NULL));

  floe_selection selection = session->defaults;
  selection.ignores_declared_shapes = spec->ignores_shapes;
  bool has_outputs = spec->fetches.items || spec->targets.count;
  if (spec->signature || spec->feeds.items || has_outputs) {
    selection.signature = spec->signature ? spec->signature : selection.signature;
    selection.inputs = spec->feeds.items ? inputs.items : NULL;
    selection.outputs = has_outputs ? outputs.items : NULL;
    selection.skips_unfit_settings = true;
    selection.takes_only_needed_inputs = true;
  }
  return floe_callable_obtain(session, &selection, callable);
}

void floe_callable_release(floe_callable *callable) {
  if (callable) {
    floe_session *session = callable->session;
    callable->holders--;
    floe_session_release(session);
  }
}

floe_tensor_specs floe_callable_inputs(const floe_callable *callable) {
  return callable->inputs;
}

floe_tensor_specs floe_callable_outputs(const floe_callable *callable) {
  return callable->outputs;
}

bool floe_callable_changes_state(const floe_callable *callable) {
  return callable->changes_state;
}

floe_status floe_callable_find_input(const floe_callable *callable, const char *key,
                                     size_t *index) {
  return floe_specs_find(callable->inputs, "input", key, index);
}

floe_status floe_callable_find_output(const floe_callable *callable, const char *key,
                                      size_t *index) {
  return floe_specs_find(callable->outputs, "output", key, index);
}
