// Translates protobuf's text form into the wire form.

#include "proto/text.h"

#include <math.h>
#include <strings.h>

#include "base/decimal.h"
#include "base/limits.h"
#include "proto/scanner.h"
#include "proto/schema.h"

typedef struct {
  floe_scanner scanner;
  floe_schema schema;
  bool refuses_unknown_fields;
  floe_rope wire;
  int depth;
} text_parser;

// The numbers of one repeated field that follow each other are packed.
typedef struct {
  const floe_field_schema *field;
  floe_wire_mark mark;
} packed_run;

// Unknown fields are parsed like known ones, as if they belonged to this, and write nothing.
static const floe_message_schema unknown_message = {"unknown", NULL, -1};

static floe_status parse_fields(text_parser *parser, const floe_message_schema *message,
                                int closer);

static floe_status expected(text_parser *parser, const char *what) {
  floe_scanner_peek(&parser->scanner);
  return floe_scanner_expected(&parser->scanner, parser->scanner.next, what);
}

static const floe_field_schema *find_field(const floe_message_schema *message, floe_bytes name) {
  for (int i = 0; i < message->count; i++) {
    const floe_field_schema *field = &message->fields[i];
    if (floe_bytes_equal(name, (floe_bytes){field->name, field->name_size})) {
      return field;
    }
  }
  return NULL;
}

static bool is_word(floe_bytes word, const char *lower_case) {
  return word.size == strlen(lower_case) && strncasecmp(word.data, lower_case, word.size) == 0;
}

static bool read_real(floe_bytes word, bool is_negative, bool is_float, uint64_t *bits) {
  double number;
  bool is_numeral = word.size && word.data[0] <= '9';
  if (is_numeral) {
    word.size -= (word.data[word.size - 1] | 0x20) == 'f';
    if ((word.size > 1 && (word.data[1] | 0x20) == 'x') || !floe_decimal_parse(word, &number)) {
      return false;
    }
  } else if (is_word(word, "inf") || is_word(word, "infinity") || is_word(word, "inff")) {
    number = INFINITY;
  } else if (is_word(word, "nan") || is_word(word, "nanf")) {
    number = NAN;
  } else {
    return false;
  }
  number = is_negative ? -number : number;
  float narrow = (float)number;
  *bits = 0;
  memcpy(bits, is_float ? (void *)&narrow : (void *)&number, is_float ? 4 : 8);
  return true;
}

static bool read_signed(floe_bytes word, bool is_negative, uint64_t largest, uint64_t *value) {
  bool fits = floe_scanner_integer(word, value) && *value <= largest + is_negative;
  *value = is_negative ? -*value : *value;
  return fits;
}

static bool read_unsigned(floe_bytes word, bool is_negative, uint64_t largest, uint64_t *value) {
  return !is_negative && floe_scanner_integer(word, value) && *value <= largest;
}

static bool read_bool(floe_bytes word, uint64_t *value) {
  *value = is_word(word, "true") || floe_bytes_is(word, "t") || floe_bytes_is(word, "1");
  return *value || is_word(word, "false") || floe_bytes_is(word, "f") || floe_bytes_is(word, "0");
}

static bool read_enum(const floe_enum_schema *schema, floe_bytes word, uint64_t *value) {
  for (int i = 0; i < schema->count; i++) {
    if (floe_bytes_is(word, schema->values[i].name)) {
      *value = (uint64_t)(int64_t)schema->values[i].number;
      return true;
    }
  }
  // An unknown name may come from a newer TensorFlow, and is read as the default, just as an
  // unknown
  // field is skipped. A data type is the exception, since a wrong one would change results.
  *value = 0;
  return word.size && word.data[0] >= 'A' && word.data[0] <= 'Z' &&
         !floe_text_equal(schema->name, "tensorflow.DataType");
}

// Gives the number as the wire holds it. Returns NULL, or what the word should have been.
static const char *read_number(const floe_enum_schema *enums, const floe_field_schema *field,
                               floe_bytes word, bool is_negative, uint64_t *value) {
  bool is_valid;
  switch (field->type) {
  case FLOE_SCHEMA_FLOAT:
  case FLOE_SCHEMA_DOUBLE:
    return read_real(word, is_negative, field->type == FLOE_SCHEMA_FLOAT, value) ? NULL
                                                                                 : "a number";
  case FLOE_SCHEMA_BOOL:
    return !is_negative && read_bool(word, value) ? NULL : "true or false";
  case FLOE_SCHEMA_ENUM:
    is_valid = (!is_negative && read_enum(&enums[field->target], word, value)) ||
               read_signed(word, is_negative, INT32_MAX, value);
    return is_valid ? NULL : enums[field->target].name;
  case FLOE_SCHEMA_INT32:
    return read_signed(word, is_negative, INT32_MAX, value) ? NULL : "an int32";
  case FLOE_SCHEMA_INT64:
    return read_signed(word, is_negative, INT64_MAX, value) ? NULL : "an int64";
  case FLOE_SCHEMA_SINT64:
    is_valid = read_signed(word, is_negative, INT64_MAX, value);
    *value = *value << 1 ^ -(*value >> 63);
    return is_valid ? NULL : "an int64";
  case FLOE_SCHEMA_UINT32:
  case FLOE_SCHEMA_FIXED32:
    return read_unsigned(word, is_negative, UINT32_MAX, value) ? NULL : "a uint32";
  default:
    return read_unsigned(word, is_negative, UINT64_MAX, value) ? NULL : "a uint64";
  }
}

