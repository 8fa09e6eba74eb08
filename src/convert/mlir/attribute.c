#include "convert/mlir/attribute.h"

#include "convert/mlir/number.h"
#include "convert/mlir/record.h"
#include "convert/mlir/tensor.h"
#include "convert/mlir/type.h"

static const floe_mlir_record reference_record = {
    .attr_prefix = "",
    .attrs_offset = offsetof(floe_function_ref, attrs),
};

void floe_mlir_print_symbol(floe_mlir_printer *printer, const char *name) {
  floe_mlir_print_text(printer, "@");
  floe_mlir_print_key(printer, "", name);
}

floe_status floe_mlir_read_symbol(floe_mlir_reader *reader, const char **name) {
  FLOE_TRY(floe_mlir_expect(reader, "@"));
  return floe_mlir_read_key(reader, name);
}

static floe_status print_reference(floe_mlir_printer *printer, const floe_function_ref *reference) {
  floe_mlir_print_text(printer, "#tf_type.func<");
  if (*reference->name) {
    floe_mlir_print_symbol(printer, reference->name);
  } else {
    floe_mlir_print_text(printer, "\"\"");
  }
  floe_mlir_print_text(printer, ", ");
  FLOE_TRY(floe_mlir_print_record(printer, &reference_record, reference));
  floe_mlir_print_text(printer, ">");
  return FLOE_OK;
}

static floe_status print_list(floe_mlir_printer *printer, const floe_attr_value *list) {
  floe_mlir_print_text(printer, "[");
  for (size_t i = 0; i < list->list.count; i++) {
    floe_mlir_print_comma(printer, i);
    FLOE_TRY(floe_mlir_print_value(printer, &list->list.items[i]));
  }
  floe_mlir_print_text(printer, "]");
  return FLOE_OK;
}

floe_status floe_mlir_print_value(floe_mlir_printer *printer, const floe_attr_value *value) {
  switch (value->kind) {
  case FLOE_ATTR_NONE:
    floe_mlir_print_text(printer, "unit");
    break;
  case FLOE_ATTR_STRING:
    floe_mlir_print_string(printer, value->string);
    break;
  case FLOE_ATTR_INT:
    floe_mlir_print_integer(printer, value->integer);
    break;
  case FLOE_ATTR_FLOAT:
    floe_mlir_print_number(printer, FLOE_FLOAT32, &value->real);
    floe_mlir_print_text(printer, " : f32");
    break;
  case FLOE_ATTR_BOOL:
    floe_mlir_print_number(printer, FLOE_BOOL, &value->flag);
    break;
  case FLOE_ATTR_TYPE:
    floe_mlir_print_dtype(printer, value->dtype);
    break;
  case FLOE_ATTR_SHAPE:
    floe_mlir_print_text(printer, "#tf_type.shape");
    floe_mlir_print_shape(printer, value);
    break;
  case FLOE_ATTR_PLACEHOLDER:
    floe_mlir_print_text(printer, "#tf_type.placeholder<");
    floe_mlir_print_string(printer, floe_bytes_of(value->placeholder));
    floe_mlir_print_text(printer, ">");
    break;
  case FLOE_ATTR_TENSOR:
    return floe_mlir_print_tensor(printer, value->tensor);
  case FLOE_ATTR_FUNCTION:
    return print_reference(printer, value->function);
  case FLOE_ATTR_LIST:
    return print_list(printer, value);
  }
  return FLOE_OK;
}

// <@name, {attributes}>, or only @name.
static floe_status read_reference(floe_mlir_reader *reader, floe_attr_value *value) {
  floe_function_ref *reference;
  FLOE_TRY(FLOE_NEW(reader->arena, reference, 1));
  *value = (floe_attr_value){FLOE_ATTR_FUNCTION, .function = reference};
  if (floe_mlir_peek(reader) == '@') {
    return floe_mlir_read_symbol(reader, &reference->name);
  }
  FLOE_TRY(floe_mlir_expect(reader, "<"));
  reference->name = "";
  if (!floe_mlir_accept_token(reader, "\"\"")) {
    FLOE_TRY(floe_mlir_read_symbol(reader, &reference->name));
  }
  FLOE_TRY(floe_mlir_expect(reader, ","));
  FLOE_TRY(floe_mlir_read_record(reader, &reference_record, reference));
  return floe_mlir_expect(reader, ">");
}

