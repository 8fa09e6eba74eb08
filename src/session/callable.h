// A callable from the inside.
//
// The session owns its callables. One that somebody holds also holds the session, and is never
// evicted; of the others, the session keeps the last few that were asked for.

#pragma once

#include "ops/context.h"
#include "session/executable.h"
#include "session/session.h"

struct floe_callable {
  floe_session *session;
  floe_arena arena;
  floe_selection selection;
  floe_tensor_specs inputs;
  floe_tensor_specs outputs;
  bool changes_state;
  atomic_int holders;
  floe_callable *next; // In the session's list.
  // NULL once it is stale. Changing it takes both this lock and the session's, and reading either.
  floe_executable *executable;
  pthread_mutex_t lock;
};

// The callable for `selection`, which is compiled unless the session has it. The caller releases
// it.
FLOE_MUST_USE floe_status floe_callable_obtain(floe_session *session,
                                               const floe_selection *selection,
                                               floe_callable **callable);

// The current executable, which is compiled anew if need be. The caller releases it.
FLOE_MUST_USE floe_status floe_callable_executable(floe_callable *callable,
                                                   floe_executable **executable);

// Takes over `executable`, which may be NULL. The caller holds the session's lock.
void floe_callable_set_executable(floe_callable *callable, floe_executable *executable);

// For the session, once nobody holds the callable.
void floe_callable_destroy(floe_callable *callable);

// floe_callable_run for the right counts, with an interceptor unless that is NULL.
FLOE_MUST_USE floe_status floe_callable_run_intercepted(floe_callable *callable,
                                                        const floe_run_options *options,
                                                        floe_interceptor *interceptor,
                                                        floe_tensor *const *inputs,
                                                        floe_tensor **outputs);
