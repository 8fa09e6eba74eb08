// A session from the inside.
//
// Its source is never changed. Each callable is compiled in a unit that is derived from it, and
// that shares its variables and tables.

#pragma once

#include "floe/session.h"
#include "passes/pipeline.h"
#include "session/unit.h"

struct floe_session {
  floe_object object;
  floe_unit *source;
  floe_arena arena;
  const char *path;        // For errors. NULL for a model that came as bytes.
  floe_selection defaults; // What the options gave.
  // NULL, or what runs in place of all simplifying and fusing. Such a session is a reference to
  // compare others with.
  floe_pipeline *reference_pipeline;
  floe_signature_summaries signatures;

  // Held while compiling, which leaves marks on the source's nodes. It guards the list of
  // callables, and no run needs it unless it must compile or writes state.
  pthread_mutex_t lock;
  pthread_mutex_t *graph_lock;       // Also held while compiling, if the source's graph may grow.
  floe_callable *callables;          // The last to be asked for is first.
  atomic_uint_fast64_t compilations; // How many have started. See invalidation.h.
};

// floe_session_open and floe_session_open_bytes in one.
FLOE_MUST_USE floe_status floe_session_create(const floe_model_origin *origin,
                                              const floe_options *options, floe_session **session);

// A session without signatures over `source`, which it takes over even on failure.
FLOE_MUST_USE floe_status floe_session_adopt(floe_unit *source, floe_session **session);
