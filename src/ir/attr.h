// Attributes. Their values never change, so the nodes of one module share the memory behind them.
//
// A node holds a reference to a tensor that is directly one of its attributes, so erasing a
// constant frees it. Any other tensor belongs to the module's arena. A string has a NUL after it,
// and a shape's rank may be past FLOE_MAX_RANK.

#pragma once

#include "base/arena.h"
#include "floe/attribute.h"
#include "tensor/tensor.h"

static inline floe_attr_value floe_attr_string(const char *text) {
  return (floe_attr_value){FLOE_ATTR_STRING, .string = floe_bytes_of(text)};
}

static inline floe_attr_value floe_attr_int(int64_t integer) {
  return (floe_attr_value){FLOE_ATTR_INT, .integer = integer};
}

static inline floe_attr_value floe_attr_float(float real) {
  return (floe_attr_value){FLOE_ATTR_FLOAT, .real = real};
}

static inline floe_attr_value floe_attr_bool(bool flag) {
  return (floe_attr_value){FLOE_ATTR_BOOL, .flag = flag};
}

static inline floe_attr_value floe_attr_type(floe_dtype dtype) {
  return (floe_attr_value){FLOE_ATTR_TYPE, .dtype = dtype};
}

static inline floe_attr_value floe_attr_tensor(floe_tensor *tensor) {
  return (floe_attr_value){FLOE_ATTR_TENSOR, .tensor = tensor};
}

static inline floe_attr_value floe_attr_list(const floe_attr_value *items, size_t count) {
  return (floe_attr_value){FLOE_ATTR_LIST, .list = {items, count}};
}

// These copy what they are given into `arena`.
FLOE_MUST_USE floe_status floe_attr_shape(floe_arena *arena, const floe_shape *shape,
                                          floe_attr_value *value);
FLOE_MUST_USE floe_status floe_attr_ints(floe_arena *arena, const int64_t *integers, size_t count,
                                         floe_attr_value *value);

// A copy of all that `value` points to. Tensors are retained, or copied if they are lent.
FLOE_MUST_USE floe_status floe_attr_copy(floe_arena *arena, const floe_attr_value *value,
                                         floe_attr_value *copy);

// A reference without attributes. Borrows `name`.
FLOE_MUST_USE floe_status floe_attr_function(floe_arena *arena, const char *name,
                                             floe_attr_value *value);

// The shape that `value` holds. Of unknown rank for NULL, another kind, or too high a rank.
floe_shape floe_attr_as_shape(const floe_attr_value *value);

// NULL where there is none.
const floe_attr_value *floe_attrs_find(floe_attrs attrs, const char *name);

// Tensors are equal only if they are one tensor, or both loaded and the same bit for bit.
bool floe_attr_equal(const floe_attr_value *a, const floe_attr_value *b);

// Whether there is a placeholder in the value, at any depth.
bool floe_attr_is_generic(const floe_attr_value *value);

// As an OpDef spells it: "int", "type", "func".
const char *floe_attr_kind_name(floe_attr_kind kind);
