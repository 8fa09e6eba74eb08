#include "base/listing.h"

#define MOST_SPELT_OUT 12

void floe_listing_add(floe_listing *listing, const char *format, ...) {
  listing->count++;
  if (listing->count > MOST_SPELT_OUT) {
    return;
  }
  if (listing->count > 1) {
    floe_buffer_append_text(&listing->text, ", ");
  }
  va_list arguments;
  va_start(arguments, format);
  floe_buffer_vprintf(&listing->text, format, arguments);
  va_end(arguments);
}

const char *floe_listing_finish(floe_listing *listing) {
  if (listing->count > MOST_SPELT_OUT) {
    floe_buffer_printf(&listing->text, ", and %zu more", listing->count - MOST_SPELT_OUT);
  }
  return floe_buffer_text(&listing->text);
}
