#include <stdlib.h>

#include "api/unit.h"
#include "floe/floe.h"

const char *floe_version(void) {
  return FLOE_VERSION;
}

void floe_print_text(FILE *file, const char *text) {
  FLOE_SCOPED_BUFFER(printable);
  floe_buffer_append_printable(&printable, floe_bytes_of(text));
  fputs(floe_buffer_text(&printable), file);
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
