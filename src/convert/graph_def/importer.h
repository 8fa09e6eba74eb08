// The state that all parts of importing one GraphDef share, and what they all need.
//
// Importing turns protobuf's wire form straight into a module, with no message structs between. The
// importer lives as long as its module, because a function is decoded only when something first
// calls it.
//
// Converting a model must lose nothing, so fields that floe has no use for are kept as raw bytes,
// in members called `unknown_fields`, and written back by the exporter.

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

// Appends a field that floe has no use for to `others`.
static inline void floe_import_keep_unknown(floe_buffer *others, const floe_field *field) {
  floe_buffer_append(others, field->raw.data, field->raw.size);
}

// Fails if `reader` met malformed bytes, and else copies `others` into the module as `kept`.
FLOE_MUST_USE floe_status floe_import_finish(floe_importer *importer,
                                             const floe_wire_reader *reader,
                                             const floe_buffer *others, floe_bytes *kept);
