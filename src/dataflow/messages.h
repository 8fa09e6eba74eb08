// Serialized messages on their way between a caller and a module.

#pragma once

#include "convert/graph_def/importer.h"

// The tag of a field that only wraps a message, since the exporters write nothing but fields.
#define FLOE_WRAPPER_TAG (1 << 3 | FLOE_WIRE_BYTES)

// Gives the caller what the rope holds, with a NUL after it, to free with free.
FLOE_MUST_USE floe_status floe_message_deliver(const floe_rope *rope, floe_bytes *message);

// The same for the message in a rope's one field of FLOE_WRAPPER_TAG.
FLOE_MUST_USE floe_status floe_message_unwrap(const floe_rope *rope, floe_bytes *message);

// A copy of `bytes` that can stand for a file. The caller releases it.
FLOE_MUST_USE floe_status floe_message_copy(floe_bytes bytes, floe_mapping **mapping);

// An importer that reads from `mapping` into the module, which keeps both.
FLOE_MUST_USE floe_status floe_importer_create(floe_module *module, floe_mapping *mapping,
                                               floe_importer **importer);

// Adds a copy of a serialized FunctionDef, and decodes it as far as its signature.
FLOE_MUST_USE floe_status floe_module_import_function(floe_module *module, floe_bytes message,
                                                      floe_function **function);

// Decodes an AttrValue, or with `is_shape` a TensorShapeProto, into `arena`.
FLOE_MUST_USE floe_status floe_message_decode_attr(floe_arena *arena, floe_bytes message,
                                                   bool is_shape, floe_attr_value *value);

void floe_module_disown(void *module);
