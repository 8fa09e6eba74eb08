#include "convert/mlir/printer.h"

#include "convert/mlir/reader.h"

floe_status floe_mlir_flush(floe_mlir_printer *printer, size_t least) {
  FLOE_TRY(floe_buffer_status(&printer->text));
  size_t size = printer->text.size;
  if (size < least) {
    return FLOE_OK;
  }
  printer->text.size = 0;
  return printer->sink->write(printer->sink, printer->text.data, size);
}

void floe_mlir_print_line(floe_mlir_printer *printer) {
  floe_mlir_print_text(printer, "\n");
  for (int i = 0; i < printer->indent; i++) {
    floe_mlir_print_text(printer, "  ");
  }
}

void floe_mlir_print_integer(floe_mlir_printer *printer, int64_t integer) {
  char digits[sizeof "-9223372036854775808"];
  char *first = digits + sizeof digits;
  uint64_t magnitude = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
  do {
    *--first = (char)('0' + magnitude % 10);
  } while (magnitude /= 10);
  if (integer < 0) {
    *--first = '-';
  }
  floe_buffer_append(&printer->text, first, (size_t)(digits + sizeof digits - first));
}

static char hex_digit(uint8_t nibble) {
  return (char)(nibble + (nibble < 10 ? '0' : 'A' - 10));
}

static char *spell_escape(char *target, char mark, uint8_t byte) {
  return mempcpy(target, (char[]){mark, hex_digit(byte >> 4), hex_digit(byte & 15)}, 3);
}

static void print_escaped(floe_mlir_printer *printer, floe_bytes string) {
  char *target = floe_buffer_extend(&printer->text, 3 * string.size);
  if (!target) {
    return;
  }
  for (size_t i = 0; i < string.size; i++) {
    uint8_t byte = (uint8_t)string.data[i];
    if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\') {
      target = spell_escape(target, '\\', byte);
    } else {
      *target++ = (char)byte;
    }
  }
  printer->text.size = (size_t)(target - printer->text.data);
}

void floe_mlir_print_string(floe_mlir_printer *printer, floe_bytes string) {
  floe_mlir_print_text(printer, "\"");
  print_escaped(printer, string);
  floe_mlir_print_text(printer, "\"");
}

static bool continues_word(const char *text) {
  while (floe_mlir_continues_word(*text)) {
    text++;
  }
  return !*text;
}

bool floe_mlir_is_bare(const char *text) {
  return floe_mlir_is_letter(*text) && continues_word(text);
}

void floe_mlir_print_key(floe_mlir_printer *printer, const char *prefix, const char *key) {
  const char *quote = (*prefix ? continues_word(key) : floe_mlir_is_bare(key)) ? "" : "\"";
  floe_mlir_print_text(printer, quote);
  floe_mlir_print_text(printer, prefix);
  print_escaped(printer, floe_bytes_of(key));
  floe_mlir_print_text(printer, quote);
}

void floe_mlir_print_value_name(floe_mlir_printer *printer, const char *name) {
  floe_mlir_print_text(printer, *name ? "%" : "%$");
  char *target = floe_buffer_extend(&printer->text, 3 * strlen(name));
  if (!target) {
    return;
  }
  for (const char *next = name; *next; next++) {
    if (floe_mlir_is_letter(*next) || *next == '-' || (floe_mlir_is_digit(*next) && next > name)) {
      *target++ = *next;
    } else if (*next == '/' && !floe_text_equal(next + 1, "ctl")) {
      *target++ = '.';
    } else {
      target = spell_escape(target, '$', (uint8_t)*next);
    }
  }
  printer->text.size = (size_t)(target - printer->text.data);
}

floe_status floe_mlir_print_hex(floe_mlir_printer *printer, floe_bytes bytes) {
  while (bytes.size) {
    size_t size = FLOE_MIN(bytes.size, FLOE_CHUNK / 2);
    const uint8_t *restrict source = (const uint8_t *)bytes.data;
    char *restrict target = floe_buffer_extend(&printer->text, 2 * size);
    if (!target) {
      return floe_no_memory();
    }
    for (size_t i = 0; i < size; i++) {
      target[2 * i] = hex_digit(source[i] >> 4);
      target[2 * i + 1] = hex_digit(source[i] & 15);
    }
    FLOE_TRY(floe_mlir_flush(printer, FLOE_CHUNK));
    bytes = floe_bytes_skip(bytes, size);
  }
  return FLOE_OK;
}

floe_status floe_mlir_print_bytes(floe_mlir_printer *printer, floe_bytes bytes) {
  floe_mlir_print_text(printer, "\"0x");
  FLOE_TRY(floe_mlir_print_hex(printer, bytes));
  floe_mlir_print_text(printer, "\"");
  return FLOE_OK;
}
