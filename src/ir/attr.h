// Attributes. Their values never change, so the nodes of one module share the memory behind them.

#pragma once

#include "base/arena.h"
#include "tensor/tensor.h"

typedef enum floe_attr_kind {
  FLOE_ATTR_NONE,
  FLOE_ATTR_STRING,
  FLOE_ATTR_INT,
  FLOE_ATTR_FLOAT,
  FLOE_ATTR_BOOL,
  FLOE_ATTR_TYPE,
  FLOE_ATTR_SHAPE,
  FLOE_ATTR_TENSOR,
  FLOE_ATTR_FUNCTION,
  FLOE_ATTR_PLACEHOLDER, // Stands for an attribute of the generic function around the node.
  FLOE_ATTR_LIST,
} floe_attr_kind;

typedef struct floe_attr_value floe_attr_value;

// In the order of their file, with no name twice.
typedef struct floe_attrs {
  struct floe_attr *items;
  size_t count;
} floe_attrs;

// A function by name, with the attributes that instantiate it.
typedef struct floe_function_ref {
  const char *name;
  floe_attrs attrs;
} floe_function_ref;

struct floe_attr_value {
  floe_attr_kind kind;
  union {
    floe_bytes string; // With a NUL after it.
    int64_t integer;
    float real;
    bool flag;
    floe_dtype dtype;
    struct {
      int rank; // May be FLOE_UNKNOWN, or past FLOE_MAX_RANK.
      const int64_t *dims;
    } shape;
    // A node holds a reference to a tensor that is directly one of its attributes, so erasing a
    // constant frees it. Any other tensor belongs to the module's arena.
    floe_tensor *tensor;
    const floe_function_ref *function;
    const char *placeholder;
    struct {
      const floe_attr_value *items;
      size_t count;
    } list;
  };
};

typedef struct floe_attr {
  const char *name;
  floe_attr_value value;
} floe_attr;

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
