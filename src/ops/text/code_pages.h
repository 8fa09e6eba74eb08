// The encodings from before Unicode, with one or two bytes to a character. The C library's iconv
// has their tables.

#pragma once

#include "ops/text/encoding.h"

typedef struct floe_code_page floe_code_page;

// `key` is a name in lower case, without punctuation. NULL if there is no such page.
const floe_code_page *floe_code_page_find(const char *key);

// The converter serves one thread, and is valid as long as `arena`.
FLOE_MUST_USE floe_status floe_code_page_open(floe_arena *arena, const floe_code_page *page,
                                              iconv_t *converter);

// As floe_decoder_take.
FLOE_MUST_USE floe_status floe_code_page_take(const floe_code_page *page, iconv_t converter,
                                              floe_bytes *rest, int32_t *point);
