#include "ir/attr.h"

#include "tensor/deferred.h"

floe_status floe_attr_shape(floe_arena *arena, const floe_shape *shape, floe_attr_value *value) {
  int64_t *dims;
  size_t count = (size_t)FLOE_MAX(shape->rank, 0);
  FLOE_TRY(FLOE_NEW(arena, dims, count));
  floe_copy(dims, shape->dims, count * sizeof *dims);
  *value = (floe_attr_value){FLOE_ATTR_SHAPE, .shape = {shape->rank, dims}};
  return FLOE_OK;
}

floe_status floe_attr_ints(floe_arena *arena, const int64_t *integers, size_t count,
                           floe_attr_value *value) {
  floe_attr_value *items;
  FLOE_TRY(FLOE_NEW(arena, items, count));
  for (size_t i = 0; i < count; i++) {
    items[i] = floe_attr_int(integers[i]);
  }
  *value = floe_attr_list(items, count);
  return FLOE_OK;
}

floe_status floe_attr_function(floe_arena *arena, const char *name, floe_attr_value *value) {
  floe_function_ref *reference;
  FLOE_TRY(FLOE_NEW(arena, reference, 1));
  reference->name = name;
  *value = (floe_attr_value){FLOE_ATTR_FUNCTION, .function = reference};
  return FLOE_OK;
}

floe_shape floe_attr_as_shape(const floe_attr_value *value) {
  floe_shape shape = {.rank = FLOE_UNKNOWN};
  if (value && value->kind == FLOE_ATTR_SHAPE && value->shape.rank <= FLOE_MAX_RANK) {
    shape.rank = value->shape.rank;
  }
  for (int axis = 0; axis < shape.rank; axis++) {
    shape.dims[axis] = FLOE_MAX(value->shape.dims[axis], FLOE_UNKNOWN);
  }
  return shape;
}

const floe_attr_value *floe_attrs_find(floe_attrs attrs, const char *name) {
  for (size_t i = 0; i < attrs.count; i++) {
    if (floe_text_equal(attrs.items[i].name, name)) {
      return &attrs.items[i].value;
    }
  }
  return NULL;
}

static bool same_function(const floe_function_ref *a, const floe_function_ref *b) {
  bool equal = floe_text_equal(a->name, b->name) && a->attrs.count == b->attrs.count;
  for (size_t i = 0; equal && i < a->attrs.count; i++) {
    const floe_attr_value *other = floe_attrs_find(b->attrs, a->attrs.items[i].name);
    equal = other && floe_attr_equal(&a->attrs.items[i].value, other);
  }
  return equal;
}

bool floe_attr_equal(const floe_attr_value *a, const floe_attr_value *b) {
  bool equal = a->kind == b->kind;
  switch (equal ? a->kind : FLOE_ATTR_NONE) {
  case FLOE_ATTR_NONE:
    break;
  case FLOE_ATTR_STRING:
    return floe_bytes_equal(a->string, b->string);
  case FLOE_ATTR_INT:
    return a->integer == b->integer;
  case FLOE_ATTR_FLOAT:
    return floe_bytes_equal((floe_bytes){(const char *)&a->real, sizeof(float)},
                            (floe_bytes){(const char *)&b->real, sizeof(float)});
  case FLOE_ATTR_BOOL:
    return a->flag == b->flag;
  case FLOE_ATTR_TYPE:
    return a->dtype == b->dtype;
  case FLOE_ATTR_SHAPE:
    equal = a->shape.rank == b->shape.rank;
    for (int axis = 0; equal && axis < a->shape.rank; axis++) {
      equal = a->shape.dims[axis] == b->shape.dims[axis];
    }
    break;
  case FLOE_ATTR_TENSOR:
    return a->tensor == b->tensor ||
           (floe_tensor_is_loaded(a->tensor) && floe_tensor_is_loaded(b->tensor) &&
            floe_tensor_equal(a->tensor, b->tensor));
  case FLOE_ATTR_FUNCTION:
    return same_function(a->function, b->function);
  case FLOE_ATTR_PLACEHOLDER:
    return floe_text_equal(a->placeholder, b->placeholder);
  case FLOE_ATTR_LIST:
    equal = a->list.count == b->list.count;
    for (size_t i = 0; equal && i < a->list.count; i++) {
      equal = floe_attr_equal(&a->list.items[i], &b->list.items[i]);
    }
    break;
  }
  return equal;
}

