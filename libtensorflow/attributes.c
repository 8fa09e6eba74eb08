// Reading the attributes of an op of a graph.

#include "shell.h"

TF_AttrType attr_type_of(floe_attr_kind kind) {
  static const TF_AttrType types[] = {
      [FLOE_ATTR_NONE] = TF_ATTR_INT,      [FLOE_ATTR_STRING] = TF_ATTR_STRING,
      [FLOE_ATTR_INT] = TF_ATTR_INT,       [FLOE_ATTR_FLOAT] = TF_ATTR_FLOAT,
      [FLOE_ATTR_BOOL] = TF_ATTR_BOOL,     [FLOE_ATTR_TYPE] = TF_ATTR_TYPE,
      [FLOE_ATTR_SHAPE] = TF_ATTR_SHAPE,   [FLOE_ATTR_TENSOR] = TF_ATTR_TENSOR,
      [FLOE_ATTR_FUNCTION] = TF_ATTR_FUNC, [FLOE_ATTR_PLACEHOLDER] = TF_ATTR_PLACEHOLDER,
      [FLOE_ATTR_LIST] = TF_ATTR_INT,
  };
  return types[kind];
}

// NULL, with the status set, if there is none.
static const floe_attr_value *find(TF_Operation *operation, const char *name, TF_Status *status) {
  const floe_attr_value *value;
  return report(status, floe_dataflow_op_attr(op_of(operation), name, &value)) ? value : NULL;
}

// The same, and it must be of this kind.
static const floe_attr_value *find_kind(TF_Operation *operation, const char *name,
                                        floe_attr_kind kind, TF_Status *status) {
  const floe_attr_value *value = find(operation, name, status);
  if (value && value->kind != kind) {
    fail(status, TF_INVALID_ARGUMENT, "attribute '%s' is of another kind", name);
    return NULL;
  }
  return value;
}

// The first `capacity` items of a list. It has none if they are of another kind, or on failure.
static struct floe_attr_items find_items(TF_Operation *operation, const char *name,
                                         floe_attr_kind kind, int capacity, TF_Status *status) {
  const floe_attr_value *value = find_kind(operation, name, FLOE_ATTR_LIST, status);
  struct floe_attr_items list = {0};
  if (value && value->list.count && value->list.items[0].kind == kind) {
    list = value->list;
    list.count = list.count < count_of(capacity) ? list.count : count_of(capacity);
  }
  return list;
}

// The bytes of a string or the dimensions of a shape; -1 for an unknown rank and for other kinds.
static int64_t size_of(const floe_attr_value *value) {
  if (value->kind == FLOE_ATTR_STRING) {
    return (int64_t)value->string.size;
  }
  return value->kind == FLOE_ATTR_SHAPE ? value->shape.rank : -1;
}

TF_AttrMetadata TF_OperationGetAttrMetadata(TF_Operation *operation, const char *name,
                                            TF_Status *status) {
  const floe_attr_value *value = find(operation, name, status);
  if (!value) {
    return (TF_AttrMetadata){0};
  }
  if (value->kind != FLOE_ATTR_LIST) {
    return (TF_AttrMetadata){0, -1, attr_type_of(value->kind), size_of(value)};
  }
  struct floe_attr_items list = value->list;
  floe_attr_kind kind =
      list.count ? list.items[0].kind : floe_dataflow_op_attr_kind(op_of(operation), name);
  bool has_size = list.count == 0 || kind == FLOE_ATTR_STRING || kind == FLOE_ATTR_SHAPE;
  TF_AttrMetadata metadata = {1, (int64_t)list.count, attr_type_of(kind), has_size ? 0 : -1};
  for (size_t i = 0; i < list.count; i++) {
    metadata.total_size += size_of(&list.items[i]) > 0 ? size_of(&list.items[i]) : 0;
  }
  return metadata;
}

static void copy_bytes(void *target, const void *source, size_t size) {
  if (size) {
    memcpy(target, source, size);
  }
}

void TF_OperationGetAttrString(TF_Operation *operation, const char *name, void *text,
                               size_t capacity, TF_Status *status) {
  const floe_attr_value *value = find_kind(operation, name, FLOE_ATTR_STRING, status);
  if (value) {
    copy_bytes(text, value->string.data,
               value->string.size < capacity ? value->string.size : capacity);
  }
}

void TF_OperationGetAttrStringList(TF_Operation *operation, const char *name, void **values,
                                   size_t *lengths, int capacity, void *storage,
                                   size_t storage_size, TF_Status *status) {
  struct floe_attr_items list = find_items(operation, name, FLOE_ATTR_STRING, capacity, status);
  size_t used = 0;
  for (size_t i = 0; i < list.count; i++) {
    floe_bytes text = list.items[i].string;
    if (text.size > storage_size - used) {
      fail(status, TF_INVALID_ARGUMENT, "the storage is too small for the strings of '%s'", name);
      return;
    }
    values[i] = used ? (char *)storage + used : storage;
    lengths[i] = text.size;
    copy_bytes(values[i], text.data, text.size);
    used += text.size;
  }
}

