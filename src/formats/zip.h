// Reads the members of a zip archive that lies in memory.

#pragma once

#include "base/arena.h"
#include "platform/mapping.h"

#define FLOE_ZIP_MAGIC "PK\x03\x04"

typedef struct floe_zip floe_zip;

// A member's contents, and the mapping that they are a part of.
typedef struct floe_zip_member {
  floe_mapping *mapping;
  floe_bytes contents;
} floe_zip_member;

// The archive lives in `arena`, and borrows the mapping.
FLOE_MUST_USE floe_status floe_zip_open(floe_arena *arena, floe_mapping *mapping, floe_zip **zip);

// The members' names, with '/' between folders even if the archive has '\'.
floe_names floe_zip_names(const floe_zip *zip);

// Checks the member's CRC. One that is not compressed stays in the archive's mapping; another gets
// a mapping that the arena holds. `member->mapping` is NULL if there is none of that name.
FLOE_MUST_USE floe_status floe_zip_read(floe_zip *zip, const char *name, floe_zip_member *member);
