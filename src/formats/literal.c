#include "formats/literal.h"

#include <jansson.h>
#include <stdlib.h>

#include "base/decimal.h"
#include "formats/example.h"
#include "tensor/convert.h"

static floe_status store_number(const json_t *value, floe_dtype dtype, void *element) {
  double real = json_is_true(value) ? 1 : json_number_value(value);
  if (floe_dtype_is(dtype, FLOE_KIND_FLOAT | FLOE_KIND_COMPLEX)) {
    FLOE_REQUIRE(json_is_number(value), "a number is needed for %s", floe_dtype_name(dtype));
    floe_convert(dtype, element, FLOE_FLOAT64, &real, 1);
    return FLOE_OK;
  }
  FLOE_REQUIRE(json_is_integer(value) || (dtype == FLOE_BOOL && json_is_boolean(value)), "%s",
               dtype == FLOE_BOOL ? "true or false is needed" : "an integer is needed");
  int64_t integer = json_is_integer(value) ? json_integer_value(value) : (int64_t)real;
  int64_t stored;
  floe_convert(dtype, element, FLOE_INT64, &integer, 1);
  floe_convert(FLOE_INT64, &stored, dtype, element, 1);
  FLOE_REQUIRE(stored == integer && (integer >= 0 || dtype != FLOE_UINT64),
               "%" PRId64 " does not fit into %s", integer, floe_dtype_name(dtype));
  return FLOE_OK;
}

static floe_status store(const json_t *value, int axis, floe_tensor *tensor, int64_t *next,
                         floe_arena *arena) {
  if (axis < tensor->shape.rank) {
    FLOE_REQUIRE(json_is_array(value) &&
                     (int64_t)json_array_size(value) == tensor->shape.dims[axis],
                 "its lists differ in length");
    for (size_t i = 0; i < json_array_size(value); i++) {
      FLOE_TRY(store(json_array_get(value, i), axis + 1, tensor, next, arena));
    }
    return FLOE_OK;
  }
  void *element = (char *)tensor->data + (size_t)(*next)++ * floe_dtype_size(tensor->dtype);
  if (tensor->dtype != FLOE_STRING) {
    return store_number(value, tensor->dtype, element);
  }
  if (json_is_object(value)) {
    return floe_example_encode(value, arena, element);
  }
  FLOE_REQUIRE(json_is_string(value), "a string in double quotes is needed");
  *(floe_bytes *)element = (floe_bytes){json_string_value(value), json_string_length(value)};
  return FLOE_OK;
}

static floe_status from_json(const json_t *root, floe_dtype dtype, floe_tensor **tensor) {
  floe_shape shape = {0};
  for (const json_t *list = root; json_is_array(list); list = json_array_get(list, 0)) {
    FLOE_TRY(floe_shape_append(&shape, (int64_t)json_array_size(list)));
  }
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_TENSOR(made);
  FLOE_TRY(floe_tensor_new(dtype, &shape, &made));
  FLOE_TRY(store(root, 0, made, &(int64_t){0}, &arena));
  FLOE_TRY(floe_tensor_seal(made));
  *tensor = floe_tensor_retain(made);
  return FLOE_OK;
}

floe_status floe_literal_parse(const char *text, floe_dtype dtype, floe_tensor **tensor) {
  floe_bytes bytes = floe_bytes_of(text);
  if (dtype == FLOE_STRING && text[0] != '[' && text[0] != '"') {
    return floe_tensor_from(FLOE_STRING, FLOE_SCALAR, &bytes, tensor);
  }
  FLOE_REQUIRE(dtype == FLOE_STRING || floe_dtype_converts(dtype), "a %s cannot be typed",
               floe_dtype_name(dtype));
  // Python's spellings of a scalar, which JSON lacks: True, .5, nan.
  double real;
  json_error_t error;
  if (floe_dtype_is(dtype, FLOE_KIND_FLOAT) && floe_decimal_parse(bytes, &real)) {
    FLOE_TRY(floe_tensor_new(dtype, FLOE_SCALAR, tensor));
    floe_convert(dtype, (*tensor)->data, FLOE_FLOAT64, &real, 1);
    return FLOE_OK;
  }
  text = floe_text_equal(text, "True") ? "true" : floe_text_equal(text, "False") ? "false" : text;
  json_t *root = json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
  FLOE_REQUIRE(root, "'%.*s' is no value such as 1.5, true or [[1,2]]: %s", FLOE_SHOW(bytes),
               error.text);
  floe_status status = from_json(root, dtype, tensor);
  json_decref(root);
  return status ? floe_annotate(status, "value '%.*s'", FLOE_SHOW(bytes)) : FLOE_OK;
}

floe_status floe_literal_shape(const char *text, floe_shape *shape) {
  const char *next = text + strspn(text, "[( ");
  shape->rank = 0;
  while (next[strspn(next, "]) ")]) {
    char *end = (char *)next + 1;
    errno = 0;
    int64_t dim = *next == '?' ? FLOE_UNKNOWN : strtoll(next, &end, 10);
    FLOE_REQUIRE(end != next && !errno && dim >= FLOE_UNKNOWN && strchr(",]) ", *end),
                 "'%s' is no shape such as 1,224,224,3 or ?,128", text);
    FLOE_TRY(floe_shape_append(shape, dim));
    next = end + strspn(end, ", ");
  }
  return FLOE_OK;
}
