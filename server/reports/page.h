// The page at "/": the models, their versions and signatures, and a command that calls each.

#pragma once

#include "floe/buffer.h"

// It needs no script, and nothing from elsewhere.
#define PAGE_SECURITY_POLICY "default-src 'none'; style-src 'unsafe-inline'; img-src data:"

// `host` is the request's Host header, or NULL.
void page_write(floe_buffer *html, const char *host);
