#include "formats/literal.h"

#include <stdlib.h>

#include "base/decimal.h"
#include "floe/json.h"
#include "tensor/convert.h"

static const char *example_of(floe_dtype dtype) {
  if (dtype == FLOE_STRING) {
    return "[\"a\",\"b\"]";
  }
  return dtype == FLOE_BOOL ? "true or [true,false]" : "1 or [[1,2]]";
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
  if (floe_dtype_is(dtype, FLOE_KIND_FLOAT) && floe_decimal_parse(bytes, &real)) {
    FLOE_TRY(floe_tensor_new(dtype, FLOE_SCALAR, tensor));
    floe_convert(dtype, (*tensor)->data, FLOE_FLOAT64, &real, 1);
    return FLOE_OK;
  }
  text = floe_text_equal(text, "True") ? "true" : floe_text_equal(text, "False") ? "false" : text;
  FLOE_SCOPED_TENSOR(typed);
  floe_json_reader reader = floe_json_read(floe_bytes_of(text));
  reader.is_lenient = true;
  floe_json_read_tensor(&reader, dtype, &typed);
  floe_json_expect_end(&reader);
  FLOE_TRY_IN(floe_json_finish(&reader), "'%.*s' is no %s value such as %s", FLOE_SHOW(bytes),
              floe_dtype_name(dtype), example_of(dtype));
  *tensor = floe_tensor_retain(typed);
  return FLOE_OK;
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
