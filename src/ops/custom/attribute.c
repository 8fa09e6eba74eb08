#include "ops/custom/attribute.h"

#include "tensor/deferred.h"

// The type of the one element that `value` holds, and where that is. FLOE_NO_TYPE if it holds more.
static floe_dtype find_element(const floe_attr_value *value, const void **element) {
  switch (value->kind) {
  case FLOE_ATTR_INT:
    *element = &value->integer;
    return FLOE_INT64;
  case FLOE_ATTR_FLOAT:
    *element = &value->real;
    return FLOE_FLOAT32;
  case FLOE_ATTR_BOOL:
    *element = &value->flag;
    return FLOE_BOOL;
  case FLOE_ATTR_STRING:
    *element = &value->string;
    return FLOE_STRING;
  case FLOE_ATTR_TYPE:
    *element = &value->dtype;
    return FLOE_INT32;
  default:
    return FLOE_NO_TYPE;
  }
}

static floe_status require_type(floe_dtype actual, floe_dtype wanted) {
  FLOE_REQUIRE(actual == wanted, "it reads as %s, not as %s", floe_dtype_name(actual),
               floe_dtype_name(wanted));
  return FLOE_OK;
}

static floe_status read_element(const floe_attr_value *value, floe_dtype dtype,
                                const void **element) {
  floe_dtype actual = find_element(value, element);
  if (actual == FLOE_NO_TYPE) {
    return floe_fail(FLOE_UNSUPPORTED, "a custom op cannot read a %s in this place",
                     floe_attr_kind_name(value->kind));
  }
  return require_type(actual, dtype);
}

// Makes `tensor` a vector of `count` elements at `data`.
static void set_vector(floe_custom_tensor *tensor, const void *data, int64_t count) {
  tensor->rank = 1;
  tensor->count = count;
  tensor->dims = &tensor->count;
  tensor->data = data;
}

static floe_status read_list(floe_arena *arena, const floe_attr_value *items, size_t count,
                             floe_custom_tensor *tensor) {
  size_t size = floe_dtype_size(tensor->dtype);
  char *data;
  FLOE_TRY(FLOE_NEW(arena, data, count * size));
  for (size_t i = 0; i < count; i++) {
    const void *element = NULL;
    FLOE_TRY(read_element(&items[i], tensor->dtype, &element));
    floe_copy(data + i * size, element, size);
  }
  set_vector(tensor, data, (int64_t)count);
  return FLOE_OK;
}

static floe_status read_tensor(floe_tensor *source, floe_custom_tensor *tensor) {
  FLOE_TRY(require_type(source->dtype, tensor->dtype));
  FLOE_REQUIRE(floe_dtype_size(source->dtype), "it has no elements");
  FLOE_TRY(floe_tensor_load(source));
  *tensor = (floe_custom_tensor){source->dtype, source->shape.rank, source->shape.dims,
                                 source->count, source->data};
  return FLOE_OK;
}

floe_status floe_attr_as_custom_tensor(floe_arena *arena, const floe_attr_value *value,
                                       floe_dtype dtype, floe_custom_tensor *tensor) {
  *tensor = (floe_custom_tensor){dtype, .count = 1};
  switch (value->kind) {
  case FLOE_ATTR_NONE: // How old files spell an empty list.
    return read_list(arena, NULL, 0, tensor);
  case FLOE_ATTR_LIST:
    return read_list(arena, value->list.items, value->list.count, tensor);
  case FLOE_ATTR_TENSOR:
    return read_tensor(value->tensor, tensor);
  case FLOE_ATTR_SHAPE:
    FLOE_REQUIRE(value->shape.rank >= 0, "it is a shape of unknown rank");
    set_vector(tensor, value->shape.dims, value->shape.rank);
    return require_type(FLOE_INT64, dtype);
  default:
    return read_element(value, dtype, &tensor->data);
  }
}