static uint32_t tag_of(const floe_field_schema *field, floe_wire_type type) {
  return (uint32_t)field->number << 3 | type;
}

static void end_run(text_parser *parser, packed_run *run) {
  if (run->field) {
    floe_wire_end(&parser->wire, run->mark);
    run->field = NULL;
  }
}

static floe_status parse_number(text_parser *parser, const floe_field_schema *field,
                                packed_run *run) {
  floe_scanner_peek(&parser->scanner);
  const char *place = parser->scanner.next;
  bool is_negative = floe_scanner_accept(&parser->scanner, '-');
  uint64_t value;
  const char *wanted = read_number(parser->schema.enums, field, floe_scanner_word(&parser->scanner),
                                   is_negative, &value);
  if (wanted) {
    return floe_scanner_expected(&parser->scanner, place, wanted);
  }
  floe_wire_type type = floe_field_wire_type(field);
  if (!field->is_repeated) {
    floe_wire_put_scalar(&parser->wire, tag_of(field, type), value);
    return FLOE_OK;
  }
  if (!run->field) {
    *run = (packed_run){field, floe_wire_begin(&parser->wire, tag_of(field, FLOE_WIRE_BYTES))};
  }
  floe_wire_put_element(&parser->wire, type, value);
  return FLOE_OK;
}

static floe_status parse_message(text_parser *parser, const floe_message_schema *message) {
  int opener = floe_scanner_peek(&parser->scanner);
  if (opener != '{' && opener != '<') {
    return expected(parser, "'{'");
  }
  if (++parser->depth > FLOE_MAX_NESTING) {
    return floe_scanner_locate(
        &parser->scanner, parser->scanner.next,
        floe_fail(FLOE_LIMIT, "messages are nested past the limit of %d", FLOE_MAX_NESTING));
  }
  parser->scanner.next++;
  FLOE_TRY(parse_fields(parser, message, opener == '{' ? '}' : '>'));
  parser->scanner.next++;
  parser->depth--;
  return FLOE_OK;
}

static floe_status skip_value(text_parser *parser, bool has_colon) {
  int next = floe_scanner_peek(&parser->scanner);
  if (next == '{' || next == '<') {
    return parse_message(parser, &unknown_message);
  }
  if (!has_colon) {
    return expected(parser, "':' or '{'");
  }
  if (floe_scanner_at_string(&parser->scanner)) {
    size_t size = parser->wire.buffer.size;
    FLOE_TRY(floe_scanner_string(&parser->scanner, &parser->wire.buffer));
    parser->wire.buffer.size = size;
    return FLOE_OK;
  }
  floe_scanner_accept(&parser->scanner, '-');
  return floe_scanner_word(&parser->scanner).size ? FLOE_OK : expected(parser, "a value");
}

static floe_status parse_value(text_parser *parser, const floe_field_schema *field, bool has_colon,
                               packed_run *run) {
  if (!field) {
    return skip_value(parser, has_colon);
  }
  if (floe_field_wire_type(field) != FLOE_WIRE_BYTES) {
    return parse_number(parser, field, run);
  }
  floe_wire_mark mark = floe_wire_begin(&parser->wire, tag_of(field, FLOE_WIRE_BYTES));
  if (field->type == FLOE_SCHEMA_MESSAGE) {
    FLOE_TRY(parse_message(parser, &parser->schema.messages[field->target]));
  } else {
    FLOE_TRY(floe_scanner_string(&parser->scanner, &parser->wire.buffer));
  }
  floe_wire_end(&parser->wire, mark);
  return FLOE_OK;
}

// What follows a field's name: one value or a list. `field` is NULL if it is unknown.
static floe_status parse_values(text_parser *parser, const floe_field_schema *field,
                                packed_run *run) {
  if (run->field != field) {
    end_run(parser, run);
  }
  bool has_colon = floe_scanner_accept(&parser->scanner, ':');
  if (field && field->type != FLOE_SCHEMA_MESSAGE && !has_colon) {
    return expected(parser, "':'");
  }
  if ((field && !field->is_repeated) || !floe_scanner_accept(&parser->scanner, '[')) {
    return parse_value(parser, field, has_colon, run);
  }
  if (floe_scanner_accept(&parser->scanner, ']')) {
    return FLOE_OK;
  }
  do {
    FLOE_TRY(parse_value(parser, field, has_colon, run));
  } while (floe_scanner_accept(&parser->scanner, ','));
  return floe_scanner_accept(&parser->scanner, ']') ? FLOE_OK : expected(parser, "',' or ']'");
}

