#include <stdlib.h>

#include "base/suggest.h"
#include "floe/floe.h"
#include "session/unit.h"

const char *floe_version(void) {
  return FLOE_VERSION;
}

void floe_print_text(FILE *file, const char *text) {
  FLOE_SCOPED_BUFFER(printable);
  floe_buffer_append_printable(&printable, floe_bytes_of(text));
  fputs(floe_buffer_text(&printable), file);
}

const char *floe_nearest_name(const char *wanted, const char *const *names) {
  floe_suggestions suggestions = {.wanted = wanted};
  for (; *names; names++) {
    floe_suggestions_offer(&suggestions, *names);
  }
  return suggestions.names[0];
}

floe_status floe_cancel_create(floe_cancel **cancel) {
  *cancel = calloc(1, sizeof **cancel);
  return *cancel ? FLOE_OK : floe_no_memory();
}

void floe_cancel_destroy(floe_cancel *cancel) {
  free(cancel);
}

void floe_cancel_set_callback(floe_cancel *cancel, floe_cancel_callback *callback, void *argument) {
  cancel->callback = callback;
  cancel->argument = argument;
}

void floe_cancel_set(floe_cancel *cancel, bool is_set) {
  atomic_store(&cancel->is_set, is_set);
}

floe_status floe_progress_create(floe_progress **progress) {
  *progress = calloc(1, sizeof **progress);
  return *progress ? FLOE_OK : floe_no_memory();
}

void floe_progress_destroy(floe_progress *progress) {
  free(progress);
}

floe_byte_counts floe_progress_counts(const floe_progress *progress) {
  return (floe_byte_counts){progress->reading.done, progress->reading.total, progress->writing.done,
                            progress->writing.total};
}
