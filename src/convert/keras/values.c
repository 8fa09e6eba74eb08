// Turns the arguments of a call into terms.

#include "convert/keras/model.h"

typedef struct {
  floe_shape shape;
  FLOE_VECTOR(const json_t *) elements;
  floe_dtype dtype; // The usual one for such elements.
} literal;

static floe_dtype usual_type(const json_t *element) {
  double number;
  if (json_is_boolean(element)) {
    return FLOE_BOOL;
  }
  if (json_is_integer(element)) {
    return json_integer_value(element) == (int32_t)json_integer_value(element) ? FLOE_INT32
                                                                               : FLOE_INT64;
  }
  return floe_keras_read_number(element, &number) ? FLOE_FLOAT32 : FLOE_STRING;
}

static floe_status gather(floe_arena *arena, const json_t *json, int axis, literal *self) {
  json = floe_keras_unwrap(json);
  if (axis == self->shape.rank) {
    FLOE_REQUIRE(json_is_number(json) || json_is_boolean(json) || json_is_string(json),
                 "one of its arguments is no tensor");
    floe_dtype dtype = usual_type(json);
    if (!self->dtype || self->dtype == FLOE_INT32 || dtype == FLOE_FLOAT32) {
      self->dtype = dtype;
    }
    return FLOE_PUSH(arena, &self->elements, json);
  }
  FLOE_REQUIRE(json_is_array(json) && (int64_t)json_array_size(json) == self->shape.dims[axis],
               "the lists of a constant differ in length");
  for (size_t i = 0; i < json_array_size(json); i++) {
    FLOE_TRY(gather(arena, json_array_get(json, i), axis + 1, self));
  }
  return FLOE_OK;
}

static floe_status read_literal(floe_arena *arena, const json_t *json, literal *self) {
  for (const json_t *list = floe_keras_unwrap(json); json_is_array(list);
       list = floe_keras_unwrap(json_array_get(list, 0))) {
    FLOE_TRY(floe_shape_append(&self->shape, (int64_t)json_array_size(list)));
  }
  return gather(arena, json, 0, self);
}

static floe_status fill(const literal *self, floe_tensor *tensor) {
  for (size_t i = 0; i < self->elements.count; i++) {
    const json_t *element = self->elements.items[i];
    if (tensor->dtype == FLOE_STRING) {
      FLOE_REQUIRE(json_is_string(element), "a number is given where a string is needed");
      ((floe_bytes *)tensor->data)[i] =
          (floe_bytes){json_string_value(element), json_string_length(element)};
    } else if (tensor->dtype == FLOE_INT64) {
      ((int64_t *)tensor->data)[i] = json_integer_value(element);
    } else {
      FLOE_REQUIRE(floe_keras_read_number(element, &((double *)tensor->data)[i]),
                   "a string is given where a number is needed");
    }
  }
  return FLOE_OK;
}

static floe_term *constant(keras_layer *self, const json_t *json, floe_dtype dtype) {
  floe_builder *builder = self->builder;
  literal read = {0};
  FLOE_SCOPED_TENSOR(exact);
  if (!floe_builder_check(builder, read_literal(builder->arena, json, &read))) {
    return &builder->failed;
  }
  builder->steps += read.elements.count / 64;
  if (!dtype) {
    dtype = floe_keras_dtype(floe_keras_member(json_object_get(json, "config"), "dtype"));
  }
  if (!dtype) {
    dtype = read.dtype ? read.dtype : FLOE_FLOAT32;
  }
  bool are_integers = true;
  for (size_t i = 0; i < read.elements.count; i++) {
    are_integers &= json_is_integer(read.elements.items[i]);
  }
  floe_dtype stored = are_integers ? FLOE_INT64 : FLOE_FLOAT64;
  stored = dtype == FLOE_STRING ? FLOE_STRING : stored;
  if (!floe_builder_check(builder, floe_tensor_new(stored, &read.shape, &exact)) ||
      !floe_builder_check(builder, fill(&read, exact))) {
    return &builder->failed;
  }
  return floe_builder_array(builder, dtype, &read.shape, stored, exact->data);
}

floe_terms floe_keras_tensors(keras_layer *self, const json_t *json) {
  floe_builder *builder = self->builder;
  keras_references references = {0};
  floe_terms tensors = {0};
  floe_builder_check(builder, floe_keras_list_references(builder->arena, json, &references));
  for (size_t i = 0; i < references.count; i++) {
    floe_term *tensor = floe_keras_resolve(self, &references.items[i]);
    FLOE_BUILDER_PUSH(builder, &tensors, tensor);
  }
  return tensors;
}

floe_term *floe_keras_value(keras_layer *self, const json_t *json, floe_dtype dtype) {
  keras_reference reference;
  if (floe_keras_read_reference(json, &reference)) {
    return floe_keras_resolve(self, &reference);
  }
  const json_t *value = floe_keras_unwrap_constant(json);
  floe_terms tensors = floe_keras_tensors(self, value);
  if (!tensors.count) {
    return constant(self, value, dtype);
  }
  floe_terms items = {0};
  for (size_t i = 0; i < json_array_size(value); i++) {
    floe_term *item = floe_keras_value(self, json_array_get(value, i), tensors.items[0]->dtype);
    FLOE_BUILDER_PUSH(self->builder, &items, item);
  }
  return floe_term_pack(self->builder, items);
}

floe_term *floe_keras_operand(keras_layer *self, size_t position, const char *keys,
                              floe_dtype dtype) {
  const json_t *json = floe_keras_argument(self, position, keys);
  return json ? floe_keras_value(self, json, dtype) : NULL;
}

floe_dtype floe_keras_promote(floe_dtype a, floe_dtype b) {
  bool a_is_float = floe_dtype_is(a, FLOE_KIND_FLOAT);
  if (a_is_float != floe_dtype_is(b, FLOE_KIND_FLOAT)) {
    return a_is_float ? a : b;
  }
  return a == FLOE_BOOL || floe_dtype_size(b) > floe_dtype_size(a) ? b : a;
}