// After '[': the address of the type that an Any holds, or the name of an extension.
static floe_status parse_bracketed(text_parser *parser, const floe_message_schema *message,
                                   packed_run *run) {
  FLOE_SCOPED_BUFFER(address);
  floe_bytes name;
  do {
    name = floe_scanner_word(&parser->scanner);
    if (name.size == 0) {
      return expected(parser, "the name of a type");
    }
    floe_buffer_printf(&address, "%s%.*s", address.size ? "/" : "", FLOE_SHOW(name));
  } while (floe_scanner_accept(&parser->scanner, '/'));
  FLOE_TRY(floe_buffer_status(&address));
  if (!floe_scanner_accept(&parser->scanner, ']')) {
    return expected(parser, "']'");
  }
  if (message != &floe_message_schemas[FLOE_MESSAGE_ANY]) {
    return parse_values(parser, NULL, run);
  }
  floe_scanner_accept(&parser->scanner, ':');
  floe_wire_put_bytes(&parser->wire, FLOE_PB_ANY_TYPE_URL, floe_buffer_bytes(&address));
  floe_wire_mark mark = floe_wire_begin(&parser->wire, FLOE_PB_ANY_VALUE);
  FLOE_TRY(parse_message(parser, floe_schema_find(name) ?: &unknown_message));
  floe_wire_end(&parser->wire, mark);
  return FLOE_OK;
}

// Stops in front of `closer`.
static floe_status parse_fields(text_parser *parser, const floe_message_schema *message,
                                int closer) {
  packed_run run = {0};
  while (floe_scanner_peek(&parser->scanner) != closer) {
    floe_bytes name = floe_scanner_word(&parser->scanner);
    if (name.size) {
      const floe_field_schema *field = find_field(message, name);
      if (!field && parser->refuses_unknown_fields && message->count >= 0) {
        return floe_scanner_locate(
            &parser->scanner, name.data,
            floe_fail(FLOE_INVALID, "%s has no field '%.*s'", message->name, FLOE_SHOW(name)));
      }
      FLOE_TRY(parse_values(parser, field, &run));
    } else if (floe_scanner_accept(&parser->scanner, '[')) {
      FLOE_TRY(parse_bracketed(parser, message, &run));
    } else {
      return expected(parser, closer == '}'   ? "a field or '}'"
                              : closer == '>' ? "a field or '>'"
                                              : "a field");
    }
    if (!floe_scanner_accept(&parser->scanner, ',')) {
      floe_scanner_accept(&parser->scanner, ';');
    }
  }
  end_run(parser, &run);
  return floe_rope_status(&parser->wire);
}

floe_status floe_proto_from_text(floe_message message, floe_bytes text, floe_mapping **wire) {
  text_parser parser = {floe_scanner_over(text), {floe_message_schemas, floe_enum_schemas}};
  floe_status status = parse_fields(&parser, &floe_message_schemas[message], FLOE_SCANNER_END);
  if (status == FLOE_OK) {
    status = floe_mapping_adopt(parser.wire.buffer.data, parser.wire.buffer.size, wire);
    parser.wire.buffer = (floe_buffer){0};
  }
  floe_rope_free(&parser.wire);
  return status;
}

floe_status floe_proto_parse_text(const floe_schema *schema, int index, floe_bytes text,
                                  floe_buffer *message) {
  text_parser parser = {floe_scanner_over(text), *schema, true, {*message}};
  floe_status status = parse_fields(&parser, &schema->messages[index], FLOE_SCANNER_END);
  *message = parser.wire.buffer;
  return status;
}

bool floe_proto_text_fits(floe_message message, floe_bytes text) {
  floe_scanner scanner = floe_scanner_over(text);
  return find_field(&floe_message_schemas[message], floe_scanner_word(&scanner)) != NULL;
}

bool floe_proto_is_text(floe_bytes contents) {
  bool has_control = false;
  for (size_t i = 0; i < FLOE_MIN(contents.size, 4096) && !has_control; i++) {
    unsigned char byte = (unsigned char)contents.data[i];
    has_control = byte < '\t' || (byte > '\r' && byte < ' ');
  }
  if (!has_control) {
    return true;
  }
  // Text may hold control bytes too, in a string or a comment. It is still taken for text if it
  // starts with the name of a field, and does not parse as the wire form.
  floe_scanner scanner = floe_scanner_over(contents);
  bool has_name = floe_scanner_word(&scanner).size > 1;
  int next = floe_scanner_peek(&scanner);
  if (!has_name || (next != ':' && next != '{' && next != '<')) {
    return false;
  }
  floe_field field;
  floe_status status = floe_wire_find(contents, 0, &field);
  bool is_malformed = status != FLOE_OK;
  floe_status_free(status);
  return is_malformed;
}
