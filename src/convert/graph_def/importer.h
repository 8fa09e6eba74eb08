// What the parts of the importer share. It lives as long as its module, to decode functions late.

#pragma once

#include "ir/module.h"
#include "platform/mapping.h"
#include "proto/wire.h"

typedef struct floe_importer {
  floe_function_loader loader; // First, so that a function's loader leads here.
  floe_module *module;
  floe_mapping *mapping; // NULL to copy all tensors.
  bool for_execution;
  struct floe_attr_cache *attr_cache; // Made when first needed.
  size_t result_count;                // Of all nodes so far.
} floe_importer;

// A copy of `bytes` in the module. Fails on a NUL, at which the name would seem to end.
FLOE_MUST_USE floe_status floe_import_name(floe_importer *importer, floe_bytes bytes,
                                           const char **name);

// As floe_import_name, but NULL for an empty one.
FLOE_MUST_USE floe_status floe_import_optional_name(floe_importer *importer, floe_bytes bytes,
                                                    const char **name);

// Sets a field that floe has no use for aside, to be written back as it is.
static inline void floe_import_set_aside(floe_buffer *others, const floe_field *field) {
  floe_buffer_append(others, field->raw.data, field->raw.size);
}

// Ends the walk of `reader`, and moves what was set aside on it into the module.
FLOE_MUST_USE floe_status floe_import_finish(floe_importer *importer,
                                             const floe_wire_reader *reader,
                                             const floe_buffer *others, floe_bytes *kept);

// The occurrences of a repeated field, and the least part of their message that holds them all.
typedef struct floe_field_run {
  floe_bytes span;
  size_t count;
} floe_field_run;

static inline void floe_field_run_add(floe_field_run *run, const floe_field *field) {
  const char *start = run->count++ ? run->span.data : field->raw.data;
  run->span = (floe_bytes){start, (size_t)(field->raw.data - start) + field->raw.size};
}

FLOE_MUST_USE floe_status floe_field_run_find(floe_bytes message, uint32_t tag,
                                              floe_field_run *run);

// Reads the next field that has this tag.
FLOE_WIRE_INLINE bool floe_wire_next_of(floe_wire_reader *reader, uint32_t tag, floe_field *field) {
  while (floe_wire_next(reader, field)) {
    if (field->tag == tag) {
      return true;
    }
  }
  return false;
}

// The payload of the first field with this tag, or nothing. What follows it is never touched.
static inline floe_bytes floe_wire_first(floe_bytes message, uint32_t tag) {
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  return floe_wire_next_of(&reader, tag, &field) ? field.bytes : (floe_bytes){0};
}

// Splits an entry of a map from strings to strings or messages.
FLOE_MUST_USE floe_status floe_import_entry(floe_bytes entry, floe_bytes *key, floe_bytes *value);