// Defines the functions that read one value, and a list, of a kind that is a plain number.
#define DEFINE_GETTERS(Kind, type, kind, member)                                                   \
  void TF_OperationGetAttr##Kind(TF_Operation *operation, const char *name,                        \
                                 __typeof__(type) *value, TF_Status *status) {                     \
    const floe_attr_value *found = find_kind(operation, name, kind, status);                       \
    if (found) {                                                                                   \
      *value = (type)found->member;                                                                \
    }                                                                                              \
  }                                                                                                \
  void TF_OperationGetAttr##Kind##List(TF_Operation *operation, const char *name,                  \
                                       __typeof__(type) *values, int capacity,                     \
                                       TF_Status *status) {                                        \
    struct floe_attr_items list = find_items(operation, name, kind, capacity, status);             \
    for (size_t i = 0; i < list.count; i++) {                                                      \
      values[i] = (type)list.items[i].member;                                                      \
    }                                                                                              \
  }

DEFINE_GETTERS(Int, int64_t, FLOE_ATTR_INT, integer)
DEFINE_GETTERS(Float, float, FLOE_ATTR_FLOAT, real)
DEFINE_GETTERS(Bool, unsigned char, FLOE_ATTR_BOOL, flag)
DEFINE_GETTERS(Type, TF_DataType, FLOE_ATTR_TYPE, dtype)

void TF_OperationGetAttrShape(TF_Operation *operation, const char *name, int64_t *dims,
                              int num_dims, TF_Status *status) {
  const floe_attr_value *value = find_kind(operation, name, FLOE_ATTR_SHAPE, status);
  for (int axis = 0; value && axis < num_dims && axis < value->shape.rank; axis++) {
    dims[axis] = value->shape.dims[axis];
  }
}

void TF_OperationGetAttrShapeList(TF_Operation *operation, const char *name, int64_t **dims,
                                  int *num_dims, int capacity, int64_t *storage, int storage_size,
                                  TF_Status *status) {
  struct floe_attr_items list = find_items(operation, name, FLOE_ATTR_SHAPE, capacity, status);
  size_t used = 0;
  for (size_t i = 0; i < list.count; i++) {
    struct floe_attr_dims shape = list.items[i].shape;
    if (count_of(shape.rank) > count_of(storage_size) - used) {
      fail(status, TF_INVALID_ARGUMENT, "the storage is too small for the shapes of '%s'", name);
      return;
    }
    dims[i] = used ? storage + used : storage;
    num_dims[i] = shape.rank;
    copy_bytes(dims[i], shape.dims, count_of(shape.rank) * sizeof *storage);
    used += count_of(shape.rank);
  }
}

void TF_OperationGetAttrTensorShapeProto(TF_Operation *operation, const char *name,
                                         TF_Buffer *proto, TF_Status *status) {
  const floe_attr_value *value = find_kind(operation, name, FLOE_ATTR_SHAPE, status);
  floe_bytes message;
  if (value) {
    fill_buffer(proto, floe_attr_encode_shape(value, &message), &message, status);
  }
}

void TF_OperationGetAttrTensorShapeProtoList(TF_Operation *operation, const char *name,
                                             TF_Buffer **protos, int capacity, TF_Status *status) {
  struct floe_attr_items list = find_items(operation, name, FLOE_ATTR_SHAPE, capacity, status);
  for (size_t i = 0; i < list.count; i++) {
    floe_bytes message;
    protos[i] = new_buffer(floe_attr_encode_shape(&list.items[i], &message), &message, status);
    if (!protos[i]) {
      while (i--) {
        TF_DeleteBuffer(protos[i]);
      }
      return;
    }
  }
}

void TF_OperationGetAttrTensor(TF_Operation *operation, const char *name, TF_Tensor **tensor,
                               TF_Status *status) {
  const floe_attr_value *value = find_kind(operation, name, FLOE_ATTR_TENSOR, status);
  *tensor = value ? adopt_tensor(floe_tensor_share(value->tensor), true, status) : NULL;
}

void TF_OperationGetAttrTensorList(TF_Operation *operation, const char *name, TF_Tensor **tensors,
                                   int capacity, TF_Status *status) {
  struct floe_attr_items list = find_items(operation, name, FLOE_ATTR_TENSOR, capacity, status);
  for (size_t i = 0; i < list.count; i++) {
    tensors[i] = adopt_tensor(floe_tensor_share(list.items[i].tensor), true, status);
    if (!tensors[i]) {
      while (i--) {
        TF_DeleteTensor(tensors[i]);
      }
      return;
    }
  }
}

void TF_OperationGetAttrValueProto(TF_Operation *operation, const char *name, TF_Buffer *proto,
                                   TF_Status *status) {
  const floe_attr_value *value = find(operation, name, status);
  floe_bytes message;
  if (value) {
    fill_buffer(proto, floe_attr_encode(value, &message), &message, status);
  }
}

int TF_OperationGetNumAttrs(TF_Operation *operation) {
  return (int)floe_dataflow_op_attrs(op_of(operation)).count;
}

// NULL where there is no such attribute.
static const char *name_at(TF_Operation *operation, int index) {
  floe_attrs attrs = floe_dataflow_op_attrs(op_of(operation));
  return index >= 0 && (size_t)index < attrs.count ? attrs.items[index].name : NULL;
}

int TF_OperationGetAttrNameLength(TF_Operation *operation, int index) {
  const char *name = name_at(operation, index);
  return name ? (int)strlen(name) : -1;
}

void TF_OperationGetAttrName(TF_Operation *operation, int index, char *name, TF_Status *status) {
  const char *found = name_at(operation, index);
  if (!found) {
    fail(status, TF_OUT_OF_RANGE, "the op has no attribute %d", index);
    return;
  }
  copy_bytes(name, found, strlen(found));
  succeed(status);
}
