// The values of an op's attributes, as TensorFlow's AttrValue has them. They borrow all that they
// point to.

#ifndef FLOE_ATTRIBUTE_H
#define FLOE_ATTRIBUTE_H

#include "floe/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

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

// No name is there twice.
typedef struct floe_attrs {
  struct floe_attr *items;
  size_t count;
} floe_attrs;

// A function by name, with the attributes that instantiate it.
typedef struct floe_function_ref {
  const char *name;
  floe_attrs attrs;
} floe_function_ref;

struct floe_attr_dims {
  int rank;            // -1 where it is not known.
  const int64_t *dims; // Likewise each.
};

// The items are all of one kind, and no lists.
struct floe_attr_items {
  const floe_attr_value *items;
  size_t count;
};

struct floe_attr_value {
  floe_attr_kind kind;
  // C99 has no unions without a name, and these headers compile as C99.
  __extension__ union {
    floe_bytes string;
    int64_t integer;
    float real;
    bool flag;
    floe_dtype dtype;
    struct floe_attr_dims shape;
    floe_tensor *tensor;
    const floe_function_ref *function;
    const char *placeholder;
    struct floe_attr_items list;
  };
};

typedef struct floe_attr {
  const char *name;
  floe_attr_value value;
} floe_attr;

#ifdef __cplusplus
}
#endif

#endif
