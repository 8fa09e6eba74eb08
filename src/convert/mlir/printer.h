// Prints the tokens of MLIR's syntax, in ASCII. The text gathers in a buffer, which is handed to a
// sink as it fills, so a large model is never in memory as a whole.

#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/source.h"

typedef struct floe_mlir_printer {
  floe_buffer text;
  floe_sink *sink;
  int indent; // Levels.
} floe_mlir_printer;

static inline void floe_mlir_print_text(floe_mlir_printer *printer, const char *text) {
  floe_buffer_append_text(&printer->text, text);
}

// What goes before item `index` of a list.
static inline void floe_mlir_print_comma(floe_mlir_printer *printer, size_t index) {
  floe_buffer_append(&printer->text, ", ", index ? 2 : 0);
}

// Hands the text to the sink, if there are at least `least` bytes of it.
FLOE_MUST_USE floe_status floe_mlir_flush(floe_mlir_printer *printer, size_t least);

// Starts an indented line.
void floe_mlir_print_line(floe_mlir_printer *printer);

void floe_mlir_print_integer(floe_mlir_printer *printer, int64_t integer);
void floe_mlir_print_string(floe_mlir_printer *printer, floe_bytes string);

// Whether the text needs no quotes to be a key or a symbol.
bool floe_mlir_is_bare(const char *text);

// `prefix`, which is bare or empty, and `key` as one word, in quotes if need be.
void floe_mlir_print_key(floe_mlir_printer *printer, const char *prefix, const char *key);

// "%name". No two names are spelt alike, and none ends in ".ctl" or has "$r" in it: '/' becomes
// '.', and what may not stand there becomes '$' and two hexadecimal digits.
void floe_mlir_print_value_name(floe_mlir_printer *printer, const char *name);

// Two digits for each byte. Flushes as it goes.
FLOE_MUST_USE floe_status floe_mlir_print_hex(floe_mlir_printer *printer, floe_bytes bytes);

// A string "0x…".
FLOE_MUST_USE floe_status floe_mlir_print_bytes(floe_mlir_printer *printer, floe_bytes bytes);
