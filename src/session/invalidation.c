#include "session/invalidation.h"

#include "session/callable.h"

// How often a variable may make executables stale, and still be folded again.
#define TOLERATED_CHANGES 2

// Whether the reader folded a variable that is marked as written. Marks such variables as stale.
static bool mark_stale_variables(const floe_executable *reader) {
  const floe_variables *folded = &reader->unit->compilation.folded_variables;
  bool is_stale = false;
  for (size_t i = 0; i < folded->count; i++) {
    floe_folding *folding = &folded->items[i]->folding;
    folding->was_stale |= folding->is_written;
    is_stale |= folding->is_written;
  }
  return is_stale;
}

static void drop_readers(floe_session *session, floe_variables written) {
  for (size_t i = 0; i < written.count; i++) {
    written.items[i]->folding.is_written = true;
  }
  for (floe_callable *callable = session->callables; callable; callable = callable->next) {
    if (callable->executable && mark_stale_variables(callable->executable)) {
      floe_callable_set_executable(callable, NULL);
    }
  }
  for (size_t i = 0; i < written.count; i++) {
    floe_folding *folding = &written.items[i]->folding;
    folding->changes += folding->was_stale;
    folding->is_volatile = folding->changes > TOLERATED_CHANGES;
    folding->is_written = false;
    folding->was_stale = false;
  }
}

void floe_invalidate_readers(floe_session *session, floe_executable *writer) {
  if (writer->written.count == 0 || writer->looked_at == session->compilations) {
    return;
  }
  pthread_mutex_lock(&session->lock);
  drop_readers(session, writer->written);
  writer->looked_at = session->compilations;
  pthread_mutex_unlock(&session->lock);
}
