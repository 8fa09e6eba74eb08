// Protobuf's text form. It is translated to and from the wire form, which alone gets decoded.

#pragma once

#include "platform/mapping.h"
#include "proto/generated/tags.h"

// Whether a file holds text rather than the wire form. Its start nearly always tells.
bool floe_proto_is_text(floe_bytes contents);

// Whether the first field of `text` is one that the message has. Since unknown fields are skipped,
// this, and not a failure to parse, is what tells one kind of message from another.
bool floe_proto_text_fits(floe_message message, floe_bytes text);

// Translates text into wire bytes, which the caller releases. Fields that the schema lacks are left
// out. Errors start with "line L, column C".
FLOE_MUST_USE floe_status floe_proto_from_text(floe_message message, floe_bytes text,
                                               floe_mapping **wire);

// Prints wire bytes as TensorFlow does, in ASCII. Fields that the schema lacks are left out.
FLOE_MUST_USE floe_status floe_proto_to_text(floe_message message, floe_bytes wire,
                                             floe_sink *sink);
