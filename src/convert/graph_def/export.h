// Module to GraphDef, MetaGraphDef or SavedModel, in wire form. Each function appends the message's
// fields to a rope, into which large tensors are spliced unread. The same module gives the same
// bytes. A rope of more than FLOE_MAX_MESSAGE_BYTES is a FLOE_LIMIT error.

#pragma once

#include "base/rope.h"
#include "ir/module.h"

typedef struct floe_export_options {
  // Puts placeholders first, and each other node of the main graph after all that it reads, as some
  // readers need. Otherwise nodes keep their order.
  bool topological;
  const char *default_tag; // For a graph that has no tags. May be NULL.
} floe_export_options;

FLOE_MUST_USE floe_status floe_export_graph_def(const floe_module *module,
                                                const floe_export_options *options,
                                                floe_rope *rope);

// Initializers and assets stay where `other_fields` names them. Any others go where all of
// TensorFlow's loaders look, and several initializers get a NoOp that waits for them.
FLOE_MUST_USE floe_status floe_export_meta_graph(const floe_module *module,
                                                 const floe_export_options *options,
                                                 floe_rope *rope);

FLOE_MUST_USE floe_status floe_export_saved_model(const floe_module *module,
                                                  const floe_export_options *options,
                                                  floe_rope *rope);

void floe_export_signature_def(const floe_signature *signature, floe_rope *rope);

// For this folder: fails if the rope lacked memory, or is too large for a message.
FLOE_MUST_USE floe_status floe_export_finish(const floe_rope *rope);