static floe_status read_list(floe_mlir_reader *reader, floe_attr_value *list) {
  FLOE_VECTOR(floe_attr_value) items = {0};
  FLOE_TRY(floe_mlir_open(reader, '['));
  while (floe_mlir_has_item(reader, items.count)) {
    const char *place = floe_mlir_position(reader);
    floe_attr_value item;
    FLOE_TRY(floe_mlir_read_value(reader, reader->arena, &item));
    FLOE_MLIR_REQUIRE(reader, place,
                      item.kind != FLOE_ATTR_NONE && item.kind != FLOE_ATTR_LIST &&
                          item.kind != FLOE_ATTR_PLACEHOLDER,
                      "a list cannot hold a list, a placeholder or a unit");
    FLOE_TRY(FLOE_PUSH(&reader->scratch, &items, item));
  }
  floe_attr_value *kept;
  FLOE_TRY(FLOE_NEW(reader->arena, kept, items.count));
  floe_copy(kept, items.items, items.count * sizeof *kept);
  *list = floe_attr_list(kept, items.count);
  return floe_mlir_close(reader, ']');
}

// Whichever width the text gives, TensorFlow's attributes are int64 and float32.
static floe_status read_number(floe_mlir_reader *reader, floe_bytes number,
                               floe_attr_value *value) {
  floe_dtype dtype = memchr(number.data, '.', number.size) ? FLOE_FLOAT32 : FLOE_INT64;
  if (floe_mlir_accept(reader, ':')) {
    const char *place = floe_mlir_position(reader);
    FLOE_TRY(floe_mlir_read_dtype(reader, &dtype));
    FLOE_MLIR_REQUIRE(reader, place,
                      dtype == FLOE_FLOAT32 || dtype == FLOE_INT32 || dtype == FLOE_INT64,
                      "a number's type is i64, i32 or f32");
  }
  value->kind = dtype == FLOE_FLOAT32 ? FLOE_ATTR_FLOAT : FLOE_ATTR_INT;
  return dtype == FLOE_FLOAT32
             ? floe_mlir_store_number(reader, number, FLOE_FLOAT32, &value->real)
             : floe_mlir_store_number(reader, number, FLOE_INT64, &value->integer);
}

static floe_status read_dialect_value(floe_mlir_reader *reader, floe_attr_value *value) {
  if (floe_mlir_accept_token(reader, "#tf_type.shape")) {
    return floe_mlir_read_shape(reader, value);
  }
  if (floe_mlir_accept_token(reader, "#tf_type.func") || floe_mlir_peek(reader) == '@') {
    return read_reference(reader, value);
  }
  if (!floe_mlir_accept_token(reader, "#tf_type.placeholder")) {
    return floe_mlir_expected(reader, "an attribute's value");
  }
  value->kind = FLOE_ATTR_PLACEHOLDER;
  FLOE_TRY(floe_mlir_expect(reader, "<"));
  FLOE_TRY(floe_mlir_read_name(reader, &value->placeholder));
  return floe_mlir_expect(reader, ">");
}

floe_status floe_mlir_read_value(floe_mlir_reader *reader, floe_arena *owner,
                                 floe_attr_value *value) {
  *value = (floe_attr_value){FLOE_ATTR_NONE};
  int first = floe_mlir_peek(reader);
  if (first == '"') {
    value->kind = FLOE_ATTR_STRING;
    FLOE_TRY(floe_mlir_read_string(reader, &value->string));
    return floe_arena_text(reader->arena, value->string, &value->string.data);
  }
  if (first == '[') {
    return read_list(reader, value);
  }
  floe_bytes number = floe_mlir_take_number(reader);
  if (number.size) {
    return read_number(reader, number, value);
  }
  if (floe_mlir_at_tensor(reader)) {
    value->kind = FLOE_ATTR_TENSOR;
    return floe_mlir_read_tensor(reader, owner, &value->tensor);
  }
  if (floe_mlir_accept_token(reader, "true") || floe_mlir_accept_token(reader, "false")) {
    *value = floe_attr_bool(first == 't');
    return FLOE_OK;
  }
  if (floe_mlir_accept_token(reader, "unit")) {
    return FLOE_OK;
  }
  if (floe_mlir_is_letter(first) || first == '!' || first == '{') {
    value->kind = FLOE_ATTR_TYPE;
    return floe_mlir_read_dtype(reader, &value->dtype);
  }
  return read_dialect_value(reader, value);
}
