#include "api/attributes.h"

#include "base/suggest.h"
#include "formats/literal.h"

static floe_status parse_dtype(const char *text, floe_attr_value *value) {
  for (floe_dtype dtype = FLOE_FLOAT32; dtype < FLOE_DTYPE_COUNT; dtype++) {
    if (floe_dtype_size(dtype) && floe_text_equal(floe_dtype_name(dtype), text)) {
      *value = floe_attr_type(dtype);
      return FLOE_OK;
    }
  }
  return floe_fail(FLOE_INVALID, "'%s' is no type such as float32", text);
}

static floe_status parse_scalar(const char *text, floe_dtype dtype, void *scalar) {
  FLOE_SCOPED_TENSOR(tensor);
  FLOE_TRY(floe_literal_parse(text, dtype, &tensor));
  FLOE_REQUIRE(tensor->shape.rank == 0, "it takes one value, not the list %s", text);
  floe_copy(scalar, tensor->data, floe_tensor_size(tensor));
  return FLOE_OK;
}

// `kind` is as an OpDef spells it, and may be followed by the ")" of "list(kind)".
static floe_status parse_item(floe_arena *arena, const char *kind, floe_bytes item,
                              floe_attr_value *value) {
  floe_bytes name = {kind, strcspn(kind, ")")};
  const char *text;
  FLOE_TRY(floe_arena_text(arena, item, &text));
  if (floe_bytes_is(name, "string")) {
    *value = floe_attr_string(text);
    return FLOE_OK;
  }
  if (floe_bytes_is(name, "int")) {
    *value = floe_attr_int(0);
    return parse_scalar(text, FLOE_INT64, &value->integer);
  }
  if (floe_bytes_is(name, "float")) {
    *value = floe_attr_float(0);
    return parse_scalar(text, FLOE_FLOAT32, &value->real);
  }
  if (floe_bytes_is(name, "bool")) {
    *value = floe_attr_bool(false);
    return parse_scalar(text, FLOE_BOOL, &value->flag);
  }
  if (floe_bytes_is(name, "shape")) {
    floe_shape shape;
    FLOE_TRY(floe_literal_shape(text, &shape));
    return floe_attr_shape(arena, &shape, value);
  }
  return floe_bytes_is(name, "type")
             ? parse_dtype(text, value)
             : floe_fail(FLOE_UNSUPPORTED, "a %.*s needs a model", FLOE_SHOW(name));
}

// Items are parted by the commas that no inner bracket holds.
static floe_status parse_list(floe_arena *arena, const char *kind, const char *text,
                              floe_attr_value *value) {
  FLOE_VECTOR(floe_attr_value) items = {0};
  FLOE_REQUIRE(text[0] == '[' && floe_bytes_ends_with(floe_bytes_of(text), "]"),
               "it takes a list in brackets, not '%s'", text);
  const char *end = text + strlen(text) - 1;
  for (const char *next = text + 1; (next += strspn(next, " ")) < end; next++) {
    const char *start = next;
    for (int depth = 0; next < end && (depth || *next != ','); next++) {
      depth += (*next == '[') - (*next == ']');
    }
    floe_attr_value item;
    FLOE_TRY(parse_item(arena, kind, (floe_bytes){start, (size_t)(next - start)}, &item));
    FLOE_TRY(FLOE_PUSH(arena, &items, item));
  }
  *value = floe_attr_list(items.items, items.count);
  return FLOE_OK;
}

static floe_status fail_unknown(const floe_op_def *op, const char *name) {
  FLOE_SCOPED_BUFFER(hint);
  floe_suggestions suggestions = {.wanted = name};
  for (size_t i = 0; i < op->attr_count; i++) {
    floe_suggestions_offer(&suggestions, op->attrs[i].name);
  }
  return floe_fail(FLOE_NOT_FOUND, "there is no attribute '%s'%s", name,
                   floe_suggestions_text(&suggestions, &hint));
}

floe_status floe_attribute_parse(floe_arena *arena, const floe_op_def *op, const char *setting,
                                 floe_attr *attribute) {
  const char *text = strchr(setting, '=');
  FLOE_REQUIRE(text, "an attribute needs the form NAME=VALUE, unlike '%s'", setting);
  FLOE_TRY(
      floe_arena_text(arena, (floe_bytes){setting, (size_t)(text - setting)}, &attribute->name));
  const floe_attr_def *def = floe_op_def_attr(op, attribute->name);
  if (!def) {
    return fail_unknown(op, attribute->name);
  }
  const char *item_kind = strchr(def->type, '(');
  if (item_kind) {
    FLOE_TRY_IN(parse_list(arena, item_kind + 1, text + 1, &attribute->value), "attribute '%s'",
                def->name);
  } else {
    FLOE_TRY_IN(parse_item(arena, def->type, floe_bytes_of(text + 1), &attribute->value),
                "attribute '%s'", def->name);
  }
  return FLOE_OK;
}
