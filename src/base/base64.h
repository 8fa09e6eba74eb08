// Base64, as in RFC 4648.

#pragma once

#include "base/buffer.h"

typedef enum floe_base64_alphabet {
  FLOE_BASE64_STANDARD, // Ends in '+' and '/'.
  FLOE_BASE64_WEB_SAFE, // Ends in '-' and '_'.
} floe_base64_alphabet;

void floe_base64_encode(floe_buffer *text, floe_bytes bytes, floe_base64_alphabet alphabet,
                        bool pads);

// Appends the bytes that `text` spells, with or without padding.
FLOE_MUST_USE floe_status floe_base64_decode(floe_buffer *bytes, floe_bytes text,
                                             floe_base64_alphabet alphabet);