bool floe_attr_is_generic(const floe_attr_value *value) {
  bool is_generic = value->kind == FLOE_ATTR_PLACEHOLDER;
  for (size_t i = 0; value->kind == FLOE_ATTR_LIST && i < value->list.count; i++) {
    is_generic |= floe_attr_is_generic(&value->list.items[i]);
  }
  for (size_t i = 0; value->kind == FLOE_ATTR_FUNCTION && i < value->function->attrs.count; i++) {
    is_generic |= floe_attr_is_generic(&value->function->attrs.items[i].value);
  }
  return is_generic;
}

const char *floe_attr_kind_name(floe_attr_kind kind) {
  static const char *const names[] = {"nothing", "string", "int",  "float",       "bool", "type",
                                      "shape",   "tensor", "func", "placeholder", "list"};
  return names[kind];
}

static floe_status copy_tensor(floe_arena *arena, floe_tensor **tensor) {
  FLOE_REQUIRE(*tensor, "an attribute's tensor is NULL");
  const floe_tensor *source = *tensor;
  if (floe_tensor_is_lent(source)) {
    FLOE_TRY(floe_tensor_from(source->dtype, &source->shape, source->data, tensor));
  } else {
    floe_tensor_retain(*tensor);
  }
  return floe_arena_own(arena, *tensor, floe_tensor_disown);
}

static floe_status copy_function(floe_arena *arena, const floe_function_ref **reference) {
  const floe_function_ref *source = *reference;
  floe_function_ref *copy;
  FLOE_TRY(FLOE_NEW(arena, copy, 1));
  FLOE_TRY(FLOE_NEW(arena, copy->attrs.items, source->attrs.count));
  FLOE_TRY(floe_arena_text(arena, floe_bytes_of(source->name), &copy->name));
  for (size_t i = 0; i < source->attrs.count; i++) {
    floe_attr *attr = &copy->attrs.items[copy->attrs.count++];
    FLOE_TRY(floe_arena_text(arena, floe_bytes_of(source->attrs.items[i].name), &attr->name));
    FLOE_TRY(floe_attr_copy(arena, &source->attrs.items[i].value, &attr->value));
  }
  *reference = copy;
  return FLOE_OK;
}

static floe_status copy_items(floe_arena *arena, struct floe_attr_items *list) {
  floe_attr_value *items;
  FLOE_TRY(FLOE_NEW(arena, items, list->count));
  for (size_t i = 0; i < list->count; i++) {
    FLOE_TRY(floe_attr_copy(arena, &list->items[i], &items[i]));
  }
  list->items = items;
  return FLOE_OK;
}

static floe_status copy_dims(floe_arena *arena, struct floe_attr_dims *shape) {
  size_t rank = (size_t)FLOE_MAX(shape->rank, 0);
  int64_t *dims;
  FLOE_TRY(FLOE_NEW(arena, dims, rank));
  floe_copy(dims, shape->dims, rank * sizeof *dims);
  *shape = (struct floe_attr_dims){FLOE_MAX(shape->rank, FLOE_UNKNOWN), dims};
  return FLOE_OK;
}

floe_status floe_attr_copy(floe_arena *arena, const floe_attr_value *value, floe_attr_value *copy) {
  *copy = *value;
  switch (value->kind) {
  case FLOE_ATTR_STRING:
    return floe_arena_text(arena, value->string, &copy->string.data);
  case FLOE_ATTR_PLACEHOLDER:
    return floe_arena_text(arena, floe_bytes_of(value->placeholder), &copy->placeholder);
  case FLOE_ATTR_SHAPE:
    return copy_dims(arena, &copy->shape);
  case FLOE_ATTR_TENSOR:
    return copy_tensor(arena, &copy->tensor);
  case FLOE_ATTR_FUNCTION:
    return copy_function(arena, &copy->function);
  case FLOE_ATTR_LIST:
    return copy_items(arena, &copy->list);
  default:
    return FLOE_OK;
  }
}
