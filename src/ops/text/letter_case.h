// Changes of letter case. Each function appends the changed `text` to `result`.

#pragma once

#include "base/buffer.h"

// Only the letters A to Z change.
void floe_lower_ascii(floe_bytes text, floe_buffer *result);
void floe_upper_ascii(floe_bytes text, floe_buffer *result);

// By Unicode's rules for no language in particular. What is malformed becomes U+FFFD.
void floe_lower_utf8(floe_bytes text, floe_buffer *result);
void floe_upper_utf8(floe_bytes text, floe_buffer *result);
