// A GraphDef has no place for a signature, so floe notes one where other readers do not look: in
// fields that the schema lacks or, in the text form, in comments at the top.
//
//   # floe.signature of 12 nodes
//   #| inputs {
//   #|   key: "image"
//
// A note counts only while the graph has that many nodes, and the tensors that it names. So it does
// not outlive an edit by another tool.

#pragma once

#include "base/rope.h"
#include "ir/module.h"
#include "platform/mapping.h"

// These do nothing unless the module is a bare graph with a signature. The first appends to a
// GraphDef's fields, and the second writes what goes before its text.
void floe_signature_note_export(const floe_module *module, floe_rope *rope);
FLOE_MUST_USE floe_status floe_signature_note_print(const floe_module *module, floe_sink *sink);

// These give the signature, if there is a note that counts, to a module that was just imported from
// a GraphDef. The first takes the note out of its unknown fields.
FLOE_MUST_USE floe_status floe_signature_note_import(floe_module *module);
FLOE_MUST_USE floe_status floe_signature_note_parse(floe_module *module, floe_bytes text);
