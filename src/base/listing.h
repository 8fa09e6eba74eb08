// The candidates or culprits that an error lists: "'a', 'b', and 40 more". A model may have any
// number of them, so only the first few are spelt out.

#pragma once

#include "base/buffer.h"

typedef struct floe_listing {
  floe_buffer text;
  size_t count; // Of all items, spelt out or not.
} floe_listing;

static inline void floe_listing_free(floe_listing *listing) {
  floe_buffer_free(&listing->text);
}

// Declares an empty listing that is freed when its scope ends.
#define FLOE_SCOPED_LISTING(name)                                                                  \
  __attribute__((cleanup(floe_listing_free))) floe_listing name = {0}

FLOE_PRINTF(2) void floe_listing_add(floe_listing *listing, const char *format, ...);

// Call it once, after the last item. The text lives as long as the listing.
const char *floe_listing_finish(floe_listing *listing);
